"""A lock that is released inside its retry loop must survive the optimiser."""

import pytest
from support import crosswarp, ids, port, thorough, write_tree

PROGRAM = """
#include <cstdio>
__device__ int lock;
__global__ void count(int* total) {
  bool done = false;
  while (!done) {
    if (atomicCAS(&lock, 0, 1) == 0) {
      *(volatile int*)total += 1;
      __threadfence();
      atomicExch(&lock, 0);
      done = true;
    }
  }
}
int main() {
  int* total;
  cudaMallocManaged(&total, sizeof *total);
  *total = 0;
  count<<<2, 128>>>(total);
  cudaDeviceSynchronize();
  std::printf("%d", *total);
}
"""


@pytest.mark.parametrize("wave", ["64", thorough("32")])
def test_every_thread_gets_its_turn(wave, hipcxx, tmp_path):
    result = crosswarp("run", write_tree(tmp_path, {"a.cu": PROGRAM}) / "a.cu", "--wave", wave)
    if "built without" in result.stderr:
        pytest.skip(result.stderr.splitlines()[0])
    assert (result.stdout, result.stderr) == (b"256", "")


def test_the_barrier_is_added_once_and_a_break_is_reported(tmp_path):
    files = {"flag.cu": PROGRAM, "break.cu": PROGRAM.replace("done = true", "break")}
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out")
    assert (ids(report), report["findings"][0]["file"]) == (["warp-spin-wait"], "break.cu")
    port(tmp_path / "out", tmp_path / "again")
    assert (tmp_path / "again/flag.cu").read_text().count("__syncwarp") == 1


WARP_LOCKS = {
    "lock.cuh": """
__device__ void take(int* lock) {
  for (bool busy = true; busy;) {
    if (threadIdx.x % 32 == 0) busy = atomicCAS(lock, 0, 1) != 0;
    busy = __shfl_sync(0xffffffff, busy, 0);
  }
  __threadfence();
}
#define TAKE take(&lock)
""",
    "main.cu": """
#include <cstdio>
#include "lock.cuh"
__device__ int lock;
__global__ void __launch_bounds__(128) count(volatile int* totals) {
  if (threadIdx.x >= 96) return;
  TAKE;
  totals[threadIdx.x % 32] += 1;
  __threadfence();
  __syncwarp();
  if (threadIdx.x % 32 == 0) atomicExch(&lock, 0);
}
__global__ void unrelated() { __syncthreads(); }
int main() {
  int* totals;
  cudaMallocManaged(&totals, 32 * sizeof(int));
  cudaMemset(totals, 0, 32 * sizeof(int));
  count<<<5, 128>>>(totals);
  cudaDeviceSynchronize();
  std::printf("%d %d", totals[0], totals[31]);
}
""",
}


def test_warps_that_wait_for_each_others_locks_take_turns(hipcxx, tmp_path):
    source = write_tree(tmp_path / "src", WARP_LOCKS)
    assert ids(port(source, tmp_path / "out")) == ["warp-turns"]
    assert ids(port(tmp_path / "out", tmp_path / "again")) == []
    assert (tmp_path / "again/main.cu").read_text().count("warps_in_turn") == 1
    for wave in ["32", "64"]:
        result = crosswarp("run", source / "main.cu", "--wave", wave)
        if "built without" in result.stderr:
            pytest.skip(result.stderr.splitlines()[0])
        assert result.stdout == b"15 15"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("TAKE;", "__syncthreads(); TAKE;"),
        ("__device__ int lock;", '__device__ int lock; __device__ void f() { asm(""); }'),
        ("__global__ void unrelated", "__device__ void unrelated"),
        ("  TAKE;", "  __device__ void in_another_unit(); in_another_unit(); TAKE;"),
    ],
)
def test_warps_that_may_meet_do_not_take_turns(old, new, tmp_path):
    files = WARP_LOCKS | {"main.cu": WARP_LOCKS["main.cu"].replace(old, new)}
    assert ids(port(write_tree(tmp_path / "src", files), tmp_path / "out")) == ["warp-spin-wait"]


@pytest.mark.parametrize(
    "addition",
    [
        "struct Taker { __device__ void operator()() { TAKE; } };",
        "struct Taker { __device__ Taker& operator+=(int) { TAKE; return *this; } };",
        "struct Guard { __device__ Guard() { TAKE; } }; struct Holder { Guard guard; };",
        "void host() { each([=] __device__(int i) { if (i > 0) { take(&lock); } }); }",
        "void host() { apply<take><<<1, 64>>>(); }",
        "__device__ void (*pointer)(int*) = take;",
        "__device__ void (*table[])(int*) = {nullptr, take};",
        "#define DEFINE(name) __global__ void name() { TAKE; }",
        "KERNEL void hidden() { TAKE; } void host() { hidden<<<1, 64>>>(); }",
    ],
)
def test_a_lock_that_is_reached_without_a_name_keeps_its_warning(addition, tmp_path):
    files = WARP_LOCKS | {"main.cu": WARP_LOCKS["main.cu"] + addition + "\n"}
    assert ids(port(write_tree(tmp_path / "src", files), tmp_path / "out")) == ["warp-spin-wait"]


def test_kernels_of_one_name_are_told_apart(tmp_path):
    other = """#include "lock.cuh"
void count() {}
__global__ void count(float*) { __syncthreads(); }
__global__ void count(int* lock) { take(lock); }
"""
    source = write_tree(tmp_path / "src", WARP_LOCKS | {"other.cu": other})
    assert ids(port(source, tmp_path / "out")) == ["warp-turns"] * 2
    lines = (tmp_path / "out/other.cu").read_text().splitlines()
    assert ["warps_in_turn" in line for line in lines[-2:]] == [False, True]
    assert "warps_in_turn" in (tmp_path / "out/main.cu").read_text()
