#include "graph/reference/arrays.h"

#include <cassert>

namespace crosswarp::graph::reference {

Walk::Walk(const std::vector<Dims>& tables) {
  if (tables.empty()) return;
  columns_ = tables.back();
  for (size_t axis = 0; axis + 1 < tables.size(); ++axis) {
    Dims rows;
    rows.reserve(rows_.size() * tables[axis].size());
    for (const int64_t outer : rows_) {
      for (const int64_t inner : tables[axis]) rows.push_back(outer + inner);
    }
    rows_ = std::move(rows);
  }
}

Walk Walk::of_tensor(const Tensor& tensor, const Dims& dims) {
  return Walk(offset_tables(tensor, dims));
}

Walk Walk::of_array(const Dims& own, const Dims& dims) {
  Tensor array;
  array.dims = own;
  array.strides = row_major_strides(own);
  return of_tensor(array, dims);
}

std::vector<Dims> offset_tables(const Tensor& tensor, const Dims& dims) {
  const Dims own = logical_dims(tensor);
  std::vector<Dims> tables;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Dims& table = tables.emplace_back(dims[axis], 0);
    // As in numpy, the last axes are the ones that line up.
    if (axis + own.size() < dims.size()) continue;
    const size_t own_axis = axis + own.size() - dims.size();
    if (own[own_axis] == 1) continue;
    assert(dims[axis] <= own[own_axis]);
    for (int64_t at = 0; at < dims[axis]; ++at) table[at] = axis_offset(tensor, own_axis, at);
  }
  return tables;
}

const Tensor* Operands::find(std::string_view port) const {
  const Tensor* input = node.input(port);
  return input ? input : node.output(port);
}

Values Operands::read(std::string_view port, const Dims& dims) const {
  const Tensor* tensor = find(port);
  return tensor ? read(*tensor, Walk::of_tensor(*tensor, dims)) : Values(volume(dims));
}

Values Operands::read(const Tensor& tensor, Walk walk) const {
  Values values(walk.size());
  for (double& value : values) value = load_element(tensor.type, data[tensor.slot], walk.next());
  return values;
}

std::vector<Exact> Operands::read_exact(std::string_view port, const Dims& dims) const {
  std::vector<Exact> values(volume(dims));
  const Tensor* tensor = find(port);
  if (!tensor) return values;
  Walk walk = Walk::of_tensor(*tensor, dims);
  for (Exact& value : values) {
    if (tensor->type == DataType::INT64) {
      value = load_integer(tensor->type, data[tensor->slot], walk.next());
    } else {
      value = load_element(tensor->type, data[tensor->slot], walk.next());
    }
  }
  return values;
}

double Operands::scalar(std::string_view port, double otherwise) const {
  const Tensor* tensor = find(port);
  return tensor ? load_element(tensor->type, data[tensor->slot], 0) : otherwise;
}

uint64_t Operands::random_key() const {
  const auto bits = [&](std::string_view port, int64_t otherwise) {
    const Tensor* tensor = find(port);
    return static_cast<uint64_t>(tensor ? load_integer(tensor->type, data[tensor->slot], 0)
                                        : otherwise);
  };
  return graph::random_key(bits("Seed", node.integer("seed")), bits("Offset", 0));
}

void Operands::write(std::string_view port, const Values& values) const {
  if (const Tensor* tensor = node.output(port)) {
    write(*tensor, Walk::of_tensor(*tensor, logical_dims(*tensor)), values);
  }
}

void Operands::write(const Tensor& tensor, Walk walk, const Values& values) const {
  assert(walk.size() == values.size());
  for (const double value : values) {
    store_element(tensor.type, data[tensor.slot], walk.next(), value);
  }
}

void Operands::write_exact(std::string_view port, const std::vector<Exact>& values) const {
  const Tensor& tensor = *node.output(port);
  Walk walk = Walk::of_tensor(tensor, logical_dims(tensor));
  for (const Exact value : values) {
    if (tensor.type == DataType::INT64 && std::abs(value) <= std::numeric_limits<int64_t>::max()) {
      store_integer(tensor.type, data[tensor.slot], walk.next(), std::llrint(value));
    } else {
      store_element(tensor.type, data[tensor.slot], walk.next(), static_cast<double>(value));
    }
  }
}

Failure Operands::bad_value(std::string_view port, double value, int64_t position,
                            const std::string& rule) const {
  const bool is_whole = std::abs(value) < 0x1p63 && value == std::trunc(value);
  const std::string text =
      is_whole ? std::to_string(static_cast<int64_t>(value)) : std::to_string(value);
  return {ErrorCode::INVALID_VARIANT_PACK, "node '" + node.name + "': tensor '" + find(port)->name +
                                               "' holds " + text + " at position " +
                                               std::to_string(position) + "; " + rule};
}

Values sum_to(const Dims& reduced, const Values& values, const Dims& dims) {
  Values sums(volume(reduced));
  Walk walk = Walk::of_array(reduced, dims);
  for (const double value : values) sums[walk.next()] += value;
  return sums;
}

double dot(const double* a, const double* b, int64_t count) {
  // Four sums, as the compiler may not reorder one to fill its vectors.
  double sums[4] = {};
  int64_t at = 0;
  for (; at + 4 <= count; at += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += a[at + lane] * b[at + lane];
  }
  for (; at < count; ++at) sums[0] += a[at] * b[at];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void add_scaled(double* sum, double factor, const double* values, int64_t count) {
  for (int64_t at = 0; at < count; ++at) sum[at] += factor * values[at];
}

}  // namespace crosswarp::graph::reference
