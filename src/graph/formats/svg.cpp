// A diagram as SVG. The nodes of one step are laid out in a frame of their own, and the frames and
// the other boxes are then laid out as wholes, so a frame never takes in a stranger.
#include <fmt/format.h>

#include <algorithm>

#include "graph/formats/diagram.h"
#include "graph/formats/layers.h"

namespace crosswarp::graph {
namespace drawing {
namespace {

/// Of a monospace font of 12 pixels.
constexpr double letter_width = 7.3;
constexpr double line_height = 16;
constexpr double padding = 8;
constexpr double margin = 20;
constexpr Point box_gap{24, 56};

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

/// Counting bytes leaves room for letters that are wider than Latin ones.
double width_of(std::string_view text) { return letter_width * text.size(); }

Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

/// A step's frame, or a box that belongs to none.
struct Cluster {
  std::vector<size_t> boxes;
  std::vector<size_t> arrows;             ///< Those with an end in it.
  std::vector<std::vector<Point>> lanes;  ///< Their waypoints inside it, relative to its corner.
  const std::string* label = nullptr;
  Point corner;
  Point size;
};

struct Picture {
  Point size;
  std::vector<Cluster> clusters;
  std::vector<Point> box_corners;
  std::vector<Point> box_sizes;
  std::vector<std::vector<Point>> waypoints;
};

std::vector<Point> box_sizes_of(const Diagram& diagram) {
  std::vector<Point> sizes;
  for (const Box& box : diagram.boxes) {
    double width = 0;
    for (const std::string& line : box.lines) width = std::max(width, width_of(line));
    sizes.push_back({width + 2 * padding, line_height * box.lines.size() + padding});
  }
  // Arrows end side by side on a box's top edge, each with its label.
  std::vector<double> label_widths(sizes.size());
  for (const Arrow& arrow : diagram.arrows) {
    label_widths[arrow.to] += width_of(arrow.label) * 0.75 + 2 * padding;
    sizes[arrow.to].x = std::max(sizes[arrow.to].x, label_widths[arrow.to]);
  }
  return sizes;
}

/// Places the cluster's boxes and lanes relative to its corner. All that is outside counts as one
/// point above and one below, so that an arrow that crosses the frame gets a lane past the boxes.
void place_inside(Cluster& cluster, const Diagram& diagram, Picture& picture) {
  const std::vector<size_t>& boxes = cluster.boxes;
  const size_t above = boxes.size();
  const size_t below = above + 1;
  const auto position_of = [&](size_t box, size_t outside) -> size_t {
    const auto found = std::lower_bound(boxes.begin(), boxes.end(), box);
    return found != boxes.end() && *found == box ? found - boxes.begin() : outside;
  };
  std::vector<Link> links;
  links.reserve(cluster.arrows.size() + 2 * boxes.size());
  std::vector<bool> is_entered(below + 1);
  std::vector<bool> is_left(below + 1);
  for (const size_t index : cluster.arrows) {
    const Arrow& arrow = diagram.arrows[index];
    links.push_back({position_of(arrow.from, above), position_of(arrow.to, below)});
    is_left[links.back().from] = is_entered[links.back().to] = true;
  }
  std::vector<Point> sizes(below + 1);
  for (size_t i = 0; i < boxes.size(); ++i) {
    sizes[i] = picture.box_sizes[boxes[i]];
    if (!is_entered[i]) links.push_back({above, i});
    if (!is_left[i]) links.push_back({i, below});
  }

  const Placement placement = place_in_layers(sizes, links, box_gap);
  Point inset{0, -box_gap.y};
  cluster.size = {placement.size.x, std::max(placement.size.y - 2 * box_gap.y, 0.0)};
  if (cluster.label) {
    cluster.size.x = std::max(cluster.size.x, width_of(*cluster.label)) + 2 * margin;
    cluster.size.y += 2 * margin + padding;
    inset = inset + Point{(cluster.size.x - placement.size.x) / 2, margin + padding};
  }
  for (size_t i = 0; i < boxes.size(); ++i) {
    picture.box_corners[boxes[i]] = placement.corners[i] + inset;
  }
  cluster.lanes = placement.waypoints;
  for (std::vector<Point>& lane : cluster.lanes) {
    for (Point& point : lane) point = point + inset;
  }
}

void add_waypoints(std::vector<Point>& route, const std::vector<Point>& points, Point origin) {
  for (const Point point : points) route.push_back(point + origin);
}

Picture picture_of(const Diagram& diagram) {
  Picture picture{.box_corners = std::vector<Point>(diagram.boxes.size()),
                  .box_sizes = box_sizes_of(diagram),
                  .waypoints = std::vector<std::vector<Point>>(diagram.arrows.size())};
  std::vector<Cluster>& clusters = picture.clusters;
  for (const std::string& label : diagram.group_labels) clusters.push_back({.label = &label});
  std::vector<size_t> cluster_of;
  for (const Box& box : diagram.boxes) {
    const size_t cluster = box.group.value_or(clusters.size());
    if (!box.group) clusters.emplace_back();
    clusters[cluster].boxes.push_back(cluster_of.size());
    cluster_of.push_back(cluster);
  }
  std::vector<Link> links;
  std::vector<size_t> outer_arrows;
  for (size_t index = 0; index < diagram.arrows.size(); ++index) {
    const Link link{cluster_of[diagram.arrows[index].from], cluster_of[diagram.arrows[index].to]};
    clusters[link.from].arrows.push_back(index);
    if (link.from == link.to) continue;
    clusters[link.to].arrows.push_back(index);
    outer_arrows.push_back(index);
    links.push_back(link);
  }

  std::vector<Point> sizes;
  for (Cluster& cluster : clusters) {
    place_inside(cluster, diagram, picture);
    sizes.push_back(cluster.size);
  }
  const Placement placement = place_in_layers(sizes, links, box_gap);
  const Point origin{margin, margin};
  picture.size = placement.size + origin + origin;
  for (size_t index = 0; index < clusters.size(); ++index) {
    const Point corner = clusters[index].corner = placement.corners[index] + origin;
    for (const size_t box : clusters[index].boxes) {
      picture.box_corners[box] = picture.box_corners[box] + corner;
    }
    for (size_t i = 0; i < clusters[index].arrows.size(); ++i) {
      add_waypoints(picture.waypoints[clusters[index].arrows[i]], clusters[index].lanes[i], corner);
    }
  }
  for (size_t i = 0; i < outer_arrows.size(); ++i) {
    std::vector<Point>& route = picture.waypoints[outer_arrows[i]];
    add_waypoints(route, placement.waypoints[i], origin);
    std::sort(route.begin(), route.end(), [](Point a, Point b) { return a.y < b.y; });
  }
  return picture;
}

std::string rectangle(Point corner, Point size, std::string_view style) {
  return fmt::format(R"(<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" {}/>)"
                     "\n",
                     corner.x, corner.y, size.x, size.y, style);
}

std::string caption(Point at, std::string_view text, std::string_view style) {
  if (text.empty()) return "";
  return fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\" {}>{}</text>\n", at.x, at.y, style,
                     xml_text(text));
}

/// Each arrow's points. Those that end on one box are in the order in which they come down to it.
std::vector<std::vector<Point>> routes_of(const Diagram& diagram, const Picture& picture) {
  std::vector<std::vector<Point>> routes;
  std::vector<std::vector<size_t>> arrivals(diagram.boxes.size());
  for (const Arrow& arrow : diagram.arrows) {
    const size_t index = routes.size();
    const Point size = picture.box_sizes[arrow.from];
    routes.push_back(picture.waypoints[index]);
    routes[index].insert(routes[index].begin(),
                         picture.box_corners[arrow.from] + Point{size.x / 2, size.y});
    arrivals[arrow.to].push_back(index);
  }
  for (size_t box = 0; box < arrivals.size(); ++box) {
    std::vector<size_t>& arrows = arrivals[box];
    std::sort(arrows.begin(), arrows.end(),
              [&](size_t a, size_t b) { return routes[a].back().x < routes[b].back().x; });
    const auto share_of = [&](size_t arrow) {
      return width_of(diagram.arrows[arrow].label) * 0.75 + 2 * padding;
    };
    double total = 0;
    for (const size_t arrow : arrows) total += share_of(arrow);
    double used = 0;
    for (const size_t arrow : arrows) {
      const double x = (used + share_of(arrow) / 2) / total * picture.box_sizes[box].x;
      routes[arrow].push_back(picture.box_corners[box] + Point{x, 0});
      used += share_of(arrow);
    }
  }
  return routes;
}

std::string curve(const std::vector<Point>& route) {
  std::string text = fmt::format("<path d=\"M{:.0f} {:.0f}", route[0].x, route[0].y);
  for (size_t i = 1; i < route.size(); ++i) {
    text += fmt::format("C{0:.0f} {1:.0f} {2:.0f} {1:.0f} {2:.0f} {3:.0f}", route[i - 1].x,
                        (route[i - 1].y + route[i].y) / 2, route[i].x, route[i].y);
  }
  return text + "\" fill=\"none\" stroke=\"#8a929c\" marker-end=\"url(#tip)\"/>\n";
}

}  // namespace
}  // namespace drawing

std::string to_svg(const Ir& ir, const std::vector<DrawnGroup>& groups) {
  using namespace drawing;
  const Diagram diagram = diagram_of(ir, groups);
  const Picture picture = picture_of(diagram);
  std::string text = fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )svg"
      R"svg(viewBox="0 0 {0:.0f} {1:.0f}" font-family="monospace" font-size="12" )svg"
      R"svg(text-anchor="middle">
<title>{2}</title>
<defs><marker id="tip" markerWidth="7" markerHeight="6" refX="7" refY="3" orient="auto">
<path d="M0 0L7 3L0 6z" fill="#8a929c"/></marker></defs>
)svg",
      picture.size.x, picture.size.y, xml_text(diagram.title));
  text += rectangle({}, picture.size, R"(fill="#ffffff")");
  for (const Cluster& cluster : picture.clusters) {
    if (!cluster.label) continue;
    text += rectangle(cluster.corner, cluster.size,
                      R"(rx="8" fill="#fff6e0" stroke="#c9962b" stroke-dasharray="5 3")");
    text += caption(cluster.corner + Point{padding, cluster.size.y - 6}, *cluster.label,
                    R"(text-anchor="start" font-size="10" fill="#7d5a0c")");
  }
  const std::vector<std::vector<Point>> routes = routes_of(diagram, picture);
  for (const std::vector<Point>& route : routes) text += curve(route);
  for (size_t index = 0; index < routes.size(); ++index) {
    text += caption(routes[index].back() + Point{0, -12}, diagram.arrows[index].label,
                    R"(font-size="9" fill="#30363d")");
  }
  for (size_t index = 0; index < diagram.boxes.size(); ++index) {
    const Box& box = diagram.boxes[index];
    Point at = picture.box_corners[index];
    text += rectangle(at, picture.box_sizes[index],
                      fmt::format(R"(rx="{}" fill="{}" stroke="#4a525c")",
                                  box.role == Role::operation ? 2 : 12, fill_colour_of(box.role)));
    at.x += picture.box_sizes[index].x / 2;
    for (const std::string& line : box.lines) {
      at.y += line_height;
      text += caption(at, line, &line == box.lines.data() ? R"(font-weight="bold")" : "");
    }
  }
  return text + "</svg>\n";
}

}  // namespace crosswarp::graph
