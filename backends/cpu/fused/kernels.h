// The vector loops of the fused operations. They work on floats.
#pragma once

#include <cstdint>

#include "cpu/processor.h"

namespace crosswarp::graph::cpu::fused_api {

/// What a query has gathered from the keys so far. Scores are in powers of two.
struct Gathered {
  float total[max_lanes];  ///< Of the weights, in parts.
  float peak;              ///< The score whose weight is 1.
  float correction;        ///< What the last change of the peak multiplied the weights by.
};

/// A last block may be short. The maxima are of magnitudes, and keep a NaN.
struct Kernels {
  /// y = factor * value * swish(gate) for `count` results, where x alternates blocks of the two.
  void (*swiglu)(const float* x, int64_t count, int64_t block, float factor, float* y);
  void (*multiply_blocks)(float* x, int64_t count, int64_t block, const float* factors);
  void (*divide_blocks)(float* x, int64_t count, int64_t block, const float* divisors);
  void (*block_maxima)(const float* x, int64_t count, int64_t block, float* maxima);
  void (*raise_maxima)(const float* x, int64_t count, float* maxima);

  // These take whole vectors: `count` is a multiple of `max_lanes`.

  /// Turns the scores [first, end) into weights, and the others into zeros.
  void (*weigh)(float* scores, int64_t count, int64_t first, int64_t end, float scale,
                Gathered& gathered);
  /// sums = sums * correction + x
  void (*correct_and_add)(float* sums, int64_t count, float correction, const float* x);
  /// sums += 2^(scale * scores + shift)
  void (*add_powers)(float* sums, int64_t count, const float* scores, float scale, float shift);
};

CROSSWARP_PER_ISA(Kernels, kernels)

}  // namespace crosswarp::graph::cpu::fused_api
