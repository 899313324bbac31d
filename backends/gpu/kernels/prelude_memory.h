// Wide loads and stores, dynamic shared memory, and atomics. Static shared memory is declared as
// `alignas(16) CROSSWARP_SHARED float tile[64];`.
#pragma once

#include "prelude_types.h"

namespace cw {
namespace pieces {

/// AMD's global memory takes a wide access at any address. NVIDIA's needs it aligned to its size.
template <int Bytes, int Alignment>
inline constexpr int piece_bytes = alignment_of < CROSSWARP_AMD ? Bytes : Bytes | Alignment > ;

#ifdef __clang__
using Words2 = u32 __attribute__((ext_vector_type(2)));
using Words4 = u32 __attribute__((ext_vector_type(4)));
#else
using Words2 = uint2;
using Words4 = uint4;
#endif

template <int Bytes>
using Piece =
    Either<Bytes == 16, Words4,
           Either<Bytes == 8, Words2, Either<Bytes == 4, u32, Either<Bytes == 2, u16, u8>>>>;

#ifdef __clang__
template <int Bytes, int Alignment>
struct __attribute__((packed, may_alias, aligned(alignment_of<Bytes | Alignment>))) InMemory {
  Piece<Bytes> piece;
};
#else
template <int Bytes, int Alignment>
struct InMemory {
  Piece<Bytes> piece;
};
#endif

/// Ported CUDA source faults where NVIDIA's hardware would.
template <int Bytes>
CROSSWARP_DEVICE void check_alignment([[maybe_unused]] const void* address) {
#if !CROSSWARP_AMD && defined(__clang__)
  if (Bytes > 1 && reinterpret_cast<u64>(address) % Bytes != 0) __builtin_trap();
#endif
}

}  // namespace pieces

/// N elements from global or shared memory, in the widest pieces that the target allows at an
/// address that is a multiple of `Alignment` bytes. By default it is aligned as the Vector is.
template <int N, int Alignment = 16, class T>
CROSSWARP_DEVICE Vector<T, N> load(const T* from) {
  constexpr int bytes = pieces::piece_bytes<N * sizeof(T), Alignment>;
  constexpr int count = N * sizeof(T) / bytes;
  pieces::check_alignment<bytes>(from);
  const auto* memory = reinterpret_cast<const pieces::InMemory<bytes, Alignment>*>(from);
  Vector<pieces::Piece<bytes>, count> all;
  CROSSWARP_UNROLL
  for (int at = 0; at < count; ++at) all[at] = memory[at].piece;
  return bit_cast<Vector<T, N>>(all);
}

template <int Alignment = 16, class T, int N>
CROSSWARP_DEVICE void store(T* to, const Vector<T, N>& values) {
  constexpr int bytes = pieces::piece_bytes<N * sizeof(T), Alignment>;
  constexpr int count = N * sizeof(T) / bytes;
  pieces::check_alignment<bytes>(to);
  auto* memory = reinterpret_cast<pieces::InMemory<bytes, Alignment>*>(to);
  const auto all = bit_cast<Vector<pieces::Piece<bytes>, count>>(values);
  CROSSWARP_UNROLL
  for (int at = 0; at < count; ++at) memory[at].piece = all[at];
}

extern CROSSWARP_SHARED Vector<u32, 4> dynamic_shared_memory[];

/// The launch's `dynamic_shared_bytes`, aligned to 16.
template <class T>
CROSSWARP_DEVICE T* dynamic_shared() {
  return reinterpret_cast<T*>(dynamic_shared_memory);
}

// Atomics are relaxed, reach the whole device, and return the old value.

/// For float, double, i32, u32 and u64.
template <class T>
CROSSWARP_DEVICE T atomic_add(T* to, T value) {
#if CROSSWARP_AMD
  return __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#else
  return atomicAdd(to, value);
#endif
}

/// For i32, u32 and u64.
template <class T>
CROSSWARP_DEVICE T atomic_max(T* to, T value) {
#if CROSSWARP_AMD
  return __hip_atomic_fetch_max(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#else
  return atomicMax(to, value);
#endif
}

/// Raises `*to`, which starts at 0, to |value|. A NaN stays.
CROSSWARP_DEVICE void atomic_amax(float* to, float value) {
  atomic_max(reinterpret_cast<u32*>(to), bit_cast<u32>(value) & 0x7fffffff);
}

/// Writes half of a byte, while another thread may write the other half.
CROSSWARP_DEVICE void store_nibble(u8* byte, bool is_high, u32 bits) {
#ifdef __clang__
  const int shift = is_high ? 4 : 0;
  __hip_atomic_fetch_and(byte, static_cast<u8>(~(15 << shift)), __ATOMIC_RELAXED,
                         __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_or(byte, static_cast<u8>(bits << shift), __ATOMIC_RELAXED,
                        __HIP_MEMORY_SCOPE_AGENT);
#else
  const int place = static_cast<int>(reinterpret_cast<u64>(byte) % 4);
  const int shift = place * 8 + (is_high ? 4 : 0);
  atomicAnd(reinterpret_cast<u32*>(byte - place), ~(15U << shift));
  atomicOr(reinterpret_cast<u32*>(byte - place), bits << shift);
#endif
}

}  // namespace cw
