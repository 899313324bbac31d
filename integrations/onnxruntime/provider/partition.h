// Divides the nodes that we can run into the fewest subgraphs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "operators/operators.h"
#include "provider/read_graph.h"

namespace crosswarp::onnx::provider {

/// Whether ONNX Runtime may give what we leave to its CPU provider.
enum class Fallback : uint8_t { allowed, off };

struct Division {
  std::vector<Verdict> verdicts;  ///< One for each node.
  /// The nodes of each subgraph. No path leaves one and comes back, even through another.
  std::vector<std::vector<int>> subgraphs;
};

Division divide(const OfferedGraph& offered, const Target& target, Fallback fallback);

/// The names of the values whose contents the lowering of these nodes needs.
std::set<std::string> needed_contents(const Model& model, const Division& division,
                                      const std::vector<int>& nodes);

}  // namespace crosswarp::onnx::provider
