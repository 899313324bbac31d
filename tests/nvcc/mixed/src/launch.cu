#include "api.h"

#define QUOTED(name) #name
#define HEADER(name) QUOTED(name)
#include HEADER(LANES)

__device__ int scale(int value);

__global__ void sum(float4 weights, int* sums) {
  const int total = warp_sum(scale(threadIdx.x));
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = total * weights.x + weights.y;
}

cudaError_t launch(Job job, cudaStream_t stream, int* sums, const char** file) {
  *file = __FILE__;
  if (job.kind != cudaMemcpyDeviceToHost) return cudaErrorInvalidValue;
  sum<<<1, job.block, 0, stream>>>(job.weights, sums);
  return cudaStreamSynchronize(stream) == OK ? OK : cudaErrorUnknown;
}
