// Copies ONNX Runtime's graphs into Models.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/model.h"
#include "provider/api.h"

namespace crosswarp::onnx::provider {

struct OfferedNode {
  const OrtNode* handle = nullptr;
  bool holds_graph = false;  ///< What its graphs read from outside follows its own inputs.
  std::string owner;         ///< The provider that has it already, if any.
};

/// A graph that ONNX Runtime offers, without the bytes of its large constants.
struct OfferedGraph {
  Model model;
  std::vector<OfferedNode> nodes;  ///< One for each of the model's.
  std::string scope;               ///< Empty for the main graph; else "PARENT_NODE/GRAPH".
};

OfferedGraph read_offered_graph(const OrtGraph* graph);

/// By name. It lets the subgraphs of one graph share them.
using SharedConstants = std::map<std::string, ArrayPtr>;

/// The inputs and outputs are in the order of `fused`, the node that stands for `graph`.
Model read_subgraph(const OrtGraph* graph, const OrtNode* fused, SharedConstants& constants);

}  // namespace crosswarp::onnx::provider
