// The rules of the norms, their gradients, and the parts of batch norm.
#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {
namespace {

/// How a norm chooses the axes that it averages over.
enum class NormKind : uint8_t { layer, adaptive, instance, batch };

NormKind norm_kind_of(Op op) {
  switch (op) {
    case Op::LAYERNORM:
    case Op::LAYERNORM_BACKWARD:
    case Op::RMSNORM:
    case Op::RMSNORM_BACKWARD:
      return NormKind::layer;
    case Op::ADALAYERNORM:
    case Op::ADALAYERNORM_BACKWARD:
      return NormKind::adaptive;
    case Op::INSTANCENORM:
    case Op::INSTANCENORM_BACKWARD:
      return NormKind::instance;
    default:
      return NormKind::batch;
  }
}

bool is_per_channel(NormKind kind) { return kind == NormKind::instance || kind == NormKind::batch; }

constexpr std::string_view per_channel = "one element for each channel";

Dims channel_dims(const Node& node, std::string_view port) {
  const Dims& given = with_rank(node, port, 2, max_rank, "[N,C,...]").dims;
  Dims dims(given.size(), 1);
  dims[1] = given[1];
  return dims;
}

/// Checks the scale and the bias, and returns the dims of the statistics.
Dims statistics_dims(const Node& node) {
  const NormKind kind = norm_kind_of(node.op);
  const Dims& x = node.input("X")->dims;
  const Dims& scale = node.input("SCALE")->dims;
  if (is_per_channel(kind)) expect_dims(node, "SCALE", channel_dims(node, "X"), per_channel);
  expect_broadcast(node, "SCALE", x, "those of X");
  expect_dims(node, "BIAS", scale, "those of SCALE");
  expect_scalar(node, "EPSILON");

  Dims dims = is_per_channel(kind) ? scale : x;
  for (size_t axis = 0; axis < dims.size() && !is_per_channel(kind); ++axis) {
    if (scale[axis] != 1) dims[axis] = 1;
  }
  if (kind == NormKind::adaptive || kind == NormKind::instance) dims[0] = x[0];
  return dims;
}

constexpr std::string_view of_statistics = "those of X, with 1 on each normalized axis";

void running_statistics(const Node& node, const Dims& dims) {
  require_together(
      node, {"PREV_RUNNING_MEAN", "PREV_RUNNING_VAR", "NEXT_RUNNING_MEAN", "NEXT_RUNNING_VAR"});
  if (node.input("PREV_RUNNING_MEAN")) require_port(node, "MOMENTUM", "PREV_RUNNING_MEAN");
  expect_scalar(node, "MOMENTUM");
  for (const char* port : {"PREV_RUNNING_MEAN", "PREV_RUNNING_VAR"}) {
    expect_dims(node, port, dims, per_channel);
  }
  for (const char* port : {"NEXT_RUNNING_MEAN", "NEXT_RUNNING_VAR"}) {
    produce(node, port, dims, channels_last_order(dims.size()), per_channel);
  }
}

AxisOrder gradient_order(const Node& node) {
  const size_t rank = node.input("X")->dims.size();
  return node.op == Op::ADALAYERNORM_BACKWARD ? row_major_order(rank) : channels_last_order(rank);
}

void complete_input(const Node& node, std::string_view port, const Dims& dims,
                    const AxisOrder& order) {
  Tensor* tensor = node.input(port);
  if (!tensor) return;
  if (tensor->dims.empty()) tensor->dims = dims;
  check_dims(node, port, *tensor);
  if (tensor->strides.empty() && tensor->dims.size() == order.size()) {
    tensor->strides = packed_strides(tensor->dims, order);
  }
}

}  // namespace

void complete_norm_inputs(const Node& node) {
  if (node.op == Op::DBN_WEIGHT) {
    const Tensor& dy = *node.input("DY");
    check_tensor(node, "DY", dy);
    complete_input(node, "X", dy.dims, channels_last_order(dy.dims.size()));
  }
  const Tensor& x = *node.input("X");
  check_tensor(node, "X", x);
  complete_input(node, "DY", x.dims, gradient_order(node));
  complete_input(node, "EPSILON", Dims(x.dims.size(), 1), axis_order_of(x));
  Dims one_sample = x.dims;
  one_sample[0] = 1;
  const bool has_channels = is_per_channel(norm_kind_of(node.op));
  complete_input(node, "SCALE", has_channels ? channel_dims(node, "X") : one_sample,
                 axis_order_of(x));
  complete_input(node, "BIAS", node.input("SCALE")->dims, axis_order_of(x));
}

void norm_forward(const Node& node) {
  const Tensor& x = *node.input("X");
  const Dims statistics = statistics_dims(node);
  const AxisOrder order =
      is_per_channel(norm_kind_of(node.op)) ? channels_last_order(x.dims.size()) : axis_order_of(x);
  produce_like(node, "Y", x);
  for (const char* port : {"MEAN", "INV_VARIANCE"}) {
    produce(node, port, statistics, order, of_statistics);
    expect_dims(node, port, statistics, of_statistics);  // They are inputs in inference.
  }
  running_statistics(node, statistics);
}

void norm_backward(const Node& node) {
  const Dims& x = node.input("X")->dims;
  const Dims statistics = statistics_dims(node);
  expect_dims(node, "DY", x, "those of X");
  if (node.op != Op::RMSNORM_BACKWARD) require_together(node, {"MEAN", "INV_VARIANCE"});
  if (!node.input("INV_VARIANCE")) require_port(node, "EPSILON", "a norm without statistics");
  for (const char* port : {"MEAN", "INV_VARIANCE"}) {
    expect_dims(node, port, statistics, of_statistics);
  }
  const AxisOrder order = gradient_order(node);
  produce(node, "DX", x, order, "those of X");
  for (const char* port : {"DSCALE", "DBIAS", "EQ_SCALE_DY", "EQ_SCALE_X", "EQ_BIAS"}) {
    produce(node, port, node.input("SCALE")->dims, order, "those of SCALE");
  }
}

void genstats(const Node& node) {
  const Dims dims = channel_dims(node, "X");
  for (const char* port : {"SUM", "SQ_SUM"}) {
    produce(node, port, dims, channels_last_order(dims.size()), per_channel);
  }
}

void bn_finalize(const Node& node) {
  const Dims dims = channel_dims(node, "SUM");
  for (const char* port : {"SUM", "SQ_SUM", "SCALE", "BIAS"}) {
    expect_dims(node, port, dims, per_channel);
  }
  for (const char* port : {"EPSILON", "ACCUM_COUNT"}) expect_scalar(node, port);
  for (const char* port : {"EQ_SCALE", "EQ_BIAS", "MEAN", "INV_VARIANCE"}) {
    produce(node, port, dims, channels_last_order(dims.size()), per_channel);
  }
  running_statistics(node, dims);
}

}  // namespace crosswarp::graph::rules
