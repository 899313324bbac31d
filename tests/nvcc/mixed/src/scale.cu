#ifdef __CUDA_ARCH__
#include "device_only.cuh"
#else
constexpr int offset = -1;
#endif

__device__ int scale(int value) { return FACTOR * value + offset; }
