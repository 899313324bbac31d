#include "cpu/packed/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::packed::CROSSWARP_ISA {
using namespace simd::CROSSWARP_ISA;

/// A group's sums fill three quarters of the registers.
constexpr int64_t strip_vectors = HWY_TARGET == HWY_AVX2 || lanes == 1 ? 2 : 4;

struct FloatWords {
  using Element = float;
  static HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
    return hn::MulAdd(a, b, sum);
  }
  template <class... Count>
  static HWY_INLINE void put(float* to, Floats x, Count... count) {
    store(to, x, count...);
  }
};

#if HWY_TARGET == HWY_AVX3
struct PairWords {
  using Element = uint16_t;
  static HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
    return native_dot_bf16(sum, bits_of(a), bits_of(b));
  }
  static HWY_INLINE void put(uint16_t* to, Floats x) {
    hn::StoreU(native_narrow_bf16(x), du16, to);
  }
  static HWY_INLINE void put(uint16_t* to, Floats x, int64_t count) {
    store_first(du16, to, native_narrow_bf16(x), count);
  }
};
#endif

template <class Word, int height>
void multiply(const Group& group) {
  Floats sums[height][strip_vectors];
  const float* rows[height];
#pragma GCC unroll 6
  for (int64_t r = 0; r < height; ++r) {
    rows[r] = group.rows + r * group.row_stride;
#pragma GCC unroll 4
    for (int64_t v = 0; v < strip_vectors; ++v) {
      sums[r][v] = group.adds ? load(group.sums + r * group.sum_stride + v * lanes) : zeros();
    }
  }
  const float* strip = group.strip;
  int64_t word = 0;
  do {
    prefetch(group.ahead, word * group.ahead_step);
    Floats weights[strip_vectors];
#pragma GCC unroll 4
    for (int64_t v = 0; v < strip_vectors; ++v) weights[v] = load(strip + v * lanes);
#pragma GCC unroll 6
    for (int r = 0; r < height; ++r) {
      const Floats factor = splat(rows[r][word]);
#pragma GCC unroll 4
      for (int v = 0; v < strip_vectors; ++v) {
        sums[r][v] = Word::add_product(sums[r][v], factor, weights[v]);
      }
    }
    strip += strip_vectors * lanes;
  } while (++word < group.words);
  float* const to = group.sums;
  const int64_t stride = group.sum_stride;
#pragma GCC unroll 6
  for (int64_t r = 0; r < height; ++r) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < strip_vectors; ++v) store(to + r * stride + v * lanes, sums[r][v]);
  }
}

/// Writes `count` elements, which are zeros if `from` is null, and gives their end.
template <class Word>
HWY_INLINE typename Word::Element* append(typename Word::Element* to, const float* from,
                                          int64_t count) {
  if (!from) {
    if (count > 0) std::memset(to, 0, count * sizeof(*to));
    return to + count;
  }
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) Word::put(to + i, load(from + i));
  if (i < count) Word::put(to + i, load(from + i, count - i), count - i);
  return to + count;
}

template <class Word>
void gather(const Windows& windows, const float* images, int64_t first, int64_t count,
            int64_t words, float* rows, int64_t row_stride) {
  using Element = typename Word::Element;
  const auto [down, across, channels, pixel_stride] = windows;
  int64_t column = first % across.outputs;
  int64_t line = first / across.outputs % down.outputs;
  int64_t image = first / across.outputs / down.outputs;
  for (int64_t row = 0; row < count; ++row) {
    auto* to = reinterpret_cast<Element*>(rows + row * row_stride);
    const int64_t left = column * across.stride - across.padding;
    const bool is_one_run =
        across.dilation == 1 && left >= 0 && left + across.taps <= across.inputs;
    const int64_t run_taps = is_one_run ? across.taps : 1;
    for (int64_t i = 0; i < down.taps; ++i) {
      const int64_t y = line * down.stride - down.padding + i * down.dilation;
      for (int64_t j = 0; j < across.taps; j += run_taps) {
        const int64_t x = left + j * across.dilation;
        const bool is_inside = y >= 0 && y < down.inputs && x >= 0 && x < across.inputs;
        const int64_t pixel = (image * down.inputs + y) * across.inputs + x;
        to = append<Word>(to, is_inside ? images + pixel * pixel_stride : nullptr,
                          run_taps * channels);
      }
    }
    append<Word>(to, nullptr, reinterpret_cast<Element*>(rows + row * row_stride + words) - to);
    if (++column < across.outputs) continue;
    column = 0;
    if (++line < down.outputs) continue;
    line = 0;
    ++image;
  }
}

template <class Word>
constexpr Multiplier multiplier_of = {strip_vectors * lanes,
                                      {multiply<Word, 1>, multiply<Word, 2>, multiply<Word, 3>,
                                       multiply<Word, 4>, multiply<Word, 5>, multiply<Word, 6>},
                                      gather<Word>};

HWY_FLATTEN void finish(const Finish& given, int64_t rows, int64_t columns) {
  const Finish parts = given;
  const Floats low = splat(parts.low), high = splat(parts.high);
  for (int64_t row = 0; row < rows; ++row) {
    const auto line = [&](const Finish::Rows& of) { return of.data + row * of.stride; };
    for_each_vector(columns, [&](int64_t i, auto... rest) HWY_ATTR {
      Floats x = load(line(parts.sums) + i, rest...);
      if (parts.addends[0].data) x += load(line(parts.addends[0]) + i, rest...);
      if (parts.addends[1].data) x += load(line(parts.addends[1]) + i, rest...);
      if (parts.clips) x = hn::IfThenElse(x < low, low, at_most(x, high));
      store(line(parts.result) + i, x, rest...);
    });
  }
}

#if HWY_TARGET == HWY_AVX3
const Kernels kernels = {multiplier_of<FloatWords>, multiplier_of<PairWords>, finish};
#else
const Kernels kernels = {multiplier_of<FloatWords>, {}, finish};
#endif

}  // namespace crosswarp::graph::cpu::packed::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
