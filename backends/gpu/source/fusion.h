// Grows a claim over the elementwise nodes around its anchor, `nodes[0]`. Chains run every such
// node, in every type and layout, so these never fail. chain.h turns what they add into device
// code.
#pragma once

#include <algorithm>
#include <vector>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::gpu {

using Nodes = std::vector<const Node*>;

inline bool holds(const Nodes& nodes, const Node* node) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

/// Each element of such a node's one result follows from its index, and from its inputs there.
inline bool is_elementwise(Op op) {
  return op == Op::POINTWISE || op == Op::BATCHNORM_INFERENCE || op == Op::RNG ||
         op == Op::BLOCK_SCALE_DEQUANTIZE;
}
inline const Tensor& result_of(const Node& node) { return *node.outputs.begin()->second; }
/// The claim's first node that is not elementwise. The planner sorts claims, so `build` needs this.
const Node& anchor_of(const Nodes& nodes);

/// How often a kernel calls a prologue's `take` for each element. With `once`, the prologue may
/// hold nodes whose results escape, and `take` stores them.
enum class Visits : uint8_t { any, once };

/// Adds nodes that lead up to the anchor's input at `port`, and to none of its other ports.
void add_leaders(const Partition& partition, std::string_view port, Nodes& nodes,
                 Visits visits = Visits::any);
/// Adds nodes that follow from `result`, an output of the anchor, and have its dims; and those that
/// only feed them. They read no other output of the anchor.
void add_followers(const Partition& partition, const Tensor& result, Nodes& nodes);
/// For an anchor that is elementwise itself: adds what joins it, by results or by shared inputs.
void add_neighbours(const Partition& partition, Nodes& nodes);

}  // namespace crosswarp::graph::gpu
