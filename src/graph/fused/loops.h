// The reference loops of the fused operations: plain, in double precision, for any layout and type.
#pragma once

#include <array>
#include <cstdint>

#include "crosswarp/graph/elements.h"
#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::fused {

Outcome<> run_swiglu(const Node& node, void* const* data);
Outcome<> run_quantize(const Node& node, void* const* data);
Outcome<> run_grouped_gemm(const Node& node, void* const* data);
/// NSA_SELECTION and NSA_COMPRESSION.
Outcome<> run_sparse_attention(const Node& node, void* const* data);
Outcome<> run_top_k(const Node& node, void* const* data);

/// The elements along a tensor's last axis. Those of an absent tensor may be set, to no effect.
class Row {
 public:
  /// `index` has the other axes; spare entries are 0.
  Row(const Tensor* tensor, void* const* data, std::array<int64_t, 4> index)
      : Row(tensor, data, tensor ? element_offset(*tensor, index.data()) : 0) {}

  /// Counts the rows in row-major order.
  static Row numbered(const Tensor& tensor, void* const* data, int64_t number) {
    int64_t first = 0;
    for (size_t axis = tensor.dims.size() - 1; axis-- > 0; number /= tensor.dims[axis]) {
      first += axis_offset(tensor, axis, number % tensor.dims[axis]);
    }
    return {&tensor, data, first};
  }

  double operator[](int64_t i) const { return load_element(tensor_->type, data_, offset(i)); }
  void set(int64_t i, double value) const {
    if (tensor_) store_element(tensor_->type, data_, offset(i), value);
  }

 private:
  Row(const Tensor* tensor, void* const* data, int64_t first)
      : tensor_(tensor), data_(tensor ? data[tensor->slot] : nullptr), first_(first) {}

  int64_t offset(int64_t i) const {
    return first_ + axis_offset(*tensor_, tensor_->dims.size() - 1, i);
  }

  const Tensor* tensor_;
  void* data_;
  int64_t first_;
};

}  // namespace crosswarp::graph::fused
