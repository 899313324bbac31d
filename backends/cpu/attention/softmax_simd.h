#include "cpu/attention/softmax.h"
#include "crosswarp/graph/elements.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::attention::CROSSWARP_ISA {
namespace weighing {
using namespace simd::CROSSWARP_ISA;

constexpr float log2_e = 1.44269504F;
constexpr int64_t half_granule = granule / 2;
/// A sum of weights above this raises the peak. It leaves the outputs' sums far from overflow.
constexpr float weight_limit = 4096;

#if HWY_TARGET == HWY_AVX3
/// 2^x, from a polynomial in x - floor(x) that is 1 at 0. The caller flushes subnormal results.
template <class... Coefficients>
HWY_INLINE Floats exp2_by(Floats x, Coefficients... coefficients) {
  constexpr int round_down_quietly = 9;
  const Floats fraction{_mm512_maskz_reduce_ps(0xffff, x.raw, round_down_quietly)};
  const Floats power = polynomial(fraction, 1.0F, coefficients...);
  return Floats{_mm512_maskz_scalef_ps(0xffff, power.raw, x.raw)};
}

/// Words of two bfloat16s. Ties round away from zero, which takes one addition.
struct Pairs {
  /// Within 3e-6 of its value.
  static HWY_INLINE Floats exp2(Floats x) {
    return exp2_by(x, 0.693044844F, 0.241280213F, 0.0522424572F, 0.0134266947F);
  }
  static HWY_INLINE Floats round(Floats x) { return from_bits(bits_of(x) + hn::Set(du, 0x8000)); }
  static HWY_INLINE void store_pair(float* to, Floats low, Floats high) {
    const __m512i high_halves = _mm512_set4_epi32(0x0f0e, 0x0b0a, 0x0706, 0x0302);
    const __m512i pairs = _mm512_mask_shuffle_epi8(bits_of(high).raw, 0x3333333333333333,
                                                   bits_of(low).raw, high_halves);
    store(to, from_bits(Words{pairs}));
  }
  static HWY_INLINE void store_in_row(float* row, int64_t column, Floats low, Floats high) {
    store_pair(row + (column >> 1), low, high);
  }
  static HWY_INLINE void store_in_panel(float* line, Floats low, Floats high) {
    store_pair(line, low, high);
  }
};
#endif

/// Words of one float. `low` and `high` are half a granule apart, along a row or down a panel.
struct Singles {
  static HWY_INLINE Floats exp2(Floats x) {
#if HWY_TARGET == HWY_AVX3
    return exp2_by(x, 0.693151312F, 0.24016445F, 0.055799915F, 0.00901702776F, 0.00186713127F);
#else
    return exp2_for_softmax(at_most(x, splat(127)));
#endif
  }
  static HWY_INLINE Floats round(Floats x) { return x; }
  static HWY_INLINE void store_in_row(float* row, int64_t column, Floats low, Floats high) {
    store(row + column, low);
    store(row + column + half_granule, high);
  }
  static HWY_INLINE void store_in_panel(float* line, Floats low, Floats high) {
    store(line, low);
    store(line + half_granule * panel_width, high);
  }
};

/// Steps through the first half of each granule.
HWY_INLINE int64_t next_low(int64_t column) {
  if constexpr (lanes == half_granule) return column + granule;
  return column + lanes + ((column + lanes) & half_granule);
}

void fill_outside(float* x, int64_t count, int64_t first, int64_t end, float value) {
  for (int64_t n = 0; n < count && n < first; n += lanes) {
    store(x + n, hn::IfThenElse(first_lanes(first - n), splat(value), load(x + n)));
  }
  for (int64_t n = count - lanes; n >= 0 && n + lanes > end; n -= lanes) {
    store(x + n, hn::IfThenElse(first_lanes(end - n), load(x + n), splat(value)));
  }
}

void scale_and_shift(float* x, int64_t count, float scale, float shift) {
  for (int64_t n = 0; n < count; n += lanes) {
    store(x + n, hn::MulAdd(load(x + n), splat(scale), splat(shift)));
  }
}

void add(float* x, int64_t count, const float* y) {
  for (int64_t n = 0; n < count; n += lanes) store(x + n, load(x + n) + load(y + n));
}

void multiply(float* x, int64_t count, const float* y) {
  for (int64_t n = 0; n < count; n += lanes) store(x + n, load(x + n) * load(y + n));
}

void add_ramp(float* x, int64_t count, float slope, float start) {
  Floats steps = hn::Iota(df, 0) + splat(start);
  for (int64_t n = 0; n < count; n += lanes, steps = steps + splat(lanes)) {
    store(x + n, hn::MulAdd(steps, splat(slope), load(x + n)));
  }
}

void exponentiate(float* x, int64_t count, float shift) {
  for (int64_t n = 0; n < count; n += lanes) {
    store(x + n, Singles::exp2((load(x + n) - splat(shift)) * splat(log2_e)));
  }
}

// Under sanitizers, Clang cannot vectorise this loop, and would say so.
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif
void draw(float* x, int64_t count, uint64_t key, uint64_t index, float probability) {
#pragma omp simd
  for (int64_t n = 0; n < count; ++n) {
    x[n] = random_uniform(key, index + n) >= probability ? 1.0F : 0.0F;
  }
}
#if defined(__clang__)
#pragma clang diagnostic pop
#endif

float sum(const float* x, int64_t count) {
  Floats total = zeros();
  for (int64_t n = 0; n < count; n += lanes) total = total + load(x + n);
  return sum_of(total);
}

float dot(const float* x, int64_t count, const float* y) {
  Floats total = zeros();
  for (int64_t n = 0; n < count; n += lanes) total = hn::MulAdd(load(x + n), load(y + n), total);
  return sum_of(total);
}

float largest(const float* x, int64_t count) {
  Floats most = splat(-infinity);
  for (int64_t n = 0; n < count; n += lanes) most = hn::Max(load(x + n), most);
  return max_of(most);
}

float largest_magnitude(const float* x, int64_t count) {
  // As integers, so that a NaN is the largest.
  Ints most = hn::Zero(di);
  for (int64_t n = 0; n < count; n += lanes) {
    most = hn::Max(hn::BitCast(di, hn::Abs(load(x + n))), most);
  }
  return std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(di, most)));
}

/// Returns parts of the weights' sum. `rate` is the scale times log2(e).
template <class Word>
HWY_INLINE Floats weigh_row(const float* scores, int64_t columns, float peak, float rate,
                            float* weights) {
  Floats total = zeros();
  for (int64_t n = 0; n < columns; n = next_low(n)) {
    const Floats low = Word::exp2((load(scores + n) - splat(peak)) * splat(rate));
    const Floats high = Word::exp2((load(scores + n + half_granule) - splat(peak)) * splat(rate));
    total = total + (low + high);
    Word::store_in_row(weights, n, Word::round(low), Word::round(high));
  }
  return total;
}

/// Of the first query of `running`.
HWY_NOINLINE void raise_peak(const RunningSoftmax& running, float score, float rate) {
  const float peak = *running.peaks;
  if (!(score > peak)) return;
  const float factor = hn::GetLane(Singles::exp2(splat((peak - score) * rate)));
  scale_and_shift(running.sums.data, lanes, factor, 0);
  scale_and_shift(running.outputs.data, running.output_columns, factor, 0);
  *running.peaks = score;
}

template <class Word>
void weigh(Matrix scores, int64_t rows, int64_t columns, float scale, RunningSoftmax running,
           Matrix weights) {
  const float rate = scale * log2_e;
  for (int64_t r = 0; r < rows; ++r) {
    if (running.peaks[r] == -infinity) running.peaks[r] = largest(scores.row(r), columns);
  }
  for (int64_t r = 0; r < rows; ++r) {
    const float peak = running.peaks[r] == -infinity ? 0 : running.peaks[r];
    Floats total = weigh_row<Word>(scores.row(r), columns, peak, rate, weights.row(r));
    if (HWY_UNLIKELY(!hn::AllFalse(df, total > splat(weight_limit)))) {
      raise_peak(running.at(r), largest(scores.row(r), columns), rate);
      total = weigh_row<Word>(scores.row(r), columns, running.peaks[r], rate, weights.row(r));
    }
    store(running.sums.row(r), load(running.sums.row(r)) + total);
  }
}

template <class Word>
void narrow_rows(Matrix from, int64_t rows, int64_t columns, Matrix to) {
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t n = 0; n < columns; n = next_low(n)) {
      Word::store_in_row(to.row(r), n, Word::round(load(from.row(r) + n)),
                         Word::round(load(from.row(r) + n + half_granule)));
    }
  }
}

struct Gradient {
  Floats p;
  Floats ds;
};

/// `gradient_at(row, column)` gives a vector of P and of dS.
template <class Word, class Source>
HWY_INLINE void store_gradients(int64_t columns, GradientOperands to, const Source& gradient_at) {
  for (int64_t top = 0; top < half_granule; ++top) {
    const int64_t bottom = top + half_granule;
    for (int64_t left = 0; left < columns; left = next_low(left)) {
      Floats ds[2][2];
#pragma GCC unroll 2
      for (int64_t side = 0; side < 2; ++side) {
        const int64_t column = left + side * half_granule;
        const Gradient upper = gradient_at(top, column);
        const Gradient lower = gradient_at(bottom, column);
        const int64_t panel = static_cast<uint64_t>(column) / panel_width;
        const int64_t within = top * panel_width + (column & (panel_width - 1));
        ds[0][side] = Word::round(upper.ds);
        ds[1][side] = Word::round(lower.ds);
        Word::store_in_panel(to.p_panels.data + panel * to.p_panels.stride + within,
                             Word::round(upper.p), Word::round(lower.p));
        Word::store_in_panel(to.ds_panels.data + panel * to.ds_panels.stride + within, ds[0][side],
                             ds[1][side]);
      }
      Word::store_in_row(to.ds_rows.row(top), left, ds[0][0], ds[0][1]);
      Word::store_in_row(to.ds_rows.row(bottom), left, ds[1][0], ds[1][1]);
    }
  }
}

template <class Word>
void differentiate(Matrix scores, Matrix dp, int64_t columns, float scale, const float* stats,
                   const float* deltas, const GradientOperands& to) {
  store_gradients<Word>(columns, to, [=](int64_t r, int64_t n) HWY_ATTR {
    const Floats logarithm = hn::MulSub(load(scores.row(r) + n), splat(scale), splat(stats[r]));
    const Floats p = Word::exp2(logarithm * splat(log2_e));
    return Gradient{p, p * (load(dp.row(r) + n) - splat(deltas[r]))};
  });
}

template <class Word>
void lay_out(Matrix p, Matrix ds, int64_t columns, const GradientOperands& to) {
  store_gradients<Word>(columns, to, [=](int64_t r, int64_t n) HWY_ATTR {
    return Gradient{load(p.row(r) + n), load(ds.row(r) + n)};
  });
}

template <class Word>
constexpr StripKernels strips = {weigh<Word>, narrow_rows<Word>, differentiate<Word>,
                                 lay_out<Word>};

}  // namespace weighing

const StripKernels float_strips = weighing::strips<weighing::Singles>;
#if HWY_TARGET == HWY_AVX3
const StripKernels pair_strips = weighing::strips<weighing::Pairs>;
#endif

const RowKernels row_kernels = {weighing::fill_outside,
                                weighing::scale_and_shift,
                                weighing::add,
                                weighing::multiply,
                                weighing::add_ramp,
                                weighing::exponentiate,
                                weighing::draw,
                                weighing::sum,
                                weighing::dot,
                                weighing::largest,
                                weighing::largest_magnitude};

}  // namespace crosswarp::graph::cpu::attention::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
