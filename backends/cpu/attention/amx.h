// The instructions of Intel's matrix unit. They are assembly, since the intrinsics of GCC 12 do not
// tell the compiler what memory they touch.
#pragma once

#include "cpu/attention/tiles.h"

#if defined(__x86_64__)
namespace crosswarp::graph::cpu::attention::amx {

inline constexpr int64_t tile_rows = 16;
inline constexpr int64_t tile_words = 16;

template <int tile>
void zero() {
  asm volatile("tilezero %%tmm%c0" : : "i"(tile));
}

template <int tile>
void load(Matrix from) {
  asm volatile("tileloadd (%0,%1,4), %%tmm%c2"
               :
               : "r"(from.data), "r"(from.stride), "i"(tile)
               : "memory");
}

/// Leaves the first-level cache to what is used again.
template <int tile>
void stream(Matrix from) {
  asm volatile("tileloaddt1 (%0,%1,4), %%tmm%c2"
               :
               : "r"(from.data), "r"(from.stride), "i"(tile)
               : "memory");
}

template <int tile>
void store(Matrix to) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,4)"
               :
               : "r"(to.data), "r"(to.stride), "i"(tile)
               : "memory");
}

template <int sum, int left, int right>
void add_product() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(sum), "i"(left), "i"(right));
}

}  // namespace crosswarp::graph::cpu::attention::amx
#endif
