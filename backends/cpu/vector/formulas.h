// The pointwise modes and the reductions, over runs of floats.
#pragma once

#include <cmath>
#include <cstdint>

#include "cpu/processor.h"
#include "crosswarp/graph/enums.h"

namespace crosswarp::graph::cpu::vector {

/// A `PointwiseFunction`, in floats.
struct Formula {
  PointwiseMode mode = PointwiseMode::IDENTITY;
  float lower_clip = 0;
  float upper_clip = INFINITY;
  float slope = 0;
  float alpha = 1;
  float beta = 1;
};

/// How values join a total. Totals are doubles, so long sums lose nothing that a float would show.
enum class Fold : uint8_t { SUM, SQUARES, PRODUCT, MIN, MAX };

constexpr double identity_of(Fold fold) {
  if (fold == Fold::MIN || fold == Fold::MAX) return fold == Fold::MIN ? HUGE_VAL : -HUGE_VAL;
  return fold == Fold::PRODUCT ? 1 : 0;
}

/// Joins two totals. A NaN always wins.
inline double join(Fold fold, double a, double b) {
  if (fold == Fold::MIN) return a < b || std::isnan(a) ? a : b;
  if (fold == Fold::MAX) return a > b || std::isnan(a) ? a : b;
  return fold == Fold::PRODUCT ? a * b : a + b;
}

struct Formulas {
  /// These three work on whole vectors, so each run needs room up to a multiple of `max_lanes`. An
  /// operand that the mode does not use must be such a run too. `result` may be an operand.
  void (*apply)(const Formula& formula, const float* a, const float* b, const float* c,
                int64_t count, float* result);
  void (*multiply_add)(const float* a, const float* b, const float* c, int64_t count,
                       float* result);
  void (*scale)(const float* a, float factor, int64_t count, float* result);
  /// Joins packed rows of values to totals. `column_stride` is 0 or 1.
  void (*fold)(Fold fold, const float* values, int64_t rows, int64_t columns, double* totals,
               int64_t row_stride, int64_t column_stride);
};

CROSSWARP_PER_ISA(Formulas, formulas)

}  // namespace crosswarp::graph::cpu::vector
