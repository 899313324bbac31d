// The shapes of graph that run as one tiled product.
#pragma once

#include "cpu/onednn/products.h"

namespace crosswarp::graph::cpu::onednn {

/// Columns of a B, and the tensor that is A times them.
struct Source {
  const Tensor* b;
  int64_t first_column;
  const Tensor* product;
};

/// One product, or two that pointwise nodes join, as in a gated unit. Those may come from two
/// MATMULs with the same A, or from two SLICEs of one.
struct MatmulPattern {
  const Node* matmul;
  std::vector<Source> sources;
  /// A SWIGLU of the one product, or of that times the scalar.
  const Node* swiglu = nullptr;
  const Tensor* swiglu_scale = nullptr;

  std::vector<const Tensor*> products() const;
};

Factors factors_of_matmul(const Node& matmul);
bool has_overrides(const Node& matmul);

/// The largest pattern that starts at `matmul`, with the pointwise nodes that follow it.
Nodes grow_matmul(const Partition& partition, const Node& matmul);
/// Of nodes that `grow_matmul` gave, in the program's order.
MatmulPattern pattern_of(const Program& program, const Nodes& nodes);

}  // namespace crosswarp::graph::cpu::onednn
