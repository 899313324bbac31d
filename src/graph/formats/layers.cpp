// Sugiyama's method. Vertices get rows by longest path. A link gets a narrow stand-in vertex in
// each row that it crosses. Sweeps then move each vertex to the mean of its neighbours, which both
// orders a row and spaces it.
#include "graph/formats/layers.h"

#include <algorithm>

namespace crosswarp::graph::drawing {
namespace {

/// Past this many stand-ins, further links go straight, which keeps the work nearly linear.
constexpr size_t max_stand_ins = 100'000;

struct Vertex {
  Point size;
  size_t row = 0;
  double centre = 0;
  std::vector<size_t> above;
  std::vector<size_t> below;
};

/// Each vertex lies as low as its readers allow, so that an input is drawn next to its first use.
std::vector<size_t> rows_of(size_t count, const std::vector<Link>& links) {
  std::vector<std::vector<size_t>> targets(count);
  std::vector<size_t> waits(count);
  for (const Link& link : links) {
    targets[link.from].push_back(link.to);
    ++waits[link.to];
  }
  std::vector<size_t> order;
  std::vector<bool> is_listed(count);
  const auto list = [&](size_t vertex) {
    if (!is_listed[vertex]) order.push_back(vertex);
    is_listed[vertex] = true;
  };
  for (size_t vertex = 0; vertex < count; ++vertex) {
    if (waits[vertex] == 0) list(vertex);
  }
  std::vector<size_t> rows(count);
  for (size_t next = 0, in_cycle = 0; next < count; ++next) {
    while (next == order.size()) list(in_cycle++);
    for (const size_t target : targets[order[next]]) {
      if (is_listed[target]) continue;
      rows[target] = std::max(rows[target], rows[order[next]] + 1);
      if (--waits[target] == 0) list(target);
    }
  }
  for (size_t next = count; next-- > 0;) {
    size_t& row = rows[order[next]];
    size_t nearest = count;
    for (const size_t target : targets[order[next]]) nearest = std::min(nearest, rows[target]);
    if (nearest != count && nearest > row) row = nearest - 1;
  }
  return rows;
}

/// Sorts a row by the wanted centres, and moves its vertices as little as keeps them apart.
void space_out(std::vector<size_t>& row, std::vector<Vertex>& vertices, double gap) {
  std::sort(row.begin(), row.end(), [&](size_t a, size_t b) {
    return vertices[a].centre != vertices[b].centre ? vertices[a].centre < vertices[b].centre
                                                    : a < b;
  });
  struct Block {
    size_t count;
    double left;
    double width;
  };
  std::vector<Block> blocks;
  for (const size_t index : row) {
    const Vertex& vertex = vertices[index];
    Block block{1, vertex.centre - vertex.size.x / 2, vertex.size.x + gap};
    while (!blocks.empty() && blocks.back().left + blocks.back().width > block.left) {
      const Block& before = blocks.back();
      const size_t count = before.count + block.count;
      const double left =
          (before.left * before.count + (block.left - before.width) * block.count) / count;
      block = {count, left, before.width + block.width};
      blocks.pop_back();
    }
    blocks.push_back(block);
  }
  auto next = row.begin();
  for (Block block : blocks) {
    for (; block.count > 0; --block.count) {
      Vertex& vertex = vertices[*next++];
      vertex.centre = block.left + vertex.size.x / 2;
      block.left += vertex.size.x + gap;
    }
  }
}

void sweep(std::vector<std::vector<size_t>>& rows, std::vector<Vertex>& vertices, double gap,
           std::vector<size_t> Vertex::* side) {
  for (size_t step = 0; step < rows.size(); ++step) {
    std::vector<size_t>& row = rows[side == &Vertex::above ? step : rows.size() - 1 - step];
    for (const size_t index : row) {
      const std::vector<size_t>& neighbours = vertices[index].*side;
      double sum = 0;
      for (const size_t neighbour : neighbours) sum += vertices[neighbour].centre;
      if (!neighbours.empty()) vertices[index].centre = sum / neighbours.size();
    }
    space_out(row, vertices, gap);
  }
}

/// Joins the vertices, and returns the stand-ins of each link.
std::vector<std::vector<size_t>> add_stand_ins(std::vector<Vertex>& vertices,
                                               const std::vector<Link>& links) {
  const size_t most = vertices.size() + max_stand_ins;
  std::vector<std::vector<size_t>> stand_ins;
  for (const Link& link : links) {
    std::vector<size_t>& chain = stand_ins.emplace_back();
    size_t last = link.from;
    const auto join_to = [&](size_t next) {
      vertices[last].below.push_back(next);
      vertices[next].above.push_back(last);
      last = next;
    };
    while (vertices[last].row + 1 < vertices[link.to].row && vertices.size() < most) {
      chain.push_back(vertices.size());
      vertices.push_back({.row = vertices[last].row + 1});
      join_to(chain.back());
    }
    join_to(link.to);
  }
  return stand_ins;
}

}  // namespace

Placement place_in_layers(const std::vector<Point>& sizes, const std::vector<Link>& links,
                          Point gap) {
  if (sizes.empty()) return {};
  std::vector<Vertex> vertices;
  for (const size_t row : rows_of(sizes.size(), links)) {
    vertices.push_back({sizes[vertices.size()], row});
  }
  const std::vector<std::vector<size_t>> stand_ins = add_stand_ins(vertices, links);

  std::vector<std::vector<size_t>> rows;
  std::vector<double> heights;
  for (size_t index = 0; index < vertices.size(); ++index) {
    const size_t row = vertices[index].row;
    rows.resize(std::max(rows.size(), row + 1));
    heights.resize(rows.size());
    rows[row].push_back(index);
    heights[row] = std::max(heights[row], vertices[index].size.y);
  }
  for (int round = 0; round < 4; ++round) {
    sweep(rows, vertices, gap.x, &Vertex::above);
    sweep(rows, vertices, gap.x, &Vertex::below);
  }

  std::vector<double> tops{0};
  for (const double height : heights) tops.push_back(tops.back() + height + gap.y);
  double left = vertices[0].centre;
  double right = left;
  for (const Vertex& vertex : vertices) {
    left = std::min(left, vertex.centre - vertex.size.x / 2);
    right = std::max(right, vertex.centre + vertex.size.x / 2);
  }
  Placement placement{{right - left, tops.back() - gap.y}};
  for (size_t index = 0; index < sizes.size(); ++index) {
    const Vertex& vertex = vertices[index];
    placement.corners.push_back({vertex.centre - vertex.size.x / 2 - left,
                                 tops[vertex.row] + (heights[vertex.row] - vertex.size.y) / 2});
  }
  for (const std::vector<size_t>& chain : stand_ins) {
    std::vector<Point>& points = placement.waypoints.emplace_back();
    for (const size_t index : chain) {
      const Vertex& vertex = vertices[index];
      points.push_back({vertex.centre - left, tops[vertex.row]});
      points.push_back({vertex.centre - left, tops[vertex.row] + heights[vertex.row]});
    }
  }
  return placement;
}

}  // namespace crosswarp::graph::drawing
