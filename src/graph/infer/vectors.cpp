// Tensors whose dims and strides count vectors, as cuDNN's INT8x4 convolutions have them.
#include <algorithm>

#include "crosswarp/graph/elements.h"
#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {
namespace {

bool is_vectorized(const Ports::value_type& port) { return vector_lanes(*port.second) > 1; }

bool takes_vectors(Op op) {
  return op == Op::POINTWISE || op == Op::REDUCTION || op == Op::MATMUL || op == Op::CONV_FPROP ||
         op == Op::CONV_DGRAD || op == Op::CONV_WGRAD || op == Op::RESAMPLE;
}

TensorPtr in_lanes(const Node& node, std::string_view port, const Tensor& tensor) {
  if (!takes_vectors(node.op) || tensor.vector_count > max_lanes) {
    reject(node, unsupported,
           {port, " ", tensor, " has vectors of ", vector_lanes(tensor),
            "; give this operation a tensor whose dims count single elements"});
  }
  auto plain = std::make_shared<Tensor>(tensor);
  plain->dims = logical_dims(tensor);
  plain->vector_count = 1;
  if (plain->dims.empty()) return plain;
  check_dims(node, port, *plain);
  if (tensor.strides.size() == tensor.dims.size()) {
    plain->strides = packed_strides(plain->dims, axis_order_of(tensor));
  }
  return plain;
}

}  // namespace

bool has_vectors(const Node& node) {
  return std::any_of(node.inputs.begin(), node.inputs.end(), is_vectorized) ||
         std::any_of(node.outputs.begin(), node.outputs.end(), is_vectorized);
}

Node without_vectors(const Node& node) {
  Node stand_in = node;
  for (Ports* ports : {&stand_in.inputs, &stand_in.outputs}) {
    for (auto& port : *ports) {
      if (is_vectorized(port)) port.second = in_lanes(node, port.first, *port.second);
    }
  }
  return stand_in;
}

void adopt_layouts(Node& node, const Node& stand_in) {
  node.attributes = stand_in.attributes;
  for (const auto& [port, tensor] : node.outputs) {
    const int64_t lanes = vector_lanes(*tensor);
    if (lanes == 1) continue;
    const Tensor& plain = *stand_in.output(port);
    tensor->dims = plain.dims;
    const size_t axis = vector_axis(*tensor);
    if (axis >= plain.dims.size() || plain.dims[axis] % lanes != 0) {
      reject(
          node, misfit,
          {port, " ", *tensor, " has the elements ", plain.dims, ", which do not fill vectors of ",
           lanes, " along axis ", axis, "; give it a type without vectors"});
    }
    tensor->dims[axis] /= lanes;
    if (tensor->strides.empty()) {
      tensor->strides = packed_strides(tensor->dims, axis_order_of(plain));
    }
  }
}

}  // namespace crosswarp::graph::rules
