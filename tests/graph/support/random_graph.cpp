#include "random_graph.h"

#include <algorithm>
#include <stdexcept>

namespace crosswarp::graph::test {
namespace sketching {
namespace {

GraphBuilder empty_graph(Dice& dice, uint64_t seed, Arithmetic arithmetic) {
  using enum DataType;
  if (arithmetic == Arithmetic::exact) {
    const DataType io = dice.pick({DOUBLE, INT8, INT8, UINT8, INT32, INT64});
    GraphBuilder graph(io, io == DOUBLE || io == INT64 ? io : INT32, seed);
    graph.ir.context.compute_type = graph.ir.context.intermediate_type;
    return graph;
  }
  const DataType io = dice.pick({FLOAT, FLOAT, FLOAT, BFLOAT16, BFLOAT16, HALF});
  return GraphBuilder(io, dice.one_in(4) ? io : FLOAT, seed);
}

Dims random_dims(Sketch& sketch, int64_t rank) {
  // Kernels use threads only on larger tensors.
  const int64_t budget = sketch.dice.one_in(25) ? 60'000 : 2'500;
  Dims dims(rank);
  int64_t elements = 1;
  for (int64_t axis = rank; axis-- > 0;) {
    const int64_t most = axis + 2 >= rank || (axis == 1 && rank > 3) ? 300 : 4;
    dims[axis] = sketch.length(std::min(most, budget / elements / (axis + 1)));
    elements *= dims[axis];
  }
  // Images have short sides and more channels.
  if (rank > 3 && sketch.dice.one_in(2)) std::swap(dims[1], dims.back());
  return dims;
}

void give_buffers_to_unread_results(Sketch& sketch) {
  using enum DataType;
  std::vector<TensorPtr> unread;
  for (const Node& node : sketch.graph.ir.nodes) {
    for (const TensorPtr& read : tensors_read_by(node)) std::erase(unread, read);
    for (const auto& [port, result] : node.outputs) {
      if (result->is_virtual) unread.push_back(result);
    }
  }
  for (TensorPtr result : unread) {
    const bool is_value = std::any_of(sketch.values.begin(), sketch.values.end(),
                                      [&](const Value& value) { return value.tensor == result; });
    const bool is_view = result->name.starts_with("view");
    const bool needs_floats = std::any_of(
        sketch.graph.ir.nodes.begin(), sketch.graph.ir.nodes.end(), [&](const Node& node) {
          return node.op == Op::SWIGLU && node.output("Y") == result.get();
        });
    if (is_view) result = sketch.graph.pointwise(PointwiseMode::IDENTITY, {result});
    if (is_value && !sketch.has_integers()) result->type = sketch.graph.ir.context.io_type;
    if (is_value && sketch.dice.one_in(6)) {
      result->type = sketch.dice.pick(
          {FLOAT, HALF, BFLOAT16, DOUBLE, FP8_E4M3, FP8_E5M2, INT8, UINT8, INT32, FP4_E2M1});
    }
    // A FLOAT result may be rounded twice, which an exact comparison would count as a fault.
    if (sketch.has_integers() && result->type == FLOAT) result->type = DOUBLE;
    if (needs_floats && !is_floating(result->type)) result->type = FLOAT;
    sketch.graph.output(result);
  }
  sketch.settle();
}

using Step = void (*)(Sketch& sketch, const Value& x);

Step pointwise_step(Sketch& sketch) {
  if (sketch.has_integers()) return combining_step;
  return sketch.dice.pick({unary_step, unary_step, binary_step, binary_step, stepwise_step});
}

/// It need not add that very operation.
Step step_for(Sketch& sketch, Op op) {
  using enum Op;
  if (op == POINTWISE) return pointwise_step(sketch);
  if (op == REDUCTION || op == GENSTATS) return reduction_step;
  if (op == MATMUL) return matmul_step;
  if (op == CONV_FPROP || op == CONV_DGRAD || op == CONV_WGRAD) return convolution_step;
  if (op == RESHAPE || op == SLICE) return view_step;
  if (op == CONCATENATE) return concatenate_step;
  if (sketch.has_integers()) return nullptr;
  if (op == MOE_GROUPED_MATMUL) return experts_step;
  if (op == BN_FINALIZE) return finalize_step;
  if (op >= LAYERNORM && op <= BATCHNORM_INFERENCE) return norm_step;
  if (op >= LAYERNORM_BACKWARD && op <= DBN_WEIGHT) return norm_backward_step;
  if (op == RESAMPLE) return resample_step;
  if (op >= RNG && op <= BLOCK_SCALE_DEQUANTIZE) return generated_step;
  if (op == SDPA || op == SDPA_BACKWARD) return attention_step;
  if (op == SWIGLU) return swiglu_step;
  if (op == FUSED_QUANTIZE) return fused_quantize_step;
  return op == GROUPED_GEMM_SWIGLU ? grouped_gemm_step : sparse_attention_step;
}

/// A virtual reshape or slice may run no code, so it does not count. Nor does forward attention
/// that only prepares for the backward pass.
bool features(const Sketch& sketch, Op op) {
  const auto has = [&](Op wanted) {
    return std::any_of(sketch.graph.ir.nodes.begin(), sketch.graph.ir.nodes.end(),
                       [&](const Node& node) { return node.op == wanted; });
  };
  if (op == Op::RESHAPE || op == Op::SLICE) {
    return has(op) && !sketch.values.back().tensor->is_virtual;
  }
  return has(op) && !(op == Op::SDPA && has(Op::SDPA_BACKWARD));
}

}  // namespace
}  // namespace sketching

Sketch::Sketch(uint64_t seed, Arithmetic kind)
    : dice(seed), graph(sketching::empty_graph(dice, seed, kind)) {}

int64_t Sketch::length(int64_t most) {
  const int64_t wanted = dice.pick(
      {1, 2, 3, 5, 7, 8, 12, 16, 17, 24, 31, 32, 33, 48, 64, 65, 70, 96, 128, 130, 200, 259});
  return wanted <= most ? wanted : dice.between(1, std::max<int64_t>(most, 1));
}

Dims Sketch::strides_for(const Dims& dims) {
  const auto rank = static_cast<int64_t>(dims.size());
  Dims order;
  for (int64_t axis = rank; axis-- > 0;) order.push_back(axis);
  const int64_t kind = dice.between(0, 7);
  if (kind == 0 && rank > 2) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  if (kind == 1 && rank > 2) std::swap(order[1], order[2]);
  for (int64_t i = 1; kind == 2 && i < rank; ++i) std::swap(order[i], order[dice.between(0, i)]);
  const bool has_gaps = dice.one_in(5);
  Dims strides(rank);
  int64_t stride = has_gaps && dice.one_in(4) ? 2 : 1;
  for (const int64_t axis : order) {
    strides[axis] = dims[axis] == 1 && dice.one_in(3) ? dice.between(1, 1000) : stride;
    stride = stride * dims[axis] + (has_gaps ? dice.between(0, 3) : 0);
  }
  return strides;
}

TensorPtr Sketch::input(const Dims& dims, double low, double high) {
  using enum DataType;
  Dims strides = strides_for(dims);
  if (dice.one_in(30)) strides[dice.between(0, static_cast<int64_t>(dims.size()) - 1)] = 0;
  DataType type = graph.ir.context.io_type;
  if (has_integers()) {
    const double limit = size_in_bits(type) == 8 ? 120 : dice.pick({9.0, 5e3, 4e7});
    return graph.fill_between(graph.input(dims, strides, type), type == UINT8 ? 0 : -limit, limit);
  }
  if (dice.one_in(12)) type = dice.pick({FLOAT, FLOAT, FLOAT, HALF, BFLOAT16, DOUBLE, FP8_E4M3});
  if (low <= -1 && dice.one_in(40)) type = dice.pick({INT8, INT32, FP8_E5M2, FP4_E2M1, INT4});
  return graph.fill_between(graph.input(dims, strides, type), low, high);
}

TensorPtr Sketch::integers(const Dims& dims, std::vector<double> numbers, DataType type) {
  return graph.fill_with(graph.input(dims, strides_for(dims), type), std::move(numbers));
}

Dims Sketch::shrunk(Dims dims) {
  for (int64_t& dim : dims) {
    if (dice.one_in(2)) dim = 1;
  }
  return dims;
}

void Sketch::settle() {
  if (const Outcome<> valid = graph.validate(); !valid) {
    throw std::logic_error(valid.error().message);
  }
}

Value Sketch::keep(const TensorPtr& result, double size) {
  settle();
  if (dice.one_in(5)) {
    const Context& context = graph.ir.context;
    graph.output(result, dice.one_in(3) ? context.compute_type : context.io_type);
  }
  if (dice.one_in(result->is_virtual ? 8 : 2)) result->strides = strides_for(result->dims);
  if (size <= 6 || has_integers()) return values.emplace_back(Value{result, size});
  return pointwise(PointwiseMode::MUL, {result, graph.constant(3 / size)}, 3);
}

Value Sketch::pointwise(PointwiseMode mode, const std::vector<TensorPtr>& inputs, double size,
                        Attributes attributes) {
  return keep(graph.pointwise(mode, inputs, std::move(attributes)), size);
}

GraphBuilder random_graph(uint64_t seed, Arithmetic arithmetic) {
  Sketch sketch(seed, arithmetic);
  Dice& dice = sketch.dice;
  const int64_t rank = dice.pick({1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 5});
  sketch.values.push_back({sketch.input(sketching::random_dims(sketch, rank))});
  const size_t node_count = dice.between(1, 7);
  while (sketch.graph.ir.nodes.size() < node_count) {
    const auto latest = static_cast<int64_t>(sketch.values.size()) - 1;
    const Value x = sketch.values[dice.one_in(4) ? dice.between(0, latest) : latest];
    if (sketch.has_integers()) {
      dice.pick({combining_step, combining_step, matmul_step, convolution_step, reduction_step,
                 view_step, concatenate_step})(sketch, x);
    } else if (dice.one_in(latest == 0 ? 5 : 2) || (latest > 0 && dice.one_in(3))) {
      dice.pick({unary_step, unary_step, unary_step, binary_step, binary_step, binary_step,
                 binary_step, stepwise_step, generated_step})(sketch, x);
    } else {
      dice.pick({attention_step,   attention_step,     attention_step,   attention_step,
                 attention_step,   matmul_step,        matmul_step,      matmul_step,
                 convolution_step, convolution_step,   convolution_step, norm_step,
                 norm_step,        norm_backward_step, reduction_step,   reduction_step,
                 view_step,        view_step,          concatenate_step, resample_step,
                 experts_step,     swiglu_step})(sketch, x);
    }
  }
  sketching::give_buffers_to_unread_results(sketch);
  return std::move(sketch.graph);
}

GraphBuilder random_graph_with(Op op, uint64_t seed, Arithmetic arithmetic) {
  for (uint64_t attempt = 0; attempt < 100'000; ++attempt) {
    Sketch sketch(random_key(seed, attempt * 100 + static_cast<uint64_t>(op)), arithmetic);
    Dice& dice = sketch.dice;
    const sketching::Step step = sketching::step_for(sketch, op);
    if (!step) continue;
    const int64_t rank = dice.pick({1, 2, 2, 3, 3, 3, 4, 4, 4, 5});
    sketch.values.push_back({sketch.input(sketching::random_dims(sketch, rank))});
    // A step's argument is a copy, as the step adds values.
    const auto apply = [&](sketching::Step next) { next(sketch, Value(sketch.values.back())); };
    if (dice.one_in(4)) apply(sketching::pointwise_step(sketch));
    const size_t values = sketch.values.size();
    apply(step);
    if (!sketching::features(sketch, op)) continue;
    while (sketch.values.size() > values && dice.one_in(2))
      apply(sketching::pointwise_step(sketch));
    sketching::give_buffers_to_unread_results(sketch);
    return std::move(sketch.graph);
  }
  throw std::logic_error("no step makes a node of " + std::string(name_of(op)));
}

}  // namespace crosswarp::graph::test
