// The index space of a step: its axes in the order of memory, with those merged that continue each
// other in every operand. A merged axis keeps its number, and the one that it took in has dim 1.
#pragma once

#include <string>
#include <vector>

#include "gpu/source/chain_body.h"

namespace crosswarp::graph::gpu::elementwise {

/// A tensor as a nest sees it.
struct Operand {
  const Tensor* tensor;  ///< Null for a layout that only limits merging.
  Dims strides;          ///< One for each axis of the nest: 0 where it is broadcast.
  int64_t start = 0;
  bool is_written = false;
  /// Whether strides say all. If not, they are those of its first steps, and nothing is merged.
  bool is_plain = true;

  /// The axis along which it advances least, of those with more than one index.
  size_t fastest_axis(const Dims& dims) const;
};

using Operands = std::vector<Operand>;

Operand operand_of(const Tensor& tensor, size_t rank);
/// Appends what a chain stores, then what it loads, then the limits that its nodes set.
void add_operands(const Chain& chain, size_t rank, Operands& operands);

struct Stage {
  size_t axis;
  int64_t count;
  int64_t scale = 1;
};

/// A Walk of kernels/walk.h, fastest stage first.
struct Walk {
  std::vector<Stage> stages;

  int64_t count() const;
  std::string type() const;
};

struct Nest {
  /// The axes are ordered by `leader`'s strides.
  Nest(Dims dims, const Dims& leader, const Operands& operands);

  size_t fastest() const { return order[0]; }
  /// Every index, in runs of `width` along the fastest axis.
  Walk runs(int64_t width) const;
  std::string accessor(Source& source, const Operand& operand) const;

  Dims dims;
  std::vector<size_t> order;  ///< Fastest first, without dims of 1, but never empty.
};

/// How many neighbours fill an access of the narrowest operand that is contiguous along `axis`.
int64_t best_width(const Operands& operands, size_t axis);
/// The largest power of two, up to `width`, that divides `length`.
constexpr int64_t dividing(int64_t length, int64_t width) {
  return (length | width) & -(length | width);
}

}  // namespace crosswarp::graph::gpu::elementwise
