#include "cpu/onednn/copy.h"

#include <algorithm>
#include <cstring>

#include "cpu/onednn/kernels.h"
#include "cpu/runs.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace {

void copy_rows(Isa isa, const Matrix& from, const Matrix& to, int64_t rows, int64_t columns) {
  const int64_t element_bytes = size_in_bits(to.type) / 8;
  if (from.type == to.type && from.column_stride == 1 && to.column_stride == 1) {
    const std::byte* source = from.address();
    std::byte* destination = to.address();
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(destination + row * to.row_stride * element_bytes,
                  source + row * from.row_stride * element_bytes, columns * element_bytes);
    }
    return;
  }
  const Runs& runs = runs_for(isa);
  constexpr int64_t piece = 1024;
  alignas(64) float values[piece];
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; column += piece) {
      const int64_t count = std::min(piece, columns - column);
      runs.read(from.type, from.data, from.from(row, column).offset, from.column_stride, count,
                values);
      runs.write(to.type, to.data, to.from(row, column).offset, to.column_stride, count, values);
    }
  }
}

/// Reads along the rows of `from`, and writes along the columns of `to`.
void copy_turning(Isa isa, const Matrix& from, const Matrix& to, int64_t rows, int64_t columns) {
  const Runs& runs = runs_for(isa);
  const bool reads_floats = from.type == DataType::FLOAT && from.column_stride == 1;
  const bool writes_floats = to.type == DataType::FLOAT && to.row_stride == 1;
  constexpr int64_t side = 64;
  alignas(64) float read[side * side], turned[side * side];
  for (int64_t row = 0; row < rows; row += side) {
    const int64_t height = std::min(side, rows - row);
    for (int64_t column = 0; column < columns; column += side) {
      const int64_t width = std::min(side, columns - column);
      const Matrix source = from.from(row, column), destination = to.from(row, column);
      for (int64_t r = 0; !reads_floats && r < height; ++r) {
        runs.read(from.type, from.data, source.from(r, 0).offset, from.column_stride, width,
                  read + r * side);
      }
      kernels_for(isa).transpose(reads_floats ? static_cast<void*>(source.address()) : read,
                                 4 * (reads_floats ? from.row_stride : side), height, width,
                                 writes_floats ? static_cast<void*>(destination.address()) : turned,
                                 4 * (writes_floats ? to.column_stride : side));
      for (int64_t c = 0; !writes_floats && c < width; ++c) {
        runs.write(to.type, to.data, destination.from(0, c).offset, to.row_stride, height,
                   turned + c * side);
      }
    }
  }
}

bool runs_along_rows(const Matrix& matrix, int64_t rows, int64_t columns) {
  return rows == 1 ||
         (columns > 1 && std::abs(matrix.column_stride) <= std::abs(matrix.row_stride));
}

}  // namespace

void copy_matrix(Isa isa, const Matrix& from, const Matrix& to, int64_t rows, int64_t columns) {
  const bool reads_rows = runs_along_rows(from, rows, columns);
  const auto copy = reads_rows == runs_along_rows(to, rows, columns) ? copy_rows : copy_turning;
  if (reads_rows) return copy(isa, from, to, rows, columns);
  copy(isa, from.transposed(), to.transposed(), columns, rows);
}

Copy::Copy(const Layout& from, const Layout& to, int threads)
    : from_type_(from.type), to_type_(to.type) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < from.dims.size(); ++i) {
    if (from.dims[i] > 1) axes.push_back({from.dims[i], from.strides[i], to.strides[i]});
  }
  const auto take_fastest = [](std::vector<Axis>& list, int64_t Axis::* stride) {
    if (list.empty()) return Axis{1, 1, 1};
    const auto found =
        std::ranges::min_element(list, {}, [&](const Axis& a) { return std::abs(a.*stride); });
    const Axis axis = *found;
    list.erase(found);
    return axis;
  };
  while (!axes.empty()) {
    const Axis axis = take_fastest(axes, &Axis::to_stride);
    Axis* last = outer_.empty() ? nullptr : &outer_.back();
    if (last && axis.from_stride == last->size * last->from_stride &&
        axis.to_stride == last->size * last->to_stride) {
      last->size *= axis.size;
    } else {
      outer_.push_back(axis);
    }
  }
  columns_ = take_fastest(outer_, &Axis::to_stride);
  rows_ = take_fastest(outer_, &Axis::from_stride);
  // Tasks share out the longer of the two.
  if (columns_.size > 64 * rows_.size) std::swap(rows_, columns_);
  rows_per_task_ = round_up(blocks_of(8192, columns_.size), 16);
  tasks_ = blocks_of(rows_.size, rows_per_task_);
  for (const Axis& axis : outer_) tasks_ *= axis.size;
  workers_ = std::min(threads, workers_for(tasks_, 0.3 * static_cast<double>(volume(from.dims))));
}

void Copy::run(const void* from, int64_t from_offset, void* to, int64_t to_offset) const {
  const int64_t pieces = blocks_of(rows_.size, rows_per_task_);
  parallel_for(workers_, tasks_, [&](int64_t begin, int64_t end, int) {
    for (int64_t task = begin; task < end; ++task) {
      Matrix source{from_type_, const_cast<void*>(from), from_offset, rows_.from_stride,
                    columns_.from_stride};
      Matrix destination{to_type_, to, to_offset, rows_.to_stride, columns_.to_stride};
      int64_t rest = task / pieces;
      for (const Axis& axis : outer_) {
        source.offset += rest % axis.size * axis.from_stride;
        destination.offset += rest % axis.size * axis.to_stride;
        rest /= axis.size;
      }
      const int64_t row = task % pieces * rows_per_task_;
      copy_matrix(isa_, source.from(row, 0), destination.from(row, 0),
                  std::min(rows_per_task_, rows_.size - row), columns_.size);
    }
  });
}

Layout layout_of(const Tensor& tensor) { return {tensor.type, tensor.dims, tensor.strides}; }

int64_t packed_bytes(DataType type, int64_t elements) {
  return round_up(elements * size_in_bits(type) / 8, 64);
}

bool has_strides(const Layout& layout, const Dims& strides) {
  for (size_t i = 0; i < strides.size(); ++i) {
    if (layout.dims[i] > 1 && layout.strides[i] != strides[i]) return false;
  }
  return true;
}

}  // namespace crosswarp::graph::cpu::onednn
