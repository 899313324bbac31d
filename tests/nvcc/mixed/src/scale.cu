#include <omp.h>

#ifdef __CUDA_ARCH__
#include "device_only.cuh"
#else
constexpr int offset = -1;
#endif

__device__ int scale(int value) { return FACTOR * value + offset; }

int sum_of_thread_numbers() {
  int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
  sum += omp_get_thread_num();
  return sum;
}
