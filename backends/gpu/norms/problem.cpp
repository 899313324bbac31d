#include "gpu/norms/problem.h"

#include <span>
#include <utility>

namespace crosswarp::graph::gpu::norms {
namespace {

using TensorList = std::vector<const Tensor*>;

TensorList tensors_in(const Nodes& claim) {
  TensorList tensors;
  for (const Node* node : claim) {
    for (const Ports* ports : {&node->inputs, &node->outputs}) {
      for (const auto& [port, tensor] : *ports) {
        if (!port.starts_with("PEER_STATS")) tensors.push_back(tensor.get());
      }
    }
  }
  return tensors;
}

Dims statistics_dims(const Node& node, Dims dims) {
  using enum Op;
  const Dims& scale = node.input("SCALE")->dims;
  const bool is_instance = node.op == INSTANCENORM || node.op == INSTANCENORM_BACKWARD;
  const bool is_per_channel = is_instance || node.op == BATCHNORM || node.op == BN_FINALIZE ||
                              node.op == BATCHNORM_BACKWARD || node.op == DBN_WEIGHT;
  const bool keeps_batch =
      is_instance || node.op == ADALAYERNORM || node.op == ADALAYERNORM_BACKWARD;
  for (size_t axis = keeps_batch ? 1 : 0; axis < dims.size(); ++axis) {
    if (is_per_channel ? axis != 1 : scale[axis] != 1) dims[axis] = 1;
  }
  return dims;
}

/// The tensor whose layout the threads follow: X, or the narrowest input of its dims that makes it.
const Tensor* leading_tensor(const Problem& problem, const Tensor* x) {
  const Node* producer = problem.program.producer(*x);
  if (!holds(problem.claim, producer)) return x;
  const Tensor* best = nullptr;
  for (const auto& [port, input] : producer->inputs) {
    if (input->dims != x->dims || vector_lanes(*input) != 1) continue;
    const Tensor* found = leading_tensor(problem, input.get());
    if (!best || size_in_bits(found->type) < size_in_bits(best->type)) best = found;
  }
  return best ? best : x;
}

bool reads_indices(const Node* node) {
  if (node->op != Op::POINTWISE)
    return node->op == Op::RNG || node->op == Op::BLOCK_SCALE_DEQUANTIZE;
  return node->choice<PointwiseMode>("mode") == PointwiseMode::GEN_INDEX;
}

/// What an index on one of X's axes adds to the offset.
int64_t step_along(const Tensor& tensor, size_t rank, size_t axis) {
  if (axis + tensor.dims.size() < rank) return 0;
  const size_t own = axis + tensor.dims.size() - rank;
  return tensor.dims[own] == 1 ? 0 : tensor.strides[own];
}

void join_axes(Problem& problem) {
  const TensorList tensors = tensors_in(problem.claim);
  const auto is_plain = [](const Tensor* tensor) {
    return tensor->reordering == Reordering::NONE && vector_lanes(*tensor) == 1;
  };
  if (std::ranges::any_of(problem.claim, reads_indices) ||
      !std::ranges::all_of(tensors, is_plain)) {
    return;
  }
  Dims& dims = problem.space.dims;
  size_t fast = problem.space.order[0];
  for (const size_t slow : std::span(problem.space.order).subspan(1)) {
    const auto continues = [&](const Tensor* tensor) {
      return step_along(*tensor, dims.size(), slow) ==
             step_along(*tensor, dims.size(), fast) * dims[fast];
    };
    const auto is_alike = [&](const Dims& of) { return (of[fast] == 1) == (of[slow] == 1); };
    if (!is_alike(problem.statistics) || !is_alike(problem.parameters) ||
        !std::ranges::all_of(tensors, continues)) {
      fast = slow;
      continue;
    }
    for (Dims* each : {&dims, &problem.statistics, &problem.parameters}) {
      (*each)[fast] *= std::exchange((*each)[slow], 1);
    }
  }
}

DataType real_type(const Node& node) {
  const auto is_wide = [](const Tensor* tensor) {
    return volume(tensor->dims) > 1 &&
           (size_in_bits(tensor->type) == 64 || tensor->type == DataType::INT32);
  };
  const auto is_double = [](const auto& port) { return port.second->type == DataType::DOUBLE; };
  // BN_FINALIZE takes one large number from another, and has little else to do.
  const bool needs_double = node.compute_type == DataType::DOUBLE || node.op == Op::BN_FINALIZE ||
                            std::ranges::any_of(tensors_in({&node}), is_wide) ||
                            std::ranges::any_of(node.outputs, is_double);
  return needs_double ? DataType::DOUBLE : DataType::FLOAT;
}

}  // namespace

Problem::Problem(const Program& its_program, const Nodes& its_claim)
    : program(its_program), claim(its_claim), node(anchor_of(claim)) {
  const Tensor& x = *leading_tensor(*this, node.input(node.op == Op::BN_FINALIZE ? "SUM" : "X"));
  statistics = statistics_dims(node, x.dims);
  parameters = node.input("SCALE")->dims;
  space = space_of(x, real_type(node));
  join_axes(*this);
  if (const size_t axis = space.order[0]; x.strides[axis] == 1 && node.op != Op::BN_FINALIZE) {
    space.width = space.widest_run(space.dims[axis]);
  }
}

bool Problem::scales_members() const {
  for (size_t axis = 0; axis < parameters.size(); ++axis) {
    if (parameters[axis] > statistics[axis]) return true;
  }
  return false;
}

}  // namespace crosswarp::graph::gpu::norms
