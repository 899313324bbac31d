#include <hwy/contrib/math/math-inl.h>

#include <array>

#include "cpu/vector/formulas.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::vector::CROSSWARP_ISA {
namespace formula {
using namespace simd::CROSSWARP_ISA;
using simd::CROSSWARP_ISA::exp;

constexpr int64_t prefetch_bytes = 2048;
constexpr float root_half = 0.707106781F;
constexpr float root_two_over_pi = 0.797884561F;
constexpr float gelu_cubic = 0.044715F;

HWY_INLINE Floats truth(Mask mask) { return hn::IfThenElseZero(mask, splat(1)); }
HWY_INLINE Floats falsity(Mask mask) { return hn::IfThenZeroElse(mask, splat(1)); }

HWY_INLINE Floats expm1(Floats x) {
  return hn::IfThenElse(hn::Abs(x) < splat(0.3465F), hn::MulAdd(exp_remainder(x), x * x, x),
                        exp(x) - splat(1));
}

HWY_INLINE Floats tanh(Floats x) {
  const Floats grown = expm1(at_most(hn::Abs(x), splat(10)) * splat(2));
  return hn::CopySign(grown / (grown + splat(2)), x);
}

HWY_INLINE Floats log(Floats x) {
  // Highway's takes only finite, positive numbers.
  const Mask is_plain = hn::And(x > zeros(), x < splat(infinity));
  const Floats otherwise =
      hn::IfThenElse(x == zeros(), splat(-infinity), hn::IfThenElse(x < zeros(), splat(NAN), x));
  return hn::IfThenElse(is_plain, hn::Log(df, hn::IfThenElse(is_plain, x, splat(1))), otherwise);
}

/// sigmoid(x) and sigmoid(-x), each precise in its own tail.
struct Sigmoids {
  Floats rising, falling;
};

HWY_INLINE Sigmoids sigmoids(Floats x) {
  const Floats odds = exp(hn::Neg(hn::Abs(x)));
  const Floats larger = splat(1) / (splat(1) + odds);
  const Mask is_negative = x < zeros();
  return {hn::IfThenElse(is_negative, odds * larger, larger),
          hn::IfThenElse(is_negative, larger, odds * larger)};
}

/// For x >= 0. The polynomial is a minimax fit on [0, 10.2], beyond which a float underflows.
HWY_INLINE Floats erfc(Floats x) {
  const Floats t = splat(1) / hn::MulAdd(x, splat(0.375F), splat(1));
  return exp(hn::Neg(x * x)) * t *
         polynomial(t, 0.21161218F, 0.210672036F, 0.205150813F, 0.122155152F, 0.272159278F,
                    -0.227084234F, 0.430302769F, -0.286284953F, 0.0613169745F);
}

HWY_INLINE Floats erf(Floats x) {
  const Floats near_zero = x * polynomial(x * x, 1.12837911F, -0.376123279F, 0.112801842F,
                                          -0.0267113931F, 0.00491762906F, -0.000563169073F);
  return hn::IfThenElse(hn::Abs(x) < splat(1), near_zero,
                        hn::CopySign(splat(1) - erfc(hn::Abs(x)), x));
}

HWY_INLINE Floats normal_cdf(Floats x) {
  const Floats tail = erfc(hn::Abs(x) * splat(root_half)) * splat(0.5F);
  return hn::IfThenElse(x < zeros(), tail, splat(1) - tail);
}

/// (1 + tanh u) / 2 is sigmoid(2u).
HWY_INLINE Sigmoids approximate_cdfs(Floats x) {
  return sigmoids(x * polynomial(x * x, 2 * root_two_over_pi, 2 * root_two_over_pi * gelu_cubic));
}

HWY_INLINE Floats approximate_gelu_slope(Floats x) {
  const Sigmoids cdfs = approximate_cdfs(x);
  const Floats growth = polynomial(at_most(x * x, splat(1e4F)), 2 * root_two_over_pi,
                                   6 * root_two_over_pi * gelu_cubic);
  return hn::MulAdd(cdfs.rising * cdfs.falling * growth, x, cdfs.rising);
}

/// For what has no vector form, the C library works a lane at a time.
void by_lanes(PointwiseMode mode, const float* a, const float* b, int64_t count, float* result) {
  using enum PointwiseMode;
  for (int64_t i = 0; i < count; ++i) {
    const float x = a[i];
    if (mode == POW) {
      result[i] = b[i] == 2 ? x * x : std::pow(x, b[i]);
    } else if (mode == MOD) {
      result[i] = std::fmod(x, b[i]);
    } else {
      result[i] = mode == SIN ? std::sin(x) : mode == COS ? std::cos(x) : std::tan(x);
    }
  }
}

void trigonometry(PointwiseMode mode, const float* a, int64_t count, float* result) {
  // Further out, Highway's reduction of the angle is too coarse near the zeros.
  constexpr float largest_angle = lanes > 1 ? 100 : -1;
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats x = load(a + i);
    if (!hn::AllTrue(df, hn::Abs(x) <= splat(largest_angle))) {
      by_lanes(mode, a + i, a + i, lanes, result + i);
      continue;
    }
    Floats y = mode == PointwiseMode::COS ? splat(1) : hn::Sin(df, x);
    if (mode != PointwiseMode::SIN) {
      const Floats cosine = hn::Cos(df, x);
      y = mode == PointwiseMode::COS ? cosine : y / cosine;
    }
    store(result + i, y);
  }
}

// Ends a case of `apply`, with an expression of the vectors a and b.
#undef CROSSWARP_EACH
#define CROSSWARP_EACH(...)                                               \
  for (int64_t i = 0; i < count; i += lanes) {                            \
    [[maybe_unused]] const Floats a = load(in_0 + i), b = load(in_1 + i); \
    store(result + i, (__VA_ARGS__));                                     \
  }                                                                       \
  return

HWY_INLINE Floats product_of(const Sigmoids& both) { return both.rising * both.falling; }

HWY_INLINE Floats swish_slope(Floats x) {
  const Sigmoids both = sigmoids(x);
  return both.rising * hn::MulAdd(x, both.falling, splat(1));
}

HWY_INLINE Floats softplus_excess(Floats x) {
  return hn::Log1p(df, hn::IfThenZeroElse(hn::IsNaN(x), exp(hn::Neg(hn::Abs(x)))));
}

void apply(const Formula& formula, const float* in_0, const float* in_1, const float* in_2,
           int64_t count, float* result) {
  using enum PointwiseMode;
  using hn::IfThenElse;
  const Floats low = splat(formula.lower_clip), high = splat(formula.upper_clip);
  const Floats slope = splat(formula.slope), alpha = splat(formula.alpha);
  const Floats beta = splat(formula.beta);
  // clang-format off
  switch (formula.mode) {
    case NOT_SET:
    case IDENTITY:
    case GEN_INDEX: CROSSWARP_EACH(a);
    case ADD: CROSSWARP_EACH(a + b);
    case SUB: CROSSWARP_EACH(a - b);
    case MUL: CROSSWARP_EACH(a * b);
    case DIV: CROSSWARP_EACH(a / b);
    case ADD_SQUARE: CROSSWARP_EACH(hn::MulAdd(b, b, a));
    case MIN: CROSSWARP_EACH(IfThenElse(hn::Or(a < b, hn::IsNaN(a)), a, b));
    case MAX: CROSSWARP_EACH(IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b));
    case POW:
    case MOD: return by_lanes(formula.mode, in_0, in_1, count, result);

    case CMP_EQ: CROSSWARP_EACH(truth(a == b));
    case CMP_NEQ: CROSSWARP_EACH(falsity(a == b));
    case CMP_GT: CROSSWARP_EACH(truth(a > b));
    case CMP_GE: CROSSWARP_EACH(truth(a >= b));
    case CMP_LT: CROSSWARP_EACH(truth(a < b));
    case CMP_LE: CROSSWARP_EACH(truth(a <= b));
    case LOGICAL_AND: CROSSWARP_EACH(falsity(hn::Or(a == zeros(), b == zeros())));
    case LOGICAL_OR: CROSSWARP_EACH(falsity(hn::And(a == zeros(), b == zeros())));
    case LOGICAL_NOT: CROSSWARP_EACH(truth(a == zeros()));
    case BINARY_SELECT: CROSSWARP_EACH(IfThenElse(load(in_2 + i) == zeros(), b, a));

    case NEG: CROSSWARP_EACH(hn::Neg(a));
    case ABS: CROSSWARP_EACH(hn::Abs(a));
    case CEIL: CROSSWARP_EACH(hn::CopySign(hn::Ceil(a), a));
    case FLOOR: CROSSWARP_EACH(hn::CopySign(hn::Floor(a), a));
    case SQRT: CROSSWARP_EACH(hn::Sqrt(a));
    case RSQRT: CROSSWARP_EACH(splat(1) / hn::Sqrt(a));
    case RECIPROCAL: CROSSWARP_EACH(splat(1) / a);
    case EXP: CROSSWARP_EACH(exp(a));
    case LOG: CROSSWARP_EACH(log(a));
    case ERF: CROSSWARP_EACH(erf(a));
    case SIN:
    case COS:
    case TAN: return trigonometry(formula.mode, in_0, count, result);

    case RELU_FWD:
      if (formula.slope == 0) { CROSSWARP_EACH(IfThenElse(a < low, low, at_most(a, high))); }
      CROSSWARP_EACH(IfThenElse(a < low, hn::MulAdd(slope, a - low, low), at_most(a, high)));
    case TANH_FWD: CROSSWARP_EACH(tanh(a));
    case SIGMOID_FWD: CROSSWARP_EACH(sigmoids(a).rising);
    case ELU_FWD: CROSSWARP_EACH(IfThenElse(a > zeros(), a, alpha * expm1(a)));
    case GELU_FWD: CROSSWARP_EACH(a * normal_cdf(a));
    case GELU_APPROX_TANH_FWD: CROSSWARP_EACH(a * approximate_cdfs(a).rising);
    case SOFTPLUS_FWD:
      CROSSWARP_EACH((at_least(beta * a, zeros()) + softplus_excess(beta * a)) / beta);
    case SWISH_FWD: CROSSWARP_EACH(a * sigmoids(beta * a).rising);

    case RELU_BWD: {
      const Floats limit = std::isfinite(formula.upper_clip) ? high : splat(NAN);
      CROSSWARP_EACH(IfThenElse(b <= low, hn::IfThenZeroElse(slope == zeros(), a * slope),
                                hn::IfThenZeroElse(b >= limit, a)));
    }
    case TANH_BWD: CROSSWARP_EACH(a * (splat(4) * product_of(sigmoids(b + b))));
    case SIGMOID_BWD: CROSSWARP_EACH(a * product_of(sigmoids(b)));
    case ELU_BWD: CROSSWARP_EACH(IfThenElse(b > zeros(), a, a * (alpha * exp(b))));
    case GELU_BWD:
      CROSSWARP_EACH(a * hn::MulAdd(b * splat(root_two_over_pi / 2), exp(b * b * splat(-0.5F)),
                                    normal_cdf(b)));
    case GELU_APPROX_TANH_BWD: CROSSWARP_EACH(a * approximate_gelu_slope(b));
    case SOFTPLUS_BWD: CROSSWARP_EACH(a * sigmoids(beta * b).rising);
    case SWISH_BWD: CROSSWARP_EACH(a * swish_slope(beta * b));
  }
  // clang-format on
}

void multiply_add(const float* in_0, const float* in_1, const float* in_2, int64_t count,
                  float* result) {
  CROSSWARP_EACH(hn::MulAdd(a, b, load(in_2 + i)));
}

void scale(const float* a, float factor, int64_t count, float* result) {
  for (int64_t i = 0; i < count; i += lanes) store(result + i, load(a + i) * splat(factor));
}

template <Fold Kind>
HWY_INLINE Doubles include(Doubles total, Doubles x) {
  if constexpr (Kind == Fold::SUM) return total + x;
  if constexpr (Kind == Fold::SQUARES) return hn::MulAdd(x, x, total);
  if constexpr (Kind == Fold::PRODUCT) return total * x;
  return hn::IfThenElse(hn::Or(Kind == Fold::MIN ? x < total : x > total, hn::IsNaN(x)), x, total);
}

template <Fold Kind>
void fold_rows(const float* values, int64_t rows, int64_t columns, double* totals,
               int64_t row_stride, int64_t column_stride) {
  for (int64_t row = 0; row < rows; ++row, values += columns) {
    double* to = totals + row * row_stride;
    int64_t i = 0;
    if (column_stride == 1) {
      for (; i + double_lanes <= columns; i += double_lanes) {
        prefetch(values + i, prefetch_bytes);
        hn::StoreU(include<Kind>(hn::LoadU(dd, to + i), load_doubles(values + i)), dd, to + i);
      }
    } else if (columns >= 2 * double_lanes) {
      Doubles even = hn::Set(dd, identity_of(Kind)), odd = even;
      for (; i + 2 * double_lanes <= columns; i += 2 * double_lanes) {
        prefetch(values + i, prefetch_bytes);
        even = include<Kind>(even, load_doubles(values + i));
        odd = include<Kind>(odd, load_doubles(values + i + double_lanes));
      }
      double parts[double_lanes];
      constexpr Fold of_totals = Kind == Fold::SQUARES ? Fold::SUM : Kind;
      hn::StoreU(include<of_totals>(even, odd), dd, parts);
      for (const double part : parts) *to = join(Kind, *to, part);
    }
    for (; i < columns; ++i) {
      const double x = values[i];
      to[i * column_stride] = join(Kind, to[i * column_stride], Kind == Fold::SQUARES ? x * x : x);
    }
  }
}

void fold(Fold kind, const float* values, int64_t rows, int64_t columns, double* totals,
          int64_t row_stride, int64_t column_stride) {
  using enum Fold;
  constexpr std::array folds = {fold_rows<SUM>, fold_rows<SQUARES>, fold_rows<PRODUCT>,
                                fold_rows<MIN>, fold_rows<MAX>};
  folds[static_cast<int>(kind)](values, rows, columns, totals, row_stride, column_stride);
}

}  // namespace formula

const Formulas formulas = {formula::apply, formula::multiply_add, formula::scale, formula::fold};

}  // namespace crosswarp::graph::cpu::vector::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
