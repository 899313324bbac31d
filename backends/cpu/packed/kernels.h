// The vector code of products with packed weights.
//
// An operand is made of 32-bit words, held as floats. A word is one float, or a pair of bfloat16s
// that are neighbours along the depth. Weights lie in strips: so many columns, word after word.
#pragma once

#include <cstdint>

#include "cpu/processor.h"

namespace crosswarp::graph::cpu::packed {

/// The rows whose sums the registers hold.
inline constexpr int64_t group_rows = 6;

/// Up to `group_rows` rows, times one strip.
struct Group {
  const float* rows;
  int64_t row_stride;
  const float* strip;
  int64_t words;
  float* sums;
  int64_t sum_stride;
  bool adds;
  /// Weights to fetch meanwhile, so many bytes for each word. They may lie outside any buffer.
  const float* ahead;
  int64_t ahead_step;
};

/// Which elements of packed, channels-last images make up each row of a product. A matrix is an
/// image of one line, with a window of one pixel.
struct Windows {
  struct Axis {
    int64_t inputs = 1, outputs = 1, taps = 1, stride = 1, dilation = 1, padding = 0;
  };
  Axis down, across;
  int64_t channels = 1;
  int64_t pixel_stride = 1;

  int64_t depth() const { return down.taps * across.taps * channels; }
};

struct Multiplier {
  int64_t strip_columns;
  /// By the number of rows, less one.
  void (*multiply[group_rows])(const Group& group);
  /// Makes `count` rows of `words` each, from row `first` on. Zeros follow the depth.
  void (*gather)(const Windows& windows, const float* images, int64_t first, int64_t count,
                 int64_t words, float* rows, int64_t row_stride);
};

/// result = clip(sums + addends[0] + addends[1]), of which any part may be absent.
struct Finish {
  struct Rows {
    float* data = nullptr;
    int64_t stride = 0;
  };
  Rows sums, addends[2], result;
  bool clips = false;
  float low = 0, high = 0;
};

struct Kernels {
  Multiplier floats;
  /// Only from Isa::AVX512_BF16 up.
  Multiplier pairs;
  void (*finish)(const Finish& finish, int64_t rows, int64_t columns);
};

CROSSWARP_PER_ISA(Kernels, kernels)

}  // namespace crosswarp::graph::cpu::packed
