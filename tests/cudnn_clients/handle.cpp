// The smallest client that must link the graph library.
#include <cuda_runtime.h>
#include <cudnn.h>

#include <cstdio>

int main() {
  cudnnHandle_t handle = nullptr;
  cudaStream_t given = nullptr;
  cudaStream_t kept = nullptr;
  cudaStreamCreate(&given);
  const bool is_right = cudnnCreate(&handle) == CUDNN_STATUS_SUCCESS &&
                        cudnnSetStream(handle, given) == CUDNN_STATUS_SUCCESS &&
                        cudnnGetStream(handle, &kept) == CUDNN_STATUS_SUCCESS && kept == given &&
                        cudnnGetVersion() == CUDNN_VERSION;
  std::puts(is_right ? "PASS" : "FAIL");
  return is_right ? 0 : 1;
}
