// A norm seen as a list of rows, each of which is one group of its statistics.
#pragma once

#include <vector>

#include "cpu/vector/fusion.h"
#include "cpu/vector/nest.h"

namespace crosswarp::graph::cpu::vector {

/// A tensor, with its place among the offsets of a row. It is false if there is none.
struct RowOperand {
  const Tensor* tensor = nullptr;
  size_t at = 0;
  int64_t stride = 0;  ///< Along the row.
  int64_t size_bytes = 0;

  explicit operator bool() const { return tensor != nullptr; }
  std::byte* row(const Call& call, const int64_t* offsets) const {
    return tensor ? static_cast<std::byte*>(call[*tensor]) + offsets[at] * size_bytes : nullptr;
  }
};

/// A chain that runs on one row at a time.
struct RowChain {
  /// `buffers` has the rows that are supplied, by number.
  void run(Runner& runner, const int64_t* offsets, int64_t length, float* const* buffers) const;

  Chain chain;
  size_t at = 0;  ///< Of its first access.
  Dims strides;   ///< Along the row.
};

struct RowPlan {
  RowPlan(const Program& program, const Nodes& nodes);

  const Node& node;
  std::vector<size_t> axes;  ///< Those of a row, fastest first.
  int64_t length = 1;
  std::vector<Access> accesses;
  bool is_flat = true;  ///< Whether each access has one stride along the row.

  /// The input is `x`, plus `residual` if there is one; or else what `before` leaves in buffer 0.
  RowOperand x, residual, sum;
  bool rounds_sum = false;
  RowChain before;
  /// Y or DX goes straight to `result`; or else `after` takes it from buffer 1.
  RowOperand result;
  RowChain after;
  RowOperand dy, scale, bias, mean, inv_variance, dscale, dbias;

 private:
  int64_t add(const Access& access);
  RowOperand add(const Tensor* tensor);
  RowChain add(Chain chain);
  bool is_packed(const Tensor& tensor) const;
  void plan_input(const Program& program, const Nodes& nodes);
  bool plan_residual(const Program& program, const Nodes& nodes, const Node& producer);
};

}  // namespace crosswarp::graph::cpu::vector
