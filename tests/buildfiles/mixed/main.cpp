#include <cuda_runtime.h>

#include <cstdio>

#ifdef __CUDACC__
#error this is a host unit
#endif

void fill(int* out, int count);
extern "C" int expected(int index);

int main() {
  int values[8] = {};
  int* device = nullptr;
  if (cudaMalloc(&device, sizeof values) != cudaSuccess) return 1;
  fill(device, 8);
  if (cudaMemcpy(values, device, sizeof values, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  std::puts(values[7] == expected(7) ? "PASS" : "FAIL");
}
