// Vectors of floats, over Highway.
//
// A file named *_simd.h is compiled once for each instruction set, after this one and simd_math.h.
// Like them it has no include guard, and it reads:
//
//   #include "cpu/part/kernels.h"  // struct Kernels {...}; CROSSWARP_PER_ISA(Kernels, kernels)
//   HWY_BEFORE_NAMESPACE();
//   namespace crosswarp::graph::cpu::part::CROSSWARP_ISA {
//   using namespace simd::CROSSWARP_ISA;
//   void twice(float* x) { store(x, load(x) * splat(2)); }
//   const Kernels kernels = {twice};
//   }
//   HWY_AFTER_NAMESPACE();
//
// Ordinary sources then call `kernels_for(isa).twice(x)`. A lambda that handles vectors needs
// HWY_ATTR after its parameters. The portable baseline has one lane.
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "cpu/processor.h"

#undef CROSSWARP_ISA
#if HWY_TARGET == HWY_AVX3
#define CROSSWARP_ISA avx512
#elif HWY_TARGET == HWY_AVX2
#define CROSSWARP_ISA avx2
#else
#define CROSSWARP_ISA baseline
#endif

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::simd::CROSSWARP_ISA {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> df;
inline constexpr hn::ScalableTag<int32_t> di;
inline constexpr hn::ScalableTag<uint32_t> du;
inline constexpr hn::Rebind<uint16_t, hn::ScalableTag<float>> du16;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;
using Words = hn::Vec<hn::ScalableTag<uint32_t>>;
using Halves = hn::Vec<hn::Rebind<uint16_t, hn::ScalableTag<float>>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

inline constexpr int lanes = HWY_LANES(float);
inline constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Floats splat(float value) { return hn::Set(df, value); }
HWY_INLINE Floats zeros() { return hn::Zero(df); }
HWY_INLINE Words bits_of(Floats x) { return hn::BitCast(du, x); }
HWY_INLINE Floats from_bits(Words bits) { return hn::BitCast(df, bits); }
HWY_INLINE float sum_of(Floats x) { return hn::GetLane(hn::SumOfLanes(df, x)); }
/// What a NaN gives depends on the instruction set, here and in hn::Max and hn::Min.
HWY_INLINE float max_of(Floats x) { return hn::GetLane(hn::MaxOfLanes(df, x)); }
/// The lanes below `count`, which may be anything.
HWY_INLINE Mask first_lanes(int64_t count) {
  return hn::FirstN(df, static_cast<size_t>(count < 0 ? 0 : count < lanes ? count : lanes));
}

HWY_INLINE Floats widen(Bf16, Halves bits) {
  return from_bits(hn::ShiftLeft<16>(hn::PromoteTo(du, bits)));
}

/// The nearest bfloat16, ties to even, in the high half of each word. The low half is junk.
HWY_INLINE Words bf16_bits(Floats x) {
  const Words odd = hn::And(hn::ShiftRight<16>(bits_of(x)), hn::Set(du, 1));
  const Words rounded = bits_of(x) + odd + hn::Set(du, 0x7fff);
  return bits_of(
      hn::IfThenElse(hn::IsNaN(x), from_bits(hn::Set(du, 0x7fc00000)), from_bits(rounded)));
}

HWY_INLINE Floats round_to_bf16(Floats x) {
  return from_bits(hn::And(bf16_bits(x), hn::Set(du, 0xffff0000)));
}

HWY_INLINE Halves narrow(Bf16, Floats x) {
  const Words bits = hn::ShiftRight<16>(bf16_bits(x));
#if HWY_TARGET == HWY_AVX3
  return Halves{_mm512_maskz_cvtepi32_epi16(0xffff, bits.raw)};
#else
  return hn::DemoteTo(du16, hn::BitCast(di, bits));
#endif
}

#if HWY_TARGET == HWY_SCALAR
// Highway 1.0's own truncate, and know no infinity.
inline Floats widen(F16, Halves half) {
  const uint32_t bits = hn::GetLane(half);
  const uint32_t magnitude = (bits & 0x7fff) << 13;
  const float value = (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(magnitude | 0x7f800000)
                                                : std::bit_cast<float>(magnitude) * 0x1p112F;
  return splat(bits & 0x8000 ? -value : value);
}

inline Halves narrow(F16, Floats x) {
  const float magnitude = std::fabs(hn::GetLane(x));
  uint32_t bits = std::bit_cast<uint32_t>(magnitude);
  if (!(magnitude < 65520)) {
    bits = std::isnan(magnitude) ? 0x7e00 : 0x7c00;
  } else if (magnitude < 0x1p-14F) {
    bits = std::bit_cast<uint32_t>(magnitude + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  } else {
    bits = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  }
  return hn::Set(du16, static_cast<uint16_t>(bits | (std::signbit(hn::GetLane(x)) ? 0x8000 : 0)));
}
#else
inline constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> df16;
HWY_INLINE Floats widen(F16, Halves bits) { return hn::PromoteTo(df, hn::BitCast(df16, bits)); }
HWY_INLINE Halves narrow(F16, Floats x) { return hn::BitCast(du16, hn::DemoteTo(df16, x)); }
#endif

/// These touch only the first `count` elements, 0 to `lanes`. The other lanes load as zeros.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_first(Tag tag, const hn::TFromD<Tag>* from, int64_t count) {
#if HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
#else
  hn::TFromD<Tag> padded[lanes] = {};
  std::memcpy(padded, from, count * sizeof(*from));
  return hn::LoadU(tag, padded);
#endif
}

template <class Tag>
HWY_INLINE void store_first(Tag tag, hn::TFromD<Tag>* to, hn::Vec<Tag> x, int64_t count) {
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(x, hn::FirstN(tag, count), tag, to);
#else
  hn::TFromD<Tag> padded[lanes];
  hn::StoreU(x, tag, padded);
  std::memcpy(to, padded, count * sizeof(*to));
#endif
}

// Loads and stores of float, Bf16 and F16, at any address. `count` is as above.
HWY_INLINE Floats load(const float* from) { return hn::LoadU(df, from); }
HWY_INLINE Floats load(const float* from, int64_t count) { return load_first(df, from, count); }
HWY_INLINE void store(float* to, Floats x) { hn::StoreU(x, df, to); }
HWY_INLINE void store(float* to, Floats x, int64_t count) { store_first(df, to, x, count); }

template <class Half>
HWY_INLINE Floats load(const Half* from) {
  return widen(Half{}, hn::LoadU(du16, reinterpret_cast<const uint16_t*>(from)));
}
template <class Half>
HWY_INLINE Floats load(const Half* from, int64_t count) {
  return widen(Half{}, load_first(du16, reinterpret_cast<const uint16_t*>(from), count));
}
template <class Half>
HWY_INLINE void store(Half* to, Floats x) {
  hn::StoreU(narrow(Half{}, x), du16, reinterpret_cast<uint16_t*>(to));
}
template <class Half>
HWY_INLINE void store(Half* to, Floats x, int64_t count) {
  store_first(du16, reinterpret_cast<uint16_t*>(to), narrow(Half{}, x), count);
}

/// Whether `put` may stream to this address.
template <class T>
HWY_INLINE bool can_stream(const T* to) {
  return lanes > 1 && reinterpret_cast<uintptr_t>(to) % (lanes * sizeof(T)) == 0;
}

/// A store. One that `streams` goes past the caches: see `Runs::end_streams`.
template <class T>
HWY_INLINE void put(T* to, Floats x, bool streams) {
  if (!streams) return store(to, x);
  if constexpr (sizeof(T) == sizeof(float)) {
    hn::Stream(x, df, to);
  } else {
    hn::Stream(narrow(T{}, x), du16, reinterpret_cast<uint16_t*>(to));
  }
}

template <class T>
HWY_INLINE void put(T* to, Floats x, bool, int64_t count) {
  store(to, x, count);
}

inline constexpr hn::ScalableTag<double> dd;
using Doubles = hn::Vec<hn::ScalableTag<double>>;
inline constexpr int64_t double_lanes = HWY_LANES(double);

HWY_INLINE Doubles load_doubles(const float* from) {
  return hn::PromoteTo(dd, hn::LoadU(hn::Rebind<float, hn::ScalableTag<double>>(), from));
}

/// Calls `body(i)` for each whole vector of `count` elements, then `body(i, rest)` for any rest.
/// Mark the caller HWY_FLATTEN, or GCC may keep all that the body captures in memory.
template <class Body>
HWY_INLINE void for_each_vector(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) body(i);
  if constexpr (lanes > 1) {
    if (i < count) body(i, count - i);
  }
}

#if HWY_TARGET == HWY_AVX3
// From Isa::AVX512_BF16 up. As assembly, they need no copy of the AVX-512 code for that set. They
// take subnormal numbers for zeros.

/// sum + a.low * b.low + a.high * b.high, where each word holds two bfloat16s.
HWY_INLINE Floats native_dot_bf16(Floats sum, Words a, Words b) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
}

HWY_INLINE Halves native_narrow_bf16(Floats x) {
  Halves result;
  asm("vcvtneps2bf16 %1, %0" : "=v"(result.raw) : "v"(x.raw));
  return result;
}

/// The 16 values of `first`, then those of `second`.
HWY_INLINE Words native_narrow_bf16(Floats first, Floats second) {
  Words result;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(result.raw) : "v"(first.raw), "v"(second.raw));
  return result;
}
#endif

}  // namespace crosswarp::graph::cpu::simd::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
