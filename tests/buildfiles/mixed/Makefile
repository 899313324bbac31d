# Relocatable device code in an archive, a C file through nvcc, and a link by the host compiler.
include config.mk

app: main.o expected.o device_link.o libkernels.a
	$(CXX) $^ -o $@ -L$(CUDA_HOME)/lib64 -lcudart -lcudadevrt

device_link.o: libkernels.a
	$(NVCC) -arch=sm_80 -dlink $^ -o $@

libkernels.a: kernels/fill.o kernels/scale.o
	$(NVCC) -lib $^ -o $@

%.o: %.cu
	$(NVCC) $(NVCC_FLAGS) -dc $< -o $@

%.o: %.c
	$(NVCC) $(NVCC_FLAGS) -c $< -o $@

main.o: CPPFLAGS += -I$(CUDA_HOME)/include
