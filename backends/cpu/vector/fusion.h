// What a chain can run, and how a claim grows over the pointwise nodes around it.
#pragma once

#include <algorithm>
#include <vector>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::cpu::vector {

using Nodes = std::vector<const Node*>;

inline constexpr size_t max_fused_nodes = 32;

inline bool holds(const Nodes& nodes, const Node* node) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

inline bool is_pointwise(Op op) { return op == Op::POINTWISE || op == Op::BATCHNORM_INFERENCE; }
/// Of a node that has just one.
inline const Tensor& result_of(const Node& node) { return *node.outputs.begin()->second; }
/// The claim's one node that is not pointwise.
const Node& anchor_of(const Nodes& nodes);
/// The tensor at an output port, or null if there is none or it need not be stored.
const Tensor* stored_output(const Program& program, const Nodes& nodes, std::string_view port);

/// The axis of its result that a GEN_INDEX node counts.
size_t index_axis(const Node& node);

inline bool is_real(DataType type) {
  return type == DataType::FLOAT || type == DataType::HALF || type == DataType::BFLOAT16;
}
/// Whether floats hold every value of the type.
bool fits_float(DataType type);
bool gives_truth(PointwiseMode mode);
/// Whether it gives the very same result in floats as in doubles.
bool is_exact(const PointwiseFunction& function);

/// Each of these declines, with the reason. Strides alone must describe the node's tensors.
Outcome<> check_layouts(const Node& node);
/// Also, floats must hold its inputs, and its outputs are FLOAT, HALF or BFLOAT16.
Outcome<> check_real_node(const Node& node);
Outcome<> check_pointwise(const Program& program, const Node& node);

// These add free pointwise nodes whose results have the dims of the given tensors.

/// Those that lead up to that input of the first node, and to no other.
void add_leaders(const Partition& partition, std::string_view port, Nodes& nodes);
/// Those that follow from `sources`, and read no other result of the nodes that are not pointwise.
void add_followers(const Partition& partition, const std::vector<const Tensor*>& sources,
                   Nodes& nodes);
/// Those that are joined to the first node, by way of one another or of an input that they share.
void add_neighbours(const Partition& partition, Nodes& nodes);

}  // namespace crosswarp::graph::cpu::vector
