#include <cstdio>

#include "api.h"
#include "opaque.h"

extern "C" int count_devices();
int sum_of_thread_numbers();

int main() {
  Job job{};
  const float4 weights{1};
  job.weights = plus_nothing(weights);
  job.kind = cudaMemcpyDeviceToHost;
  cudaGetDeviceProperties(&job.properties, 0);
  job.block = dim3(2 * job.properties.warpSize);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  int* sums = nullptr;
  cudaMallocManaged(&sums, 4 * sizeof(int));
  if (sum_of_thread_numbers() != 3) return 1;
  const char* file = "";
  if (launch(job, stream, sums, &file) != cudaSuccess) return 1;
  std::printf("%u %d %d %d %d %d %s %s\n", job.block.x, sums[0], sums[1], count_devices(),
              is_default(stream), unported_unit_agrees(stream, sizeof job), file, __FILE__);
}
