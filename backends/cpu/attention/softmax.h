// The work on scores that lies between the tile products.
#pragma once

#include <cstdint>

#include "cpu/attention/tiles.h"

namespace crosswarp::graph::cpu::attention {

/// What a query has gathered from the keys so far. Its weights are exp(scale * (score - peak)).
/// The peak is a score that it has seen, and is raised only when a weight would grow large, so most
/// tiles need no search for their maximum.
struct RunningSoftmax {
  float* peaks;
  Matrix sums;  ///< Of the weights; `max_lanes` parts for each query.
  Matrix outputs;
  int64_t output_columns;

  RunningSoftmax at(int64_t row) const {
    return {peaks + row, sums.at(row, 0), outputs.at(row, 0), output_columns};
  }
};

/// Where a strip of the backward pass leaves P and dS, as operands.
struct GradientOperands {
  Matrix ds_rows;
  Panels ds_panels;
  Panels p_panels;
};

/// Their results are in one kind of word. `columns` is whole granules.
struct StripKernels {
  /// Turns scores into weights, and adds them to the running state. The scale is positive.
  void (*weigh)(Matrix scores, int64_t rows, int64_t columns, float scale, RunningSoftmax running,
                Matrix weights);
  /// Makes a left operand of floats.
  void (*narrow)(Matrix from, int64_t rows, int64_t columns, Matrix to);
  /// For a whole strip, P = exp(scale * scores - stats) and dS = P * (dp - deltas).
  void (*differentiate)(Matrix scores, Matrix dp, int64_t columns, float scale, const float* stats,
                        const float* deltas, const GradientOperands& to);
  /// The same, given P and dS.
  void (*lay_out)(Matrix p, Matrix ds, int64_t columns, const GradientOperands& to);
};

CROSSWARP_PER_ISA(StripKernels, float_strips)

#if defined(__x86_64__)
namespace avx512 {
extern const StripKernels pair_strips;
}
#endif

/// Each works in place on `count` floats, a multiple of `max_lanes`.
struct RowKernels {
  /// Sets all but [first, end) to `value`.
  void (*fill_outside)(float* x, int64_t count, int64_t first, int64_t end, float value);
  void (*scale_and_shift)(float* x, int64_t count, float scale, float shift);
  void (*add)(float* x, int64_t count, const float* y);
  void (*multiply)(float* x, int64_t count, const float* y);
  /// x[n] += slope * (start + n)
  void (*add_ramp)(float* x, int64_t count, float slope, float start);
  /// x = exp(x - shift)
  void (*exponentiate)(float* x, int64_t count, float shift);
  /// x[n] is 1 if dropout keeps element `index + n`, else 0.
  void (*draw)(float* x, int64_t count, uint64_t key, uint64_t index, float probability);
  float (*sum)(const float* x, int64_t count);
  float (*dot)(const float* x, int64_t count, const float* y);
  float (*largest)(const float* x, int64_t count);
  float (*largest_magnitude)(const float* x, int64_t count);
};

CROSSWARP_PER_ISA(RowKernels, row_kernels)

}  // namespace crosswarp::graph::cpu::attention
