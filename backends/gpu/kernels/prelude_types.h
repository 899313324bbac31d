// Attributes, the types that elements are stored in, and conversions that round as `round_to` does.
#pragma once

#ifndef CROSSWARP_AMD
#ifdef __AMDGCN__
#define CROSSWARP_AMD 1
#else
#define CROSSWARP_AMD 0
#endif
#endif

#ifndef CROSSWARP_LANES
#if CROSSWARP_AMD && defined(__GFX9__)
#define CROSSWARP_LANES 64
#else
#define CROSSWARP_LANES 32
#endif
#endif

// CROSSWARP_KERNEL's `blocks` is how many must fit on a processor at once, which caps registers.
#if CROSSWARP_AMD
#define CROSSWARP_DEVICE __attribute__((device, always_inline)) inline
#define CROSSWARP_SHARED __attribute__((shared))
#define CROSSWARP_KERNEL(threads, blocks)                                                          \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads),                       \
                            amdgpu_waves_per_eu(((threads) * (blocks) + 4 * CROSSWARP_LANES - 1) / \
                                                (4 * CROSSWARP_LANES)))) void
#else
#define CROSSWARP_DEVICE __device__ __forceinline__
#define CROSSWARP_SHARED __shared__
#define CROSSWARP_KERNEL(threads, blocks) \
  extern "C" __global__ void __launch_bounds__(threads, blocks)
#endif
#define CROSSWARP_UNROLL _Pragma("unroll")

namespace cw {

using i8 = signed char;
using u8 = unsigned char;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <bool First, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool First, class A, class B>
using Either = typename Choice<First, A, B>::Type;

template <class To, class From>
CROSSWARP_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __clang__
  __builtin_memcpy(&to, &from, sizeof(To));
#else
  memcpy(&to, &from, sizeof(To));
#endif
  return to;
}

/// The largest power of two, up to 16, that divides `Count`.
template <i64 Count>
inline constexpr int alignment_of = static_cast<int>((Count | 16) & -(Count | 16));

/// A few elements in registers. `Vector<T, N>{}` is zeros.
template <class T, int N>
struct alignas(alignment_of<sizeof(T) * N>) Vector {
  T items[N];
  CROSSWARP_DEVICE T& operator[](int at) { return items[at]; }
  CROSSWARP_DEVICE const T& operator[](int at) const { return items[at]; }
};

template <int N, class T>
CROSSWARP_DEVICE Vector<T, N> repeat(T value) {
  Vector<T, N> all;
  CROSSWARP_UNROLL
  for (int at = 0; at < N; ++at) all[at] = value;
  return all;
}

// The other data types are float, double, i8, u8, i32 and i64. In registers, a 4-bit element has a
// byte to itself; the accessors of tensor.h pack them.
// clang-format off
struct Half { u16 bits; };
struct BFloat16 { u16 bits; };
struct E4M3 { u8 bits; };
struct E5M2 { u8 bits; };
struct E8M0 { u8 bits; };
struct E2M1 { u8 bits; };
struct Int4 { u8 bits; };
struct Boolean { u8 bits; };
// clang-format on

template <class T>
inline constexpr bool is_nibble = is_same<T, E2M1> || is_same<T, Int4>;
template <class T>
inline constexpr bool is_integer = is_same<T, i8> || is_same<T, u8> || is_same<T, i32> ||
                                   is_same<T, i64> || is_same<T, Int4> || is_same<T, Boolean>;

/// The type of arithmetic that holds every T: float, double, i32 or i64.
template <class T>
using ValueOf = Either<is_same<T, double> || is_same<T, i64>, T, Either<is_integer<T>, i32, float>>;

CROSSWARP_DEVICE float infinity() { return bit_cast<float>(0x7f800000U); }
CROSSWARP_DEVICE float not_a_number() { return bit_cast<float>(0x7fc00000U); }

namespace formats {

CROSSWARP_DEVICE float from_half(u16 bits) {
#ifdef __clang__
  return bit_cast<_Float16>(bits);
#else
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#endif
}

CROSSWARP_DEVICE u16 to_half(float value) {
#ifdef __clang__
  return bit_cast<u16>(static_cast<_Float16>(value));
#else
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#endif
}

CROSSWARP_DEVICE u16 to_bfloat16(float value) {
#if !defined(__clang__) && __CUDA_ARCH__ >= 800
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const u32 bits = bit_cast<u32>(value);
  return static_cast<u16>((value != value ? 0x7fc00000U : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}

/// The code of a saturating format with this bias and this many bits of mantissa.
template <int Bias, int Mantissa, u32 Largest, u32 Sign, u32 Nan>
CROSSWARP_DEVICE u8 to_small_float(float value) {
  constexpr int dropped = 23 - Mantissa;
  const u32 magnitude = bit_cast<u32>(value) & 0x7fffffff;
  // Adding a float whose last place is the format's least step rounds a subnormal.
  constexpr u32 rounder = (128 - Bias + dropped) << 23;
  const u32 subnormal =
      bit_cast<u32>(bit_cast<float>(magnitude) + bit_cast<float>(rounder)) - rounder;
  const u32 rounded = magnitude + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
  const u32 normal = (rounded >> dropped) - ((127 - Bias) << Mantissa);
  const u32 code = magnitude < (128U - Bias) << 23 ? subnormal
                   : normal < Largest              ? normal
                                                   : Largest;
  return static_cast<u8>(value != value ? Nan : code | (bit_cast<u32>(value) >> 31) * Sign);
}

template <class Real>
CROSSWARP_DEVICE u8 to_e8m0(Real value) {
  if (value != value) return 0xff;
  const double magnitude = value < 0 ? -value : value;
  if (magnitude < 0x1p-127) return 0;
  if (magnitude > 0x1p127) return 254;
  return static_cast<u8>(((bit_cast<u64>(magnitude) + (1ULL << 51)) >> 52) - (1023 - 127));
}

/// The float that rounds to any narrower format as `value` does: if inexact, its last bit is set.
CROSSWARP_DEVICE float to_odd(double value) {
  const float nearest = static_cast<float>(value);
  if (nearest == value || value != value) return nearest;
  const bool is_beyond = value < 0 ? nearest < value : nearest > value;
  return bit_cast<float>((bit_cast<u32>(nearest) - is_beyond) | 1);
}
CROSSWARP_DEVICE float to_odd(float value) { return value; }
CROSSWARP_DEVICE float to_odd(i32 value) { return to_odd(static_cast<double>(value)); }
CROSSWARP_DEVICE float to_odd(i64 value) { return to_odd(static_cast<double>(value)); }

#if CROSSWARP_AMD
CROSSWARP_DEVICE float nearest(float value) { return __builtin_rintf(value); }
CROSSWARP_DEVICE double nearest(double value) { return __builtin_rint(value); }
#else
CROSSWARP_DEVICE float nearest(float value) { return ::rintf(value); }
CROSSWARP_DEVICE double nearest(double value) { return ::rint(value); }
#endif

template <class To, i64 Largest, i64 Least = -Largest - 1, class From>
CROSSWARP_DEVICE To saturate(From value) {
  if constexpr (is_integer<From>) {
    return static_cast<To>(value < Least ? Least : value > Largest ? Largest : value);
  } else {
    if (value >= static_cast<From>(Largest)) return static_cast<To>(Largest);
    if (value <= static_cast<From>(Least)) return static_cast<To>(Least);
    return value != value ? To{0} : static_cast<To>(nearest(value));
  }
}

}  // namespace formats

/// Exact.
template <class T>
CROSSWARP_DEVICE ValueOf<T> value_of(T element) {
  if constexpr (is_same<T, Half>) {
    return formats::from_half(element.bits);
  } else if constexpr (is_same<T, BFloat16>) {
    return bit_cast<float>(u32{element.bits} << 16);
  } else if constexpr (is_same<T, E5M2>) {
    return formats::from_half(static_cast<u16>(element.bits << 8));
  } else if constexpr (is_same<T, E4M3>) {
    const u16 half = static_cast<u16>((element.bits & 0x80) << 8 | (element.bits & 0x7f) << 7);
    return (element.bits & 0x7f) == 0x7f ? not_a_number() : formats::from_half(half) * 0x1p8F;
  } else if constexpr (is_same<T, E2M1>) {
    const u16 half = static_cast<u16>((element.bits & 8) << 12 | (element.bits & 7) << 9);
    return formats::from_half(half) * 0x1p14F;
  } else if constexpr (is_same<T, E8M0>) {
    if (element.bits == 0xff) return not_a_number();
    return bit_cast<float>(element.bits == 0 ? 1U << 22 : u32{element.bits} << 23);
  } else if constexpr (is_same<T, Int4>) {
    return (element.bits ^ 8) - 8;
  } else if constexpr (is_same<T, Boolean>) {
    return element.bits != 0;
  } else {
    return element;
  }
}

/// From any of these types to any other: to nearest, ties to even. Integers, FP8 and FP4 saturate.
template <class To, class From>
CROSSWARP_DEVICE To convert(From from) {
  using namespace formats;
  const auto value = value_of(from);
  if constexpr (is_same<To, Boolean>) {
    return {static_cast<u8>(value != 0)};
  } else if constexpr (is_same<To, From>) {
    return from;
  } else if constexpr (is_same<To, float> || is_same<To, double>) {
    return static_cast<To>(value);
  } else if constexpr (is_same<To, Half>) {
    return {to_half(sizeof(From) == 1 ? static_cast<float>(value) : to_odd(value))};
  } else if constexpr (is_same<To, BFloat16>) {
    return {to_bfloat16(sizeof(From) == 1 ? static_cast<float>(value) : to_odd(value))};
  } else if constexpr (is_same<To, E4M3>) {
    return {to_small_float<7, 3, 0x7e, 0x80, 0x7f>(to_odd(value))};
  } else if constexpr (is_same<To, E5M2>) {
    return {to_small_float<15, 2, 0x7b, 0x80, 0x7f>(to_odd(value))};
  } else if constexpr (is_same<To, E2M1>) {
    return {to_small_float<1, 1, 7, 8, 7>(to_odd(value))};
  } else if constexpr (is_same<To, E8M0>) {
    return {to_e8m0(static_cast<double>(value))};
  } else if constexpr (is_same<To, Int4>) {
    return {static_cast<u8>(saturate<i32, 7>(value) & 15)};
  } else if constexpr (is_same<To, i8>) {
    return static_cast<i8>(saturate<i32, 127>(value));
  } else if constexpr (is_same<To, u8>) {
    return static_cast<u8>(saturate<i32, 255, 0>(value));
  } else if constexpr (is_same<To, i32>) {
    return saturate<i32, 0x7fffffff>(value);
  } else {
    static_assert(is_same<To, i64>);
    return saturate<i64, 0x7fffffffffffffff>(value);
  }
}

template <class To, class From, int N>
CROSSWARP_DEVICE Vector<To, N> convert(const Vector<From, N>& from) {
  Vector<To, N> to;
  CROSSWARP_UNROLL
  for (int at = 0; at < N; ++at) to[at] = convert<To>(from[at]);
  return to;
}

/// The nearest value that a T holds.
template <class T, class From>
CROSSWARP_DEVICE ValueOf<T> round_to(From value) {
  return value_of(convert<T>(value));
}

}  // namespace cw
