find_package(CUDA 10.0 REQUIRED)
set(CUDA_SEPARABLE_COMPILATION ON)
list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_80,code=sm_80 --fmad=false)
cuda_add_library(scale STATIC ../kernels/scale.cu OPTIONS -DFACTOR=3)
