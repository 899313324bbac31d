#include "cpu/attention/decoding.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::attention::CROSSWARP_ISA {
namespace decoding {
using namespace simd::CROSSWARP_ISA;

constexpr int64_t step = int64_t{2} * lanes;

/// Loads `step` elements of a row, and asks for the same ones of a later row.
template <class Element>
HWY_INLINE void load_step(const void* const* starts, int64_t column, Floats& low, Floats& high) {
  const Element* const later = static_cast<const Element*>(starts[prefetch_rows]) + column;
  __builtin_prefetch(later, 0, 2);
  if constexpr (step * sizeof(Element) > 64) __builtin_prefetch(later + lanes, 0, 2);
  low = load(static_cast<const Element*>(*starts) + column);
  high = load(static_cast<const Element*>(*starts) + column + lanes);
}

template <class Element, int rows>
struct Score {
  static void run(const KeyRows& keys, Matrix queries, Matrix scores) {
    for (int64_t key = 0; key < keys.count; ++key) {
      Floats sums[rows];
#pragma GCC unroll 4
      for (int r = 0; r < rows; ++r) sums[r] = zeros();
      for (int64_t column = 0; column < keys.width; column += step) {
        Floats low, high;
        load_step<Element>(keys.starts + key, column, low, high);
#pragma GCC unroll 4
        for (int r = 0; r < rows; ++r) {
          const float* const query = queries.row(r) + column;
          sums[r] = hn::MulAdd(high, load(query + lanes), hn::MulAdd(low, load(query), sums[r]));
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < rows; ++r) scores.row(r)[key] = sum_of(sums[r]);
    }
  }
};

template <class Element, int rows>
struct AddValues {
  static void run(const KeyRows& values, Matrix weights, Matrix sums) {
    for (int64_t first = 0; first < values.count; first += prefetch_rows) {
      const int64_t end = HWY_MIN(first + prefetch_rows, values.count);
      for (int64_t column = 0; column < values.width; column += step) {
        Floats lows[rows], highs[rows];
#pragma GCC unroll 4
        for (int r = 0; r < rows; ++r) {
          lows[r] = load(sums.row(r) + column);
          highs[r] = load(sums.row(r) + column + lanes);
        }
        for (int64_t key = first; key < end; ++key) {
          Floats low, high;
          load_step<Element>(values.starts + key, column, low, high);
#pragma GCC unroll 4
          for (int r = 0; r < rows; ++r) {
            lows[r] = hn::MulAdd(low, splat(weights.row(r)[key]), lows[r]);
            highs[r] = hn::MulAdd(high, splat(weights.row(r)[key]), highs[r]);
          }
        }
#pragma GCC unroll 4
        for (int r = 0; r < rows; ++r) {
          store(sums.row(r) + column, lows[r]);
          store(sums.row(r) + column + lanes, highs[r]);
        }
      }
    }
  }
};

template <template <class, int> class Loop, int rows>
void for_type(const KeyRows& keys, Matrix from, Matrix to) {
  if (keys.type == DataType::BFLOAT16) return Loop<Bf16, rows>::run(keys, from, to);
  if (keys.type == DataType::HALF) return Loop<F16, rows>::run(keys, from, to);
  Loop<float, rows>::run(keys, from, to);
}

template <template <class, int> class Loop>
void for_rows(const KeyRows& keys, int64_t rows, Matrix from, Matrix to) {
  if (rows == 1) return for_type<Loop, 1>(keys, from, to);
  for_type<Loop, decoding_rows>(keys, from, to);
}

}  // namespace decoding

const DecodingKernels decoding_kernels = {decoding::for_rows<decoding::Score>,
                                          decoding::for_rows<decoding::AddValues>};

}  // namespace crosswarp::graph::cpu::attention::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
