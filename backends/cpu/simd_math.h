// Exponentials of vectors. Compiled once for each instruction set: see simd.h.
HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::simd::CROSSWARP_ISA {

/// c0 + x * (c1 + x * (...))
template <class... Rest>
HWY_INLINE Floats polynomial([[maybe_unused]] Floats x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(c0);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(c0));
  }
}

/// These keep a NaN in `x`.
HWY_INLINE Floats at_least(Floats x, Floats low) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::Max(low, x);
#else
  return hn::IfThenElse(x < low, low, x);
#endif
}

HWY_INLINE Floats at_most(Floats x, Floats high) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::Min(high, x);
#else
  return hn::IfThenElse(x > high, high, x);
#endif
}

/// Adding this to a small number rounds it to an integer, which then lies in the sum's low bits.
inline constexpr float rounding_shift = 0x1.8p23F;

/// x * 2^n, where `shifted` is n + rounding_shift and |n| < 252.
HWY_INLINE Floats times_power_of_two(Floats x, Floats shifted) {
#if HWY_TARGET == HWY_AVX3
  return Floats{_mm512_maskz_scalef_ps(0xffff, x.raw, (shifted - splat(rounding_shift)).raw)};
#else
  // In two steps, since 2^n itself need not be a float.
  const Words biased = bits_of(shifted) - bits_of(splat(rounding_shift - 254));
  const Words half = hn::ShiftRight<1>(biased);
  return x * from_bits(hn::ShiftLeft<23>(half)) * from_bits(hn::ShiftLeft<23>(biased - half));
#endif
}

/// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
HWY_INLINE Floats exp_remainder(Floats r) {
  return polynomial(r, 0.49999994F, 0.16666521F, 0.04166839F, 0.00836871F, 0.00138146F);
}

/// Within 2 ulp, for any x.
HWY_INLINE Floats exp(Floats x) {
  x = at_most(at_least(x, splat(-110)), splat(90));
  const Floats shifted = hn::MulAdd(x, splat(1.44269504F), splat(rounding_shift));
  const Floats n = shifted - splat(rounding_shift);
  // The first part of ln(2) is so short that its product with n is exact.
  const Floats r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  return times_power_of_two(hn::MulAdd(exp_remainder(r), r * r, r) + splat(1), shifted);
}

/// 2^x for x <= 127, as a softmax needs it: within 3 ulp, exactly 1 at 0, and exactly 0 below -125,
/// so never subnormal. A NaN stays one.
HWY_INLINE Floats exp2_for_softmax(Floats x) {
  const Floats shifted = x + splat(rounding_shift);
  const Floats n = shifted - splat(rounding_shift);
  const Floats power =
      polynomial(x - n, 1.0F, 0.69314698F, 0.24022242F, 0.05550734F, 0.00967151F, 0.00132647F);
#if HWY_TARGET == HWY_AVX3
  const __mmask16 is_kept = _mm512_cmp_ps_mask(x.raw, splat(-125).raw, _CMP_NLT_UQ);
  return Floats{_mm512_maskz_scalef_ps(is_kept, power.raw, n.raw)};
#else
  const Floats scale = from_bits(hn::ShiftLeft<23>(bits_of(shifted) + hn::Set(du, 127)));
  return hn::IfThenZeroElse(x < splat(-125), power * scale);
#endif
}

}  // namespace crosswarp::graph::cpu::simd::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
