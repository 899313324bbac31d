// The vector code around oneDNN's products.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/processor.h"

namespace crosswarp::graph::cpu::onednn {

/// Winograd's F(4x4, 3x3) makes a 4 by 4 patch of output from a 6 by 6 patch of input.
inline constexpr int patch_outputs = 4;
inline constexpr int patch_inputs = 6;
inline constexpr int patch_points = patch_inputs * patch_inputs;

struct Kernels {
  /// Of 32-bit words: to[c][r] = from[r][c]. The strides are in bytes.
  void (*transpose)(const void* from, int64_t from_stride, int64_t rows, int64_t columns, void* to,
                    int64_t to_stride);
  /// Joins each two rows of 16-bit elements into one of words. An odd last row is joined with
  /// zeros. The strides are in bytes.
  void (*pair_rows)(const void* from, int64_t from_stride, int64_t rows, int64_t columns, void* to,
                    int64_t to_stride);
  /// c += a * b, all packed and row-major, for the smallest products. `n` is a multiple of 32.
  void (*multiply_add)(const float* a, const float* b, float* c, int64_t m, int64_t n, int64_t k);
  /// to = scale * values * swish(scale * gates)
  void (*swiglu)(const float* values, const float* gates, int64_t count, float scale, float* to);

  // Winograd's transforms. Channels are fastest, and their count is a multiple of `max_lanes`. The
  // 36 points of a patch lie `point_stride` floats apart.
  void (*transform_filter)(const float* taps, int64_t tap_stride, int64_t count, float* points,
                           int64_t point_stride);
  void (*transform_input)(const float* const* pixels, int64_t count, float* points,
                          int64_t point_stride);
  void (*transform_output)(const float* points, int64_t point_stride, int64_t count,
                           float* const* pixels);
};

CROSSWARP_PER_ISA(Kernels, kernels)

}  // namespace crosswarp::graph::cpu::onednn
