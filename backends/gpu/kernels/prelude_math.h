// Mathematical functions for float and double, and the random numbers of elements.h.
#pragma once

#include "prelude_types.h"

namespace cw {

#if CROSSWARP_AMD
#define CROSSWARP_FUNCTION(name, parameters, arguments)                                   \
  extern "C" __attribute__((device)) float __ocml_##name##_f32 parameters(float);         \
  extern "C" __attribute__((device)) double __ocml_##name##_f64 parameters(double);       \
  CROSSWARP_DEVICE float name parameters(float) { return __ocml_##name##_f32 arguments; } \
  CROSSWARP_DEVICE double name parameters(double) { return __ocml_##name##_f64 arguments; }
#else
#define CROSSWARP_FUNCTION(name, parameters, arguments)                         \
  CROSSWARP_DEVICE float name parameters(float) { return ::name##f arguments; } \
  CROSSWARP_DEVICE double name parameters(double) { return ::name arguments; }
#endif
#define CROSSWARP_ONE(T) (T x)
#define CROSSWARP_TWO(T) (T x, T y)
#define CROSSWARP_THREE(T) (T x, T y, T z)

CROSSWARP_FUNCTION(exp, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(exp2, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(expm1, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(log, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(log2, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(log1p, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(sqrt, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(rsqrt, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(erf, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(erfc, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(sin, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(cos, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(cospi, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(tan, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(tanh, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(floor, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(ceil, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(trunc, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(fabs, CROSSWARP_ONE, (x))
CROSSWARP_FUNCTION(pow, CROSSWARP_TWO, (x, y))
CROSSWARP_FUNCTION(fmod, CROSSWARP_TWO, (x, y))
// These two are one instruction each, and pass over a NaN.
CROSSWARP_FUNCTION(fmax, CROSSWARP_TWO, (x, y))
CROSSWARP_FUNCTION(fmin, CROSSWARP_TWO, (x, y))
CROSSWARP_FUNCTION(fma, CROSSWARP_THREE, (x, y, z))

#undef CROSSWARP_FUNCTION
#undef CROSSWARP_ONE
#undef CROSSWARP_TWO
#undef CROSSWARP_THREE

/// One instruction, good to 2 units in the last place. A subnormal result is 0.
CROSSWARP_DEVICE float fast_exp2(float x) {
#ifdef __clang__
  return __builtin_amdgcn_exp2f(x);
#else
  float y;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
#endif
}
CROSSWARP_DEVICE double fast_exp2(double x) { return exp2(x); }

/// Likewise.
CROSSWARP_DEVICE float fast_reciprocal(float x) {
#ifdef __clang__
  return __builtin_amdgcn_rcpf(x);
#else
  float y;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
#endif
}
CROSSWARP_DEVICE double fast_reciprocal(double x) { return 1 / x; }

inline constexpr double log2_e = 1.4426950408889634;
inline constexpr double ln_2 = 0.6931471805599453;

/// These two give NaN if either is. They take integers too.
template <class T>
CROSSWARP_DEVICE constexpr T larger(T a, T b) {
  return a > b || a != a ? a : b;
}
template <class T>
CROSSWARP_DEVICE constexpr T smaller(T a, T b) {
  return a < b || a != a ? a : b;
}
template <class T>
CROSSWARP_DEVICE constexpr T clamp(T value, T least, T most) {
  return value < least ? least : value > most ? most : value;
}

template <class T>
CROSSWARP_DEVICE T sigmoid(T x) {
  return fast_reciprocal(1 + fast_exp2(x * T(-log2_e)));
}

CROSSWARP_DEVICE u64 mix_bits(u64 bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}
CROSSWARP_DEVICE u64 random_key(u64 seed, u64 offset) {
  return mix_bits(mix_bits(seed + 0x9e3779b97f4a7c15ULL) + offset);
}
/// A multiple of 2^-24 in [0, 1).
CROSSWARP_DEVICE float random_uniform(u64 key, u64 index) {
  const auto bits = static_cast<u32>(mix_bits(key + index * 0x9e3779b97f4a7c15ULL) >> 40);
  return static_cast<float>(bits) * 0x1p-24F;
}

}  // namespace cw
