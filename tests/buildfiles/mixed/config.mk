CUDA_HOME ?= /usr/local/cuda
NVCC ?= $(CUDA_HOME)/bin/nvcc
HOST_FLAGS = -Wall -ffast-math
NVCC_FLAGS = -std=c++17 -arch=sm_80 -lineinfo -DFACTOR=3 -Xcompiler "$(HOST_FLAGS)"
