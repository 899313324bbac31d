// Places the vertices of a directed graph in rows, so that its edges point down.
#pragma once

#include <cstddef>
#include <vector>

namespace crosswarp::graph::drawing {

struct Point {
  double x = 0;
  double y = 0;
};

struct Link {
  size_t from = 0;
  size_t to = 0;
};

struct Placement {
  Point size;
  std::vector<Point> corners;  ///< The top left of each vertex.
  /// For each link, where it enters and leaves each row that it passes through.
  std::vector<std::vector<Point>> waypoints;
};

/// A link that closes a cycle has no waypoints.
Placement place_in_layers(const std::vector<Point>& sizes, const std::vector<Link>& links,
                          Point gap);

}  // namespace crosswarp::graph::drawing
