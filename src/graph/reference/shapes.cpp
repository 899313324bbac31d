// Reshape, slice and concatenate: copies, which convert only if the types differ.
#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace shapes {
namespace {

void copy(const Operands& operands, const Tensor& from, Walk sources, Walk destinations) {
  const Tensor& to = operands["Y"];
  const void* source = operands.data[from.slot];
  void* destination = operands.data[to.slot];
  const bool has_integers = !is_floating(from.type);
  for (size_t left = destinations.size(); left > 0; --left) {
    const int64_t in = sources.next();
    const int64_t out = destinations.next();
    if (has_integers) {
      store_integer(to.type, destination, out, load_integer(from.type, source, in));
    } else {
      store_element(to.type, destination, out, load_element(from.type, source, in));
    }
  }
}

/// The part of a tensor that has `dims` and begins at `starts`.
Walk box(const Tensor& tensor, const Dims& starts, const Dims& dims) {
  std::vector<Dims> tables(dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    for (int64_t at = 0; at < dims[axis]; ++at) {
      tables[axis].push_back(axis_offset(tensor, axis, starts[axis] + at));
    }
  }
  return Walk(tables);
}

}  // namespace
}  // namespace shapes

void run_reshape(const Operands& operands) {
  // Y's layout is laid over X's memory, so each element keeps its offset.
  const Walk walk = Walk::of_tensor(operands["Y"], operands.dims("Y"));
  shapes::copy(operands, operands["X"], walk, walk);
}

void run_slice(const Operands& operands) {
  const Tensor& x = operands["X"];
  const Dims dims = operands.dims("Y");
  const Dims& starts = operands.node.list("starts");
  shapes::copy(operands, x, shapes::box(x, starts, dims), Walk::of_tensor(operands["Y"], dims));
}

void run_concatenate(const Operands& operands) {
  const int64_t axis = operands.node.integer("axis");
  Dims starts(operands["Y"].dims.size());
  for (size_t part = 0; part < operands.node.inputs.size(); ++part) {
    const Tensor& x = operands["IN_" + std::to_string(part)];
    const Dims dims = logical_dims(x);
    shapes::copy(operands, x, Walk::of_tensor(x, dims), shapes::box(operands["Y"], starts, dims));
    starts[axis] += dims[axis];
  }
}

}  // namespace crosswarp::graph::reference
