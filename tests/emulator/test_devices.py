"""`run --devices`, and programs that deal with a failed device assertion themselves."""

import pytest

PEERS = """
#include <cstdio>
#ifdef WITH_VARIABLE
__device__ int shared_by_mistake;
#endif
__global__ void twice(const int* from, int* to) { *to = 2 * *from; }
__global__ void insist(int value) { assert(value == 1); }
int main(int argc, char**) {
  if (argc > 1) {
    insist<<<1, 1>>>(0);
    return std::puts(cudaGetErrorString(cudaDeviceSynchronize())) < 0;
  }
  int count = 0, can = 0, now = 0, value = 21, *first, *second;
  cudaGetDeviceCount(&count);
  cudaMalloc(&first, sizeof value);
  cudaMemcpy(first, &value, sizeof value, cudaMemcpyHostToDevice);
  if (cudaSetDevice(1) != cudaSuccess) return std::printf("%d device\\n", count) < 0;
  cudaGetDevice(&now);
  cudaDeviceCanAccessPeer(&can, 1, 0);
  const bool once = cudaDeviceEnablePeerAccess(0, 0) == cudaSuccess &&
                    cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled;
  cudaMalloc(&second, sizeof value);
  cudaPointerAttributes where;
  cudaPointerGetAttributes(&where, second);
  twice<<<1, 1>>>(first, second);
  cudaMemcpy(&value, second, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d %d %d %d\\n", count, now, can, once, where.device, value);
}
"""


@pytest.mark.thorough
def test_a_second_device_exists_on_request_and_reaches_the_first(run, tmp_path):
    program = tmp_path / "peers.cu"
    program.write_text(PEERS)
    assert run(program).stdout == "1 device\n"
    assert run(program, "--devices", 2).stdout == "2 1 1 1 1 42\n"

    refused = run(program, "--devices", 2, "-DWITH_VARIABLE")
    assert refused.returncode == 1
    assert "__device__ variables on a second device" in refused.stderr


def test_a_program_that_reports_a_failed_assertion_keeps_its_exit_status(run, tmp_path):
    program = tmp_path / "peers.cu"
    program.write_text(PEERS)
    result = run(program, "--", "assert")
    assert (result.returncode, result.stdout) == (0, "device-side assert triggered\n")
    assert "peers.cu:7" in result.stderr
