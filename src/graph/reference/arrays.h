// The reference's view of tensors: operands are unpacked to row-major arrays of doubles, and
// results are rounded once, as they are stored.
#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::reference {

using Values = std::vector<double>;

/// For the operations that must not round INT64.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

/// Visits an index space in row-major order, and gives an offset for each index: the sum of one
/// entry from each axis's table. After the last index it starts again.
class Walk {
 public:
  explicit Walk(const std::vector<Dims>& tables);

  /// Offsets in the tensor's memory, as the tensor is broadcast to `dims`.
  static Walk of_tensor(const Tensor& tensor, const Dims& dims);
  /// Positions in a row-major array of `own` dims, as that is broadcast to `dims`.
  static Walk of_array(const Dims& own, const Dims& dims);

  size_t size() const { return rows_.size() * columns_.size(); }

  int64_t next() {
    const int64_t offset = rows_[row_] + columns_[column_];
    if (++column_ == columns_.size()) {
      column_ = 0;
      if (++row_ == rows_.size()) row_ = 0;
    }
    return offset;
  }

 private:
  Dims rows_{0};
  Dims columns_{0};
  size_t row_ = 0;
  size_t column_ = 0;
};

/// The tables that walk the tensor's memory, as it is broadcast to `dims`.
std::vector<Dims> offset_tables(const Tensor& tensor, const Dims& dims);

/// A node with the addresses of its tensors. It names them by port, input or output.
struct Operands {
  const Node& node;
  std::span<void* const> data;

  /// Null if the port is not in use.
  const Tensor* find(std::string_view port) const;
  const Tensor& operator[](std::string_view port) const { return *find(port); }
  Dims dims(std::string_view port) const { return logical_dims(*find(port)); }

  Values read(std::string_view port) const { return read(port, dims(port)); }
  /// Broadcast to `dims`. A port that is not in use reads as zeros.
  Values read(std::string_view port, const Dims& dims) const;
  Values read(const Tensor& tensor, Walk walk) const;
  std::vector<Exact> read_exact(std::string_view port, const Dims& dims) const;
  double scalar(std::string_view port, double otherwise) const;
  /// A key for `random_uniform`, from Seed and Offset.
  uint64_t random_key() const;

  /// Does nothing if the port is not in use.
  void write(std::string_view port, const Values& values) const;
  void write(const Tensor& tensor, Walk walk, const Values& values) const;
  void write_exact(std::string_view port, const std::vector<Exact>& values) const;

  /// For an index, length or count that is read at run time. `rule` says what to give instead.
  Failure bad_value(std::string_view port, double value, int64_t position,
                    const std::string& rule) const;
};

/// Sums an array of `dims` down to dims that broadcast to them.
Values sum_to(const Dims& reduced, const Values& values, const Dims& dims);

double dot(const double* a, const double* b, int64_t count);
/// sum += factor * values
void add_scaled(double* sum, double factor, const double* values, int64_t count);

/// NaN if either is.
template <class T>
T larger(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
}

}  // namespace crosswarp::graph::reference
