#include "cpu/vector/fusion.h"

#include <cmath>

namespace crosswarp::graph::cpu::vector {
namespace {

constexpr double largest_exact_integer = 1 << 24;

bool is_wide_integer(DataType type) { return type == DataType::INT32 || type == DataType::INT64; }

Failure bad_tensor(const Tensor& tensor, std::string_view fault) {
  std::string reason = "its tensor '";
  return declined(reason.append(tensor.name).append("' ").append(fault));
}

Failure bad_type(const Tensor& tensor, std::string_view fault) {
  std::string text = "is ";
  return bad_tensor(tensor, text.append(name_of(tensor.type)).append(fault));
}

double constant_of(const Tensor& tensor) {
  if (!tensor.constant) return NAN;
  return std::visit([](auto value) { return static_cast<double>(value); }, *tensor.constant);
}

/// No element of an integer tensor is larger in magnitude. Infinite if that is not known.
double bound_of(const Program& program, const Tensor& tensor, int depth = 6) {
  using enum PointwiseMode;
  if (is_floating(tensor.type)) return HUGE_VAL;
  if (!is_wide_integer(tensor.type)) return 255;
  if (tensor.constant) return std::abs(constant_of(tensor));
  const Node* node = program.producer(tensor);
  if (!node || node->op != Op::POINTWISE || depth == 0) return HUGE_VAL;
  const auto mode = node->choice<PointwiseMode>("mode");
  if (gives_truth(mode)) return 1;
  if (mode == GEN_INDEX) return tensor.dims[index_axis(*node)];
  const double a = bound_of(program, *node->input("IN_0"), depth - 1);
  if (mode == IDENTITY || mode == NEG || mode == ABS) return a;
  if (!node->input("IN_1")) return HUGE_VAL;
  const double b = bound_of(program, *node->input("IN_1"), depth - 1);
  if (mode == ADD || mode == SUB) return a + b;
  if (mode == MUL) return std::max(a, 1.0) * std::max(b, 1.0);
  return mode == MIN || mode == MAX || mode == BINARY_SELECT ? std::max(a, b) : HUGE_VAL;
}

bool floats_hold(const Program& program, const Tensor& tensor) {
  if (is_wide_integer(tensor.type)) return bound_of(program, tensor) <= largest_exact_integer;
  return fits_float(tensor.type) || constant_of(tensor) == static_cast<float>(constant_of(tensor));
}

Outcome<> check_result(const Program& program, const PointwiseFunction& function,
                       const Tensor& result) {
  using enum DataType;
  const DataType type = result.type;
  if (is_real(type) || type == FP8_E4M3 || type == FP8_E5M2 || type == INT8 || type == UINT8) {
    return {};
  }
  if (type == BOOLEAN ? is_exact(function)
                      : is_wide_integer(type) && floats_hold(program, result)) {
    return {};
  }
  return bad_type(result, ", which arithmetic in floats could get wrong");
}

bool try_to_add(const Partition& partition, const Node* node, const Dims& dims, Nodes& nodes) {
  if (!node || nodes.size() >= max_fused_nodes || !is_pointwise(node->op) ||
      result_of(*node).dims != dims || holds(nodes, node) ||
      !check_pointwise(partition.program(), *node)) {
    return false;
  }
  nodes.push_back(node);
  if (partition.can_fuse(nodes)) return true;
  nodes.pop_back();
  return false;
}

}  // namespace

const Node& anchor_of(const Nodes& nodes) {
  return **std::find_if(nodes.begin(), nodes.end(),
                        [](const Node* node) { return !is_pointwise(node->op); });
}

const Tensor* stored_output(const Program& program, const Nodes& nodes, std::string_view port) {
  const Tensor* tensor = anchor_of(nodes).output(port);
  return tensor && escapes(program, nodes, *tensor) ? tensor : nullptr;
}

size_t index_axis(const Node& node) {
  return node.integer("axis") + result_of(node).dims.size() - node.input("IN_0")->dims.size();
}

bool fits_float(DataType type) { return type == DataType::FLOAT || size_in_bits(type) <= 16; }

bool gives_truth(PointwiseMode mode) {
  using enum PointwiseMode;
  return (mode >= CMP_EQ && mode <= LOGICAL_OR) || mode == LOGICAL_NOT;
}

bool is_exact(const PointwiseFunction& function) {
  using enum PointwiseMode;
  for (const PointwiseMode mode :
       {IDENTITY, GEN_INDEX, NEG, ABS, CEIL, FLOOR, MIN, MAX, MOD, BINARY_SELECT}) {
    if (function.mode == mode) return true;
  }
  return gives_truth(function.mode);
}

Outcome<> check_layouts(const Node& node) {
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      if (tensor->ragged_offset) return bad_tensor(*tensor, "is ragged");
      if (tensor->reordering == Reordering::F8_128x4) return bad_tensor(*tensor, "is reordered");
      if (vector_lanes(*tensor) > 1) return bad_tensor(*tensor, "is vectorized");
      if (volume(tensor->dims) == 0) return bad_tensor(*tensor, "is empty");
    }
  }
  return {};
}

Outcome<> check_real_node(const Node& node) {
  if (node.compute_type == DataType::DOUBLE) return declined("it computes in DOUBLE");
  for (const auto& [port, tensor] : node.inputs) {
    const bool is_setting = port == "EPSILON" || port == "MOMENTUM";
    if (is_setting ? volume(tensor->dims) != 1 : !fits_float(tensor->type)) {
      return is_setting ? bad_tensor(*tensor, "is no scalar")
                        : bad_type(*tensor, ", which floats cannot hold");
    }
  }
  for (const auto& [port, tensor] : node.outputs) {
    if (!is_real(tensor->type)) return bad_type(*tensor, ", not FLOAT, HALF or BFLOAT16");
  }
  return check_layouts(node);
}

Outcome<> check_pointwise(const Program& program, const Node& node) {
  using enum PointwiseMode;
  if (node.op != Op::POINTWISE) return check_real_node(node);
  if (node.compute_type == DataType::DOUBLE) return declined("it computes in DOUBLE");
  const PointwiseFunction function(node);
  const PointwiseMode mode = function.mode;
  const Tensor& result = result_of(node);
  if (mode == DIV && function.divides_integers) return declined("it divides integers");
  if (mode == GEN_INDEX && result.dims[index_axis(node)] > largest_exact_integer) {
    return declined("its indices pass 2^24, beyond which floats skip integers");
  }
  // Scaling a large integer costs no more than one rounding.
  const bool scales = (mode == MUL || mode == DIV || mode == IDENTITY) && is_real(result.type);
  for (const auto& [port, tensor] : node.inputs) {
    if (mode != GEN_INDEX && !(scales && is_wide_integer(tensor->type)) &&
        !floats_hold(program, *tensor)) {
      return bad_type(*tensor, ", which floats cannot hold");
    }
  }
  if (auto checked = check_result(program, function, result); !checked) return checked;
  return check_layouts(node);
}

void add_leaders(const Partition& partition, std::string_view port, Nodes& nodes) {
  const Node& anchor = *nodes[0];
  const Tensor& input = *anchor.input(port);
  const auto add_producer = [&](const Tensor& tensor) {
    for (const auto& [other, read] : anchor.inputs) {
      if (other != port && read.get() == &tensor) return;
    }
    try_to_add(partition, partition.program().producer(tensor), input.dims, nodes);
  };
  size_t next = nodes.size();
  for (add_producer(input); next < nodes.size(); ++next) {
    for (const auto& operand : nodes[next]->inputs) add_producer(*operand.second);
  }
}

void add_followers(const Partition& partition, const std::vector<const Tensor*>& sources,
                   Nodes& nodes) {
  const Program& program = partition.program();
  const auto is_at_hand = [&](const auto& input) {
    const Node* producer = program.producer(*input.second);
    return !holds(nodes, producer) || is_pointwise(producer->op) ||
           std::find(sources.begin(), sources.end(), input.second.get()) != sources.end();
  };
  std::vector<const Tensor*> results = sources;
  for (size_t next = 0; next < results.size(); ++next) {
    for (const Node* node : program.consumers(*results[next])) {
      if (std::all_of(node->inputs.begin(), node->inputs.end(), is_at_hand) &&
          try_to_add(partition, node, sources[0]->dims, nodes)) {
        results.push_back(&result_of(*node));
      }
    }
  }
}

void add_neighbours(const Partition& partition, Nodes& nodes) {
  const Program& program = partition.program();
  const Dims& dims = result_of(*nodes[0]).dims;
  for (size_t next = 0; next < nodes.size(); ++next) {
    const Node& node = *nodes[next];
    for (const Ports* ports : {&node.inputs, &node.outputs}) {
      for (const auto& [port, tensor] : *ports) {
        if (tensor->dims != dims) continue;
        try_to_add(partition, program.producer(*tensor), dims, nodes);
        for (const Node* reader : program.consumers(*tensor)) {
          if (nodes.size() == max_fused_nodes) return;
          try_to_add(partition, reader, dims, nodes);
        }
      }
    }
  }
}

}  // namespace crosswarp::graph::cpu::vector
