// What a drawing of a graph shows, whatever its format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/formats/drawing.h"

namespace crosswarp::graph::drawing {

enum class Role : uint8_t { input, operation, output };

/// All text is UTF-8 without control characters, and short enough to draw.
struct Box {
  Role role = Role::operation;
  std::vector<std::string> lines;  ///< The first is its title.
  std::optional<size_t> group;
};

struct Arrow {
  size_t from = 0;
  size_t to = 0;
  std::string label;
};

/// A box for each node and for each tensor that has a buffer. A virtual tensor is only an arrow.
struct Diagram {
  std::string title;
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
  std::vector<std::string> group_labels;
};

Diagram diagram_of(const Ir& ir, const std::vector<DrawnGroup>& groups);

const char* fill_colour_of(Role role);

}  // namespace crosswarp::graph::drawing
