// Products for a few queries, too few to repay packing: they read K and V where those lie.
#pragma once

#include <cstdint>

#include "cpu/attention/tiles.h"
#include "crosswarp/graph/enums.h"

namespace crosswarp::graph::cpu::attention {

inline constexpr int decoding_rows = 4;

/// How many rows ahead a loop asks for the memory of a tensor.
inline constexpr int64_t prefetch_rows = 16;

struct KeyRows {
  DataType type;  ///< FLOAT, BFLOAT16 or HALF.
  /// The address of each row, then of `prefetch_rows` more that are only prefetched.
  const void* const* starts;
  int64_t count;
  int64_t width;  ///< Whole granules, without gaps.
};

/// If `rows` is more than 1, they work on `decoding_rows`.
struct DecodingKernels {
  /// scores = queries * keys'
  void (*score)(const KeyRows& keys, int64_t rows, Matrix queries, Matrix scores);
  /// sums += weights * values
  void (*add_values)(const KeyRows& values, int64_t rows, Matrix weights, Matrix sums);
};

CROSSWARP_PER_ISA(DecodingKernels, decoding_kernels)

}  // namespace crosswarp::graph::cpu::attention
