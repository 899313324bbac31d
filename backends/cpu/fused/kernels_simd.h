#include "cpu/fused/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::fused_api::CROSSWARP_ISA {
using namespace simd::CROSSWARP_ISA;

HWY_INLINE Floats load_some(const float* from, int64_t left) {
  return left >= lanes ? load(from) : load(from, left);
}

HWY_INLINE void store_some(float* to, Floats x, int64_t left) {
  if (left >= lanes) return store(to, x);
  store(to, x, left);
}

/// As integers, magnitudes keep their order, and a NaN is above them all.
HWY_INLINE Ints magnitude_bits(Floats x) { return hn::BitCast(di, hn::Abs(x)); }

void swiglu(const float* x, int64_t count, int64_t block, float factor, float* y) {
  for (int64_t first = 0; first < count; first += block, x += 2 * block) {
    for (int64_t i = 0; i < block; i += lanes) {
      const Floats gate = load_some(x + block + i, block - i);
      const Floats sigmoid = splat(1) / (splat(1) + exp(hn::Neg(gate)));
      const Floats value = load_some(x + i, block - i);
      store_some(y + first + i, value * (gate * sigmoid) * splat(factor), block - i);
    }
  }
}

template <bool divides>
void scale_blocks(float* x, int64_t count, int64_t block, const float* scales) {
  const auto apply = [&](int64_t at, int64_t left, Floats scale) HWY_ATTR {
    const Floats value = load_some(x + at, left);
    store_some(x + at, divides ? value / scale : value * scale, left);
  };
  if (block == 1) {
    for (int64_t i = 0; i < count; i += lanes)
      apply(i, count - i, load_some(scales + i, count - i));
    return;
  }
  for (int64_t first = 0; first < count; first += block) {
    const int64_t end = HWY_MIN(first + block, count);
    const Floats scale = splat(*scales++);
    for (int64_t i = first; i < end; i += lanes) apply(i, end - i, scale);
  }
}

void block_maxima(const float* x, int64_t count, int64_t block, float* maxima) {
  for (int64_t first = 0; first < count; first += block) {
    const int64_t end = HWY_MIN(first + block, count);
    Ints largest = hn::Zero(di);
    for (int64_t i = first; i < end; i += lanes) {
      largest = hn::Max(largest, magnitude_bits(load_some(x + i, end - i)));
    }
    *maxima++ = std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(di, largest)));
  }
}

void raise_maxima(const float* x, int64_t count, float* maxima) {
  for (int64_t i = 0; i < count; i += lanes) {
    const Ints largest = hn::Max(magnitude_bits(load_some(x + i, count - i)),
                                 magnitude_bits(load_some(maxima + i, count - i)));
    store_some(maxima + i, hn::BitCast(df, largest), count - i);
  }
}

void weigh(float* scores, int64_t count, int64_t first, int64_t end, float scale,
           Gathered& gathered) {
  const bool is_cut = first > 0 || end < count;
  Floats highest = splat(gathered.peak);
  for (int64_t i = 0; i < count; i += lanes) {
    Floats score = load(scores + i) * splat(scale);
    if (is_cut) {
      const Mask is_seen = hn::AndNot(first_lanes(first - i), first_lanes(end - i));
      score = hn::IfThenElse(is_seen, score, splat(-infinity));
    }
    store(scores + i, score);
    highest = hn::Max(highest, score);
  }
  const float peak = max_of(highest);
  const Floats shift = splat(peak == -infinity ? 0 : peak);
  const Floats correction = exp2_for_softmax(splat(gathered.peak) - shift);
  Floats total = load(gathered.total) * correction;
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats weight = exp2_for_softmax(load(scores + i) - shift);
    store(scores + i, weight);
    total = total + weight;
  }
  store(gathered.total, total);
  gathered.peak = peak;
  gathered.correction = hn::GetLane(correction);
}

void correct_and_add(float* sums, int64_t count, float correction, const float* x) {
  for (int64_t i = 0; i < count; i += lanes) {
    store(sums + i, hn::MulAdd(load(sums + i), splat(correction), load(x + i)));
  }
}

void add_powers(float* sums, int64_t count, const float* scores, float scale, float shift) {
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats power = hn::MulAdd(load(scores + i), splat(scale), splat(shift));
    store(sums + i, load(sums + i) + exp(power * splat(0.693147181F)));
  }
}

const Kernels kernels = {swiglu,          scale_blocks<false>, scale_blocks<true>,
                         block_maxima,    raise_maxima,        weigh,
                         correct_and_add, add_powers};

}  // namespace crosswarp::graph::cpu::fused_api::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
