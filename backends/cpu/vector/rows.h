// The passes of a norm over one packed row. A `float*` is a buffer with room for whole vectors; a
// `void*` is a tensor's own memory.
#pragma once

#include <cstdint>

#include "cpu/processor.h"

namespace crosswarp::graph::cpu::vector {

struct RowSums {
  double first;
  double second;
};

struct RowSource {
  const void* x;
  const void* residual;  ///< Null, or added to x.
  void* sum;             ///< Null, or receives that sum.
  bool rounds_sum;       ///< To the type of x.
};

struct RowResult {
  void* data;
  /// The next rows of the inputs, to fetch while this one is written. Any address will do.
  const void* upcoming[2];
};

/// The normalized x is (x - center) * factor + remainder.
struct RowScaling {
  float center;
  float factor;
  float remainder;
};

struct RowGradients {
  float* unit;  ///< The normalized x.
  float* g;     ///< dy * scale
  float* dscale;
  float* dbias;
};

/// For one type. With `streams`, aligned rows are written past the caches.
struct RowPasses {
  /// Fills `row`, and returns the sums of its values and of their squares.
  RowSums (*gather)(const RowSource& source, int64_t count, bool streams, float* row);
  void (*normalize)(const float* row, int64_t count, RowScaling scaling, const float* scale,
                    const float* bias, bool streams, const RowResult& y);

  /// Fills `unit` and `g`, adds to `dscale` and `dbias`, and returns the sums of g and of g * unit.
  RowSums (*gather_gradient)(const void* x, const void* dy, int64_t count, RowScaling scaling,
                             const float* scale, const RowGradients& rows);
  void (*finish_gradient)(const RowGradients& rows, int64_t count, RowSums averages, float factor,
                          bool streams, const RowResult& dx);
};

struct Rows {
  RowPasses f32, f16, bf16;
  RowPasses native_bf16;  ///< From Isa::AVX512_BF16 up.
  /// The sums of x - origin and of its square, worked in double.
  RowSums (*sums_about)(const float* row, int64_t count, double origin);
};

CROSSWARP_PER_ISA(Rows, rows)

}  // namespace crosswarp::graph::cpu::vector
