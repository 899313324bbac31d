// The rules of views, concatenation, random numbers and block scales.
#include <algorithm>

#include "crosswarp/graph/elements.h"
#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {
namespace {

/// The F8_128x4 layout is padded, and its users state the padded dims.
void expect_scale_dims(const Node& node, const Dims& blocks) {
  const Tensor& scale = *tensor_at(node, "scale");
  bool is_padded = scale.reordering == Reordering::F8_128x4 && scale.dims.size() == blocks.size();
  for (size_t axis = 0; is_padded && axis < blocks.size(); ++axis) {
    is_padded = scale.dims[axis] >= blocks[axis];
  }
  if (!is_padded) expect_dims(node, "scale", blocks, "one scale for each block of X");
}

}  // namespace

void reshape(const Node& node) {
  const Tensor& x = *node.input("X");
  const Tensor& y = *node.output("Y");
  if (y.dims.empty()) reject(node, misfit, {"Y ", y, " has no dims; set them on this output"});
  if (volume(x.dims) != volume(y.dims)) {
    reject(node, misfit,
           {"X ", x, " has dims ", x.dims, " and Y ", y, " has dims ", y.dims,
            "; give Y as many elements as X"});
  }
  produce(node, "Y", y.dims, channels_last_order(y.dims.size()), {});
  check_tensor(node, "Y", y);
  if (!cover_same_memory(x, y)) {
    reject(node, misfit,
           {"Y ", y, " with dims ", y.dims, " and strides ", y.strides, " is no view of X ", x,
            " with dims ", x.dims, " and strides ", x.strides,
            "; set strides that reach the same elements, or first pack X with an identity node"});
  }
}

void slice(Node& node) {
  const Tensor& x = *node.input("X");
  Tensor& y = *node.output("Y");
  const Dims given_starts = node.list(node.has("given_starts") ? "given_starts" : "starts");
  const Dims given_stops = node.list(node.has("given_stops") ? "given_stops" : "stops");
  Dims starts = given_starts;
  Dims stops = given_stops;
  const size_t rank = x.dims.size();
  Dims dims;
  for (size_t axis = 0; starts.size() == rank && stops.size() == rank && axis < rank; ++axis) {
    const int64_t dim = x.dims[axis];
    if (starts[axis] < 0) starts[axis] += dim;
    if (stops[axis] < 0) stops[axis] += dim;
    if (node.flag("clamps")) starts[axis] = std::max<int64_t>(starts[axis], 0);
    if (node.flag("clamps") || stops[axis] == INT64_MAX) stops[axis] = std::min(stops[axis], dim);
    if (starts[axis] < 0 || starts[axis] >= stops[axis] || stops[axis] > dim) break;
    dims.push_back(stops[axis] - starts[axis]);
  }
  if (dims.size() != rank) {
    reject(node, misfit,
           {"the slice from ", given_starts, " to ", given_stops, " does not fit X ", x,
            " with dims ", x.dims, "; give each axis a range with 0 <= start < stop <= dim"});
  }
  if (starts != given_starts) node.attributes["given_starts"] = given_starts;
  if (stops != given_stops) node.attributes["given_stops"] = given_stops;
  node.attributes["starts"] = std::move(starts);
  node.attributes["stops"] = std::move(stops);
  expect_type(node, "Y", {x.type});
  if (y.strides.empty() && (y.is_virtual || !may_overlap(x))) y.strides = x.strides;
  produce(node, "Y", dims, row_major_order(rank), "the lengths of the slices");
}

void concatenate(Node& node) {
  require_port(node, "IN_0", "concatenation");
  const Tensor& first = *node.input("IN_0");
  const size_t axis = settle_axis(node, first.dims.size());
  if (node.has("in_place_index")) {
    integer_in(node, "in_place_index", 0, static_cast<int64_t>(node.inputs.size()) - 1);
  }
  Dims dims = first.dims;
  int64_t total = 0;
  for (const auto& [port, tensor] : node.inputs) {
    if (tensor->dims.size() == dims.size()) dims[axis] = tensor->dims[axis];
    expect_dims(node, port, dims, "those of IN_0, except on the joined axis");
    total = std::min(total + dims[axis], max_elements + 1);
  }
  dims[axis] = total;
  produce(node, "Y", dims, axis_order_of(first), "the inputs' dims, summed on the joined axis");
}

void rng(const Node& node) {
  require_together(node, {"Seed", "Offset"});
  if (!node.has("seed")) require_port(node, "Seed", "a generator without a fixed seed");
  for (const char* port : {"Seed", "Offset"}) {
    expect_scalar(node, port);
    expect_type(node, port, {DataType::INT64, DataType::INT32});
  }
  if (node.choice<Distribution>("distribution") == Distribution::BERNOULLI) {
    const double probability = node.real("bernoulli_probability");
    if (!node.has("bernoulli_probability")) {
      reject(node, unset, {"BERNOULLI needs bernoulli_probability; set it"});
    }
    if (!(probability >= 0 && probability <= 1)) {
      reject(node, invalid, {"bernoulli_probability is ", probability, "; it must be from 0 to 1"});
    }
  }
  const Tensor& y = *node.output("Y");
  if (y.dims.empty()) reject(node, misfit, {"Y ", y, " has no dims; set them on this output"});
  produce(node, "Y", y.dims, channels_last_order(y.dims.size()), {});
}

void block_scale_quantize(Node& node) {
  const Tensor& x = *node.input("X");
  const int64_t block_size = integer_in(node, "block_size", 1, INT32_MAX);
  node.attributes.try_emplace("axis", int64_t{-1});
  const size_t axis = settle_axis(node, x.dims.size());

  AxisOrder order = axis_order_of(x);
  if (node.flag("transpose")) {
    std::rotate(order.begin(), std::find(order.begin(), order.end(), axis), order.end());
    produce(node, "Y", x.dims, order, "those of X");
  } else {
    produce_like(node, "Y", x);
  }

  Dims blocks = x.dims;
  blocks[axis] = blocks_of(blocks[axis], block_size);
  Tensor& scale = *node.output("scale");
  if (scale.dims.empty()) scale.dims = blocks;
  expect_scale_dims(node, blocks);
  produce(node, "scale", scale.dims, order, {});
}

void block_scale_dequantize(const Node& node) {
  const Tensor& x = *node.input("X");
  const size_t count = std::clamp<size_t>(node.list("block_size").size(), 1, x.dims.size());
  const Dims& block_size = list_of(node, "block_size", count, 1);
  Dims blocks = x.dims;
  std::transform(blocks.end() - count, blocks.end(), block_size.begin(), blocks.end() - count,
                 blocks_of);
  expect_scale_dims(node, blocks);
  produce_like(node, "Y", x);
}

}  // namespace crosswarp::graph::rules
