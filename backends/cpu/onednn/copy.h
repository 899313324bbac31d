// Copies between layouts and types. Values that change type pass through floats.
#pragma once

#include <cstdint>

#include "cpu/onednn/primitive.h"
#include "cpu/processor.h"

namespace crosswarp::graph::cpu::onednn {

/// Its offset and strides count elements, and the strides may be zero or negative.
struct Matrix {
  DataType type;
  void* data;
  int64_t offset, row_stride, column_stride;

  Matrix from(int64_t row, int64_t column) const {
    return {type, data, offset + row * row_stride + column * column_stride, row_stride,
            column_stride};
  }
  Matrix transposed() const { return {type, data, offset, column_stride, row_stride}; }
  /// Only for elements of whole bytes.
  std::byte* address() const {
    return static_cast<std::byte*>(data) + offset * (size_in_bits(type) / 8);
  }
};

void copy_matrix(Isa isa, const Matrix& from, const Matrix& to, int64_t rows, int64_t columns);

/// A copy of an array, in parallel. The destination's elements take whole bytes.
class Copy {
 public:
  /// The two have the same dims.
  Copy(const Layout& from, const Layout& to, int threads);
  void run(const void* from, int64_t from_offset, void* to, int64_t to_offset = 0) const;

 private:
  struct Axis {
    int64_t size, from_stride, to_stride;
  };
  Isa isa_ = chosen_isa();
  DataType from_type_, to_type_;
  Axis rows_{}, columns_{};
  std::vector<Axis> outer_;
  int64_t rows_per_task_ = 0, tasks_ = 0;
  int workers_ = 1;
};

Layout layout_of(const Tensor& tensor);
int64_t packed_bytes(DataType type, int64_t elements);
/// Whether they place each element alike. The stride of an axis of size 1 does not matter.
bool has_strides(const Layout& layout, const Dims& strides);

constexpr int64_t blocks_of(int64_t count, int64_t block) { return (count + block - 1) / block; }
constexpr int64_t round_up(int64_t count, int64_t block) { return blocks_of(count, block) * block; }

}  // namespace crosswarp::graph::cpu::onednn
