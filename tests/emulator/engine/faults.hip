// Each case ends in a fault, on the line that names the case in a comment.
#include <hip/hip_runtime.h>

#include <assert.h>
#include <hip/hip_cooperative_groups.h>

#include "cases.h"

__global__ void lock_in_wave(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {  // spin_lock
  }
  __threadfence();
  ++*total;
  atomicExch(lock, 0);
}
CASE(spin_lock) { lock_in_wave<<<4, 64>>>(buffer(1), buffer(1)); }

__global__ void walk_and_retry(int* locks) {
  atomicExch(&locks[0], 1);
  atomicExch(&locks[1], 1);
  for (int node = 0; atomicOr(&locks[node], 1) != 0;) node ^= 1;  // restarting_wait
}
CASE(restarting_wait) { walk_and_retry<<<1, 64>>>(buffer(2)); }

__global__ void wait_for_ever(volatile int* flag, int* spins) {
  int count = 0;
  while (*flag == 0) ++count, flag[1] = 1;  // counting_wait
  *spins = count;
}
CASE(counting_wait) { wait_for_ever<<<3, 128>>>(buffer(2), buffer(1)); }

__global__ void split_barrier(int* out, int limit) {
  if (threadIdx.x < limit) {
    out[threadIdx.x] = 1;
    __syncthreads();  // divergent_barrier
    out[threadIdx.x] = out[0] + 2;
  }
  __syncthreads();
  ++out[threadIdx.x];
}
CASE(divergent_barrier) { split_barrier<<<1, 64>>>(buffer(64), 5); }
CASE(barrier_of_one_wave) { split_barrier<<<1, 128>>>(buffer(128), 64); }

__global__ void plain_grid_sync() {
  cooperative_groups::this_grid().sync();  // grid_sync
}
CASE(grid_sync) { plain_grid_sync<<<2, 64>>>(); }

__global__ void asserting(int limit) {
  assert(blockIdx.x * 64 + threadIdx.x != limit);  // assertion
}
CASE(assertion) { asserting<<<4, 64>>>(70); }

__global__ void trapping() {
  if (threadIdx.y == 2) __builtin_trap();  // trap
}
CASE(trap) { trapping<<<1, dim3(1, 4)>>>(); }

__global__ void assembly(int* out) {
  if (*out) asm volatile("v_mov_b32 %0, 1" : "=v"(*out));  // assembly
}
CASE(assembly) {
  int* flag = buffer(1);
  assembly<<<1, 1>>>(flag);
  CHECK(hipDeviceSynchronize() == hipSuccess);
  puts("not reached yet");
  *flag = 1;
  assembly<<<1, 1>>>(flag);
}

using Floats = __attribute__((ext_vector_type(4))) float;
__global__ void matrix_core(Floats* x) {
  *x = __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(1, 2, *x, 0, 0, 0);  // intrinsic
}
CASE(intrinsic) { matrix_core<<<1, 64>>>(buffer<Floats>(1)); }

__global__ void half_a_wave(Floats* x) {
  if (threadIdx.x >= 32) return;
  *x = __builtin_amdgcn_mfma_f32_16x16x4f32(1, 2, *x, 0, 0, 0);  // partial_matrix
}
CASE(partial_matrix) { half_a_wave<<<1, 64>>>(buffer<Floats>(1)); }

__global__ void missing_block(Floats* x) {
  *x = __builtin_amdgcn_mfma_f32_16x16x4f32(1, 2, *x, 1, 0, 0);  // matrix_broadcast
}
CASE(matrix_broadcast) { missing_block<<<1, 64>>>(buffer<Floats>(1)); }

__device__ int descend(int n) {
  if (n < 2) return __popcll(__ballot(n));  // recursive_vote
  return descend(n - 1) * descend(n - 2);
}
__global__ void recursing(int* out) { *out = descend(*out + 3); }
CASE(recursive_vote) { recursing<<<1, 1>>>(buffer(1)); }

__global__ void fill(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // global_overrun
}
CASE(global_overrun) { fill<<<2, 50>>>(buffer(99)); }
CASE(null_pointer) { fill<<<1, 1>>>(nullptr); }

__global__ void neighbours(int* out) {
  __shared__ int first[32], second[32];
  extern __shared__ int dynamic[];
  first[threadIdx.x] = second[threadIdx.x] = threadIdx.x;
  dynamic[threadIdx.x] = 0;  // dynamic_overrun
  __syncthreads();
  out[threadIdx.x] = second[*out];
  out[threadIdx.x] += first[threadIdx.x + 1];  // shared_overrun
}
CASE(shared_overrun) { neighbours<<<1, 32, 128>>>(buffer(32)); }
CASE(dynamic_overrun) { neighbours<<<1, 32, 124>>>(buffer(32)); }

__global__ void racing(int* last) { *last = threadIdx.x; }
CASE(race) {
  int* last = buffer(1);
  racing<<<1, 100>>>(last);
  CHECK(hipDeviceSynchronize() == hipSuccess);
  printf("last writer %d\n", *last);
}
