#pragma once

#include <map>
#include <set>
#include <string>

#include "crosswarp/graph/knob.h"

namespace crosswarp::graph::plan {

/// One way to run a graph. It names no shape, so it also serves the same graph at other sizes.
struct Recipe {
  bool is_reference = false;  ///< The reference interpreter runs every node.
  bool fuses = true;
  std::set<std::string> barred_engines;
  std::map<std::string, KnobChoices> choices;  ///< By engine. A step takes those in its range.
  /// Names from the catalogues of its steps, by the index of each step's first node.
  std::map<size_t, std::string> configurations;

  bool operator==(const Recipe&) const = default;
};

}  // namespace crosswarp::graph::plan
