#include "api.h"

#if !defined(cudaMalloc) || CUDART_VERSION != 12000 || !defined(__DRIVER_TYPES_H__)
#error "this unit should see CUDA's names through the toolkit's macros"
#endif

bool unported_unit_agrees(cudaStream_t stream, size_t job_bytes) {
  cudaDeviceProp properties;
  cudaEvent_t event = nullptr;
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess && properties.warpSize == 32 &&
         cudaEventCreate(&event, cudaEventDisableTiming) == cudaSuccess &&
         cudaEventRecord(event, stream) == cudaSuccess && job_bytes == sizeof(Job);
}
