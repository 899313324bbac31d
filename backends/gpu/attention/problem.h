// An attention node as device code sees it, and the small kernels that every form of it needs.
#pragma once

#include <numeric>
#include <string>

#include "gpu/source/source.h"

namespace crosswarp::graph::gpu::attention {

/// The device's type for rows that are not in use.
inline constexpr const char* no_rows = "attention::NoRows";

struct Shape {
  explicit Shape(const Node& node);

  int64_t batches, heads, queries, keys, qk_size, v_size;
  /// How many query heads share a head of K, and one of V.
  int64_t k_group, v_group;
  /// And how many share both.
  int64_t group() const { return std::gcd(k_group, v_group); }
};

/// The source of one node. `name` is the struct P of kernels/attention_problem.h.
struct Problem {
  /// `real` is FLOAT or DOUBLE. For a backward node it queues the kernel that prepares the rows.
  Problem(const Gpu& gpu, const Node& attention, DataType real);

  /// The Rows of a new array of floats, [B,H,S,D], whose heads each serve `group` query heads.
  std::string scratch_rows(const Dims& dims, int64_t group);
  /// Queues the kernel that sums `terms`, which has `dims`, down to the tensor.
  void sum_down(const std::string& terms, const Dims& dims, const Tensor& sums);
  /// Queues what follows the main kernels, and compiles.
  Outcome<std::unique_ptr<Kernel>> finish(std::string description);

  const Node& node;
  const Shape shape;
  Source source;
  std::string name;
};

}  // namespace crosswarp::graph::gpu::attention
