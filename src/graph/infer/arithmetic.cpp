// The rules of pointwise operations, reductions and matrix products.
#include <algorithm>
#include <array>

#include "crosswarp/graph/elements.h"
#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {
namespace {

size_t operand_count(PointwiseMode mode) {
  using enum PointwiseMode;
  constexpr std::array binary{ADD,    SUB,    MUL,    DIV,        ADD_SQUARE, MIN,
                              MAX,    POW,    MOD,    CMP_EQ,     CMP_NEQ,    CMP_GT,
                              CMP_GE, CMP_LT, CMP_LE, LOGICAL_OR, LOGICAL_AND};
  if (mode == BINARY_SELECT) return 3;
  const bool is_binary = std::find(binary.begin(), binary.end(), mode) != binary.end();
  return is_binary || name_of(mode).ends_with("_BWD") ? 2 : 1;
}

Dims broadcast_inputs(const Node& node) {
  Dims dims;
  for (const auto& [port, tensor] : node.inputs) {
    const Dims earlier = dims;
    if (dims.size() < tensor->dims.size()) {
      dims.insert(dims.begin(), tensor->dims.size() - dims.size(), 1);
    }
    std::transform(tensor->dims.rbegin(), tensor->dims.rend(), dims.rbegin(), dims.rbegin(),
                   [](int64_t dim, int64_t so_far) { return so_far == 1 ? dim : so_far; });
    if (!broadcasts_to(tensor->dims, dims)) {
      reject(node, misfit,
             {port, " ", *tensor, " has dims ", tensor->dims, ", which do not broadcast with ",
              earlier, " of ", *node.input("IN_0"), "; make each pair equal, or one of them 1"});
    }
  }
  return dims;
}

void lay_out_pointwise_result(const Node& node, Tensor& result) {
  for (const auto& [port, tensor] : node.inputs) {
    if (tensor->dims == result.dims) return produce_like(node, "OUT_0", *tensor);
  }
  if (!result.is_virtual) {
    reject(node, misfit,
           {"no input has the dims ", result.dims, " of the output ", result,
            ", so its layout is open; set its strides"});
  }
  AxisOrder order = row_major_order(result.dims.size());
  for (const auto& [port, tensor] : node.inputs) {
    if (tensor->dims.size() != result.dims.size() || volume(tensor->dims) == 1) continue;
    order = axis_order_of(*tensor);
    break;
  }
  result.strides = packed_strides(result.dims, order);
}

}  // namespace

void pointwise(Node& node) {
  const auto mode = node.choice<PointwiseMode>("mode");
  const size_t operands = operand_count(mode);
  if (operands > 1) require_port(node, "IN_1", name_of(mode));
  if (operands > 2) require_port(node, "IN_2", name_of(mode));
  // The cuDNN frontend ignores surplus inputs, and its own samples repeat the first one.
  const Tensor* first = node.input("IN_0");
  if (operands < 3 && node.input("IN_2") == first) node.inputs.erase("IN_2");
  if (operands < 2 && node.input("IN_1") == first) node.inputs.erase("IN_1");
  if (node.inputs.size() > operands) {
    reject(node, invalid,
           {name_of(mode), " has ", node.inputs.size(), " inputs; pass only ", operands});
  }

  const Dims dims = broadcast_inputs(node);
  Tensor& result = *node.output("OUT_0");
  if (result.dims.empty()) result.dims = dims;
  check_dims(node, "OUT_0", result);
  if (mode == PointwiseMode::GEN_INDEX || !broadcasts_to(dims, result.dims)) {
    expect_dims(node, "OUT_0", dims, "what its inputs broadcast to");
  }
  if (mode == PointwiseMode::GEN_INDEX) {
    if (!node.has("axis")) reject(node, unset, {"GEN_INDEX needs an axis; set it"});
    settle_axis(node, dims.size());
  }
  if (result.strides.empty()) lay_out_pointwise_result(node, result);
}

void reduction(const Node& node) {
  const Tensor& x = *node.input("X");
  Tensor& y = *node.output("Y");
  if (y.dims.empty()) y.dims = x.dims;
  expect_broadcast(node, "Y", x.dims, "those of X");
  produce(node, "Y", y.dims, channels_last_order(y.dims.size()), {});
}

void matmul(const Node& node) {
  const Tensor& a = with_rank(node, "A", 2, max_rank, "[...,M,K]");
  const size_t rank = a.dims.size();
  const Tensor& b = with_rank(node, "B", rank, rank, "[...,K,N], with as many axes as A");
  const auto reject_operands = [&](std::string_view fix) {
    reject(node, misfit,
           {"A ", a, " has dims ", a.dims, " and B ", b, " has dims ", b.dims, "; ", fix});
  };
  if (a.dims[rank - 1] != b.dims[rank - 2]) {
    reject_operands("A must have as many columns as B has rows");
  }
  Dims dims(rank, 1);
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    dims[axis] = std::max(a.dims[axis], b.dims[axis]);
    if (a.dims[axis] != b.dims[axis] && std::min(a.dims[axis], b.dims[axis]) != 1) {
      reject_operands("make each pair of batch dims equal, or one of them 1");
    }
  }
  for (const char* port : {"M_override", "N_override", "K_override"}) {
    expect_broadcast(node, port, dims, "one size for each batch");
    expect_type(node, port, {DataType::INT32});
  }
  dims[rank - 2] = a.dims[rank - 2];
  dims[rank - 1] = b.dims[rank - 1];
  produce(node, "C", dims, row_major_order(rank), "[...,M,N]");
}

void moe_grouped_matmul(const Node& node) {
  const Dims& weight = with_rank(node, "Weight", 3, 3, "[E,K,N]").dims;
  const int64_t tokens = with_rank(node, "Token", 3, 3, "[1,T,K]").dims[1];
  expect_dims(node, "Token", {1, tokens, weight[1]}, "[1,T,K], with the K of Weight");
  const int64_t groups = node.input("FirstTokenOffset")->dims[0];
  expect_dims(node, "FirstTokenOffset", {blocks_of(groups, weight[0]) * weight[0], 1, 1},
              "[B*E,1,1], with the E of Weight");

  const auto mode = node.choice<MoeMode>("mode");
  int64_t rows = tokens;
  if (mode != MoeMode::NONE) require_port(node, "TokenIndex", name_of(mode));
  if (mode == MoeMode::GATHER) rows = with_rank(node, "TokenIndex", 3, 3, "[1,R,1]").dims[1];
  if (mode == MoeMode::SCATTER) {
    require_port(node, "TokenKs", name_of(mode));
    integer_in(node, "top_k", 1, std::min<int64_t>(tokens, INT32_MAX));
  }
  for (const char* port : {"TokenIndex", "TokenKs"}) {
    expect_dims(node, port, {1, rows, 1}, "one entry for each row");
  }
  for (const char* port : {"FirstTokenOffset", "TokenIndex", "TokenKs"}) {
    expect_type(node, port, {DataType::INT32});
  }
  produce(node, "Output", {1, rows, weight[2]}, row_major_order(3), "[1,R,N]");
}

}  // namespace crosswarp::graph::rules
