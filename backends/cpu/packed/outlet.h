// Takes a product's sums to its results. The commonest followers, which are up to two additions and
// then a ReLU, take one pass of their own; any others run as a chain.
#pragma once

#include "cpu/onednn/results.h"
#include "cpu/packed/kernels.h"

namespace crosswarp::graph::cpu::packed {

using onednn::Nodes;

/// The stride from each row to the next, if `operand`, broadcast to `dims`, is packed rows of
/// floats at even steps. The axes other than `column_axis` make up the row.
std::optional<int64_t> row_stride_of(const Tensor& operand, const Dims& dims, size_t column_axis);

class Outlet {
 public:
  /// A part of the product.
  struct Area {
    int64_t row, rows, column, columns;
  };

  /// `nodes` is the product and its followers.
  Outlet(const Program& program, const Nodes& nodes, size_t column_axis);

  /// Asks for the memory that `store` will read and write.
  void fetch(const Call& call, const Area& area) const;
  void store(const Call& call, const Area& area, const onednn::Block& sums) const;
  const std::string& describe() const { return followers_; }

 private:
  struct Operand {
    const Tensor* tensor;
    int64_t row_stride;

    Finish::Rows rows_at(const Call& call, const Area& area) const {
      return {static_cast<float*>(call[*tensor]) + area.row * row_stride + area.column, row_stride};
    }
  };

  bool match(const Program& program, const Nodes& nodes, size_t column_axis);

  std::vector<Operand> addends_;
  Operand result_{};  ///< Empty unless the last result is stored, as rows of floats.
  Finish finish_;
  std::optional<onednn::Results> chain_;
  std::string followers_;
  const Kernels& kernels_ = kernels_for(chosen_isa());
};

}  // namespace crosswarp::graph::cpu::packed
