// Reading and choosing the scales of blocks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/fused/kernels.h"
#include "cpu/runs.h"
#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::cpu::fused_api {

/// The most elements that these classes take at once.
inline constexpr int64_t longest_run = 1024;

/// Scale i lies at element `first + offsets[i]`.
struct ScaleRun {
  void* data;
  int64_t first;
  const int64_t* offsets;
};

/// Where each block's scale lies, in any layout.
class ScaleTable {
 public:
  /// `block` has a size for each of `dims`. The scales' own dims may be padded.
  ScaleTable(const Tensor& scales, const Dims& dims, Dims block);

  int64_t block(size_t axis) const { return block_[axis]; }
  /// Of the blocks along `axis`, from the one that holds the element at `index`.
  ScaleRun run(const Call& call, const int64_t* index, size_t axis) const;

 private:
  const Tensor& scales_;
  Dims block_;
  std::vector<Dims> offsets_;
};

/// The value of each code of an 8-bit type.
using CodeValues = std::array<float, 256>;

/// Reads the elements of a tensor, times their scales.
class Dequantizer {
 public:
  Dequantizer(Isa isa, const Tensor& values, const Tensor& scales, Dims block);

  /// `index` starts a block of `axis`, and the run has at most `longest_run` blocks.
  void read(const Call& call, const int64_t* index, size_t axis, int64_t count, float* to) const;

 private:
  const Runs& runs_;
  const Kernels& kernels_;
  const Tensor& values_;
  DataType scale_type_;
  ScaleTable table_;
  CodeValues code_values_;
};

/// Stores the scale of each block, and leaves its values ready to be rounded to their type.
class Quantizer {
 public:
  /// Those of BLOCK_SCALE_QUANTIZE and of `fused::block_scale`. Only the second has a `norm_const`.
  enum class Rule : uint8_t { ROUND_UP, FUSED };

  static Outcome<> check_scale_type(DataType type);
  Quantizer(Isa isa, Rule rule, DataType value_type, DataType scale_type);

  void along(float* x, int64_t count, int64_t block, float norm_const, ScaleRun scales) const;
  /// Each column of these rows is a block.
  void across(float* x, int64_t rows, int64_t stride, int64_t count, float norm_const,
              ScaleRun scales) const;

 private:
  /// Replaces each block's largest magnitude with what `apply` needs.
  void choose(float* maxima, int64_t count, float norm_const, ScaleRun scales) const;
  void apply(float* x, int64_t count, int64_t block, const float* chosen) const;

  const Runs& runs_;
  const Kernels& kernels_;
  Rule rule_;
  DataType scale_type_;
  bool rounds_up_;
  double limit_;
  double largest_scale_;
  CodeValues code_values_;
};

}  // namespace crosswarp::graph::cpu::fused_api
