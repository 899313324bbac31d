#pragma once

__device__ inline int warp_sum(int value) {
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}
