// Threads, and how they meet. Blocks are one-dimensional. A "wave" here is the target's: on NVIDIA,
// a warp. Every lane of a wave must reach a shuffle, and every thread of a block a barrier.
#pragma once

#include "prelude_math.h"

namespace cw {

inline constexpr int lanes = CROSSWARP_LANES;

#if CROSSWARP_AMD
CROSSWARP_DEVICE int thread_id() { return __builtin_amdgcn_workitem_id_x(); }
CROSSWARP_DEVICE int block_x() { return __builtin_amdgcn_workgroup_id_x(); }
CROSSWARP_DEVICE int block_y() { return __builtin_amdgcn_workgroup_id_y(); }
CROSSWARP_DEVICE int block_z() { return __builtin_amdgcn_workgroup_id_z(); }

CROSSWARP_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
/// Orders shared memory among the lanes of one wave.
CROSSWARP_DEVICE void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
/// For a value that all lanes agree on: AMD then keeps it in a scalar register.
CROSSWARP_DEVICE int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }
CROSSWARP_DEVICE bool wave_any(bool vote) {
#if CROSSWARP_LANES == 64
  return __builtin_amdgcn_ballot_w64(vote) != 0;
#else
  return __builtin_amdgcn_ballot_w32(vote) != 0;
#endif
}
#else
CROSSWARP_DEVICE int thread_id() { return threadIdx.x; }
CROSSWARP_DEVICE int block_x() { return blockIdx.x; }
CROSSWARP_DEVICE int block_y() { return blockIdx.y; }
CROSSWARP_DEVICE int block_z() { return blockIdx.z; }

CROSSWARP_DEVICE void barrier() { __syncthreads(); }
CROSSWARP_DEVICE void wave_barrier() { __syncwarp(); }
CROSSWARP_DEVICE int uniform(int value) { return value; }
CROSSWARP_DEVICE bool wave_any(bool vote) { return __any_sync(0xffffffff, vote); }
#endif

CROSSWARP_DEVICE int lane_id() { return static_cast<u32>(thread_id()) % lanes; }
/// In the block. `uniform(wave_id())` tells the compiler that it is the same in all lanes.
CROSSWARP_DEVICE int wave_id() { return static_cast<u32>(thread_id()) / lanes; }

namespace shuffles {

template <class T, class Move>
CROSSWARP_DEVICE T by_words(const T& value, Move move) {
  auto words = bit_cast<Vector<int, sizeof(T) / 4>>(value);
  CROSSWARP_UNROLL
  for (int at = 0; at < static_cast<int>(sizeof(T) / 4); ++at) words[at] = move(words[at]);
  return bit_cast<T>(words);
}

}  // namespace shuffles

/// The value that `lane` has. T is any type of whole 32-bit words.
template <class T>
CROSSWARP_DEVICE T shuffle(const T& value, int lane) {
#if CROSSWARP_AMD
  return shuffles::by_words(value,
                            [=](int x) { return __builtin_amdgcn_ds_bpermute(lane * 4, x); });
#else
  return shuffles::by_words(value, [=](int x) { return __shfl_sync(0xffffffff, x, lane); });
#endif
}

/// That of lane `lane_id() ^ Mask`.
template <int Mask, class T>
CROSSWARP_DEVICE T shuffle_xor(const T& value) {
#if CROSSWARP_AMD
  return shuffles::by_words(value, [](int x) {
    if constexpr (Mask < 4) {
      constexpr int quad_permutation = 0xe4 ^ (Mask * 0x55);
      return __builtin_amdgcn_update_dpp(0, x, quad_permutation, 0xf, 0xf, true);
    } else if constexpr (Mask < 32) {
      return __builtin_amdgcn_ds_swizzle(x, Mask << 10 | 0x1f);
    } else {
      return __builtin_amdgcn_ds_bpermute((lane_id() ^ Mask) * 4, x);
    }
  });
#else
  return shuffles::by_words(value, [](int x) { return __shfl_xor_sync(0xffffffff, x, Mask); });
#endif
}

struct Sum {
  template <class T>
  CROSSWARP_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

/// NaN if either is.
struct Largest {
  template <class T>
  CROSSWARP_DEVICE T operator()(T a, T b) const {
    return larger(a, b);
  }
};

/// Combines the lanes whose ids differ only in the bits from `First` up to, but without, `Width`:
/// by default the whole wave. Each gets the result. `combine` must be commutative.
template <int Width = lanes, int First = 1, class T, class Combine>
CROSSWARP_DEVICE T wave_reduce(T value, Combine combine) {
  if constexpr (First < Width) {
    return wave_reduce<Width, 2 * First>(combine(value, shuffle_xor<First>(value)), combine);
  } else {
    return value;
  }
}

/// Combines each `Width` neighbouring threads, a power of two or a multiple of the lanes, in a
/// block of `Threads`. Each gets the result. Past one wave it has barriers, and may be called in a
/// loop.
template <int Threads, int Width = Threads, class T, class Combine>
CROSSWARP_DEVICE T block_reduce(T value, Combine combine) {
  if constexpr (Width <= lanes) {
    return wave_reduce<Width>(value, combine);
  } else {
    constexpr int waves = Width / lanes;
    CROSSWARP_SHARED T parts[Threads / lanes];
    value = wave_reduce(value, combine);
    if (lane_id() == 0) parts[wave_id()] = value;
    barrier();
    const int first = wave_id() / waves * waves;
    value = parts[first];
    CROSSWARP_UNROLL
    for (int wave = 1; wave < waves; ++wave) value = combine(value, parts[first + wave]);
    barrier();
    return value;
  }
}

}  // namespace cw
