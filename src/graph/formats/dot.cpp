// A diagram in Graphviz's language. Each step of a plan is a cluster.
#include <fmt/format.h>

#include "graph/formats/diagram.h"

namespace crosswarp::graph {
namespace drawing {
namespace {

/// Graphviz reads backslash sequences and HTML entities even inside quotes.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

}  // namespace
}  // namespace drawing

std::string to_dot(const Ir& ir, const std::vector<DrawnGroup>& groups) {
  using namespace drawing;
  const Diagram diagram = diagram_of(ir, groups);
  std::string text = fmt::format("digraph \"{}\" {{\n", dot_text(diagram.title));
  text += "  node [shape=box, fontname=monospace, fontsize=11];\n";
  text += "  edge [fontname=monospace, fontsize=9];\n";
  std::vector<std::string> members(diagram.group_labels.size());
  for (size_t index = 0; index < diagram.boxes.size(); ++index) {
    const Box& box = diagram.boxes[index];
    std::string label;
    for (const std::string& line : box.lines)
      label += (label.empty() ? "" : "\\n") + dot_text(line);
    text +=
        fmt::format("  n{} [label=\"{}\", style=\"filled{}\", fillcolor=\"{}\"];\n", index, label,
                    box.role == Role::operation ? "" : ",rounded", fill_colour_of(box.role));
    if (box.group) members[*box.group] += fmt::format(" n{};", index);
  }
  for (size_t group = 0; group < members.size(); ++group) {
    text += fmt::format("  subgraph cluster_{} {{ label=\"{}\"; style=\"rounded,dashed\";{} }}\n",
                        group, dot_text(diagram.group_labels[group]), members[group]);
  }
  for (const Arrow& arrow : diagram.arrows) {
    text +=
        fmt::format("  n{} -> n{} [label=\"{}\"];\n", arrow.from, arrow.to, dot_text(arrow.label));
  }
  return text + "}\n";
}

}  // namespace crosswarp::graph
