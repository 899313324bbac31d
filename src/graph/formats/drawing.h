#pragma once

#include <string>
#include <vector>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph {

/// Nodes that run as one step, by their positions in `Ir::nodes`.
struct DrawnGroup {
  std::string label;
  std::vector<size_t> nodes;
};

/// The graph need not be valid.
std::string to_dot(const Ir& ir, const std::vector<DrawnGroup>& groups);
std::string to_svg(const Ir& ir, const std::vector<DrawnGroup>& groups);

}  // namespace crosswarp::graph
