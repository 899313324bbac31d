#include "graph/formats/diagram.h"

#include <fmt/format.h>

#include <unordered_map>

#include "base/text.h"
#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::drawing {
namespace {

constexpr size_t max_line_bytes = 60;

std::string drawable(std::string_view raw) {
  std::string text = to_utf8(raw);
  for (char& c : text) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = ' ';
  }
  // XML has no place for U+FFFE and U+FFFF. They become U+FFFD.
  for (size_t at = 0; (at = text.find("\xef\xbf", at)) != std::string::npos; at += 2) {
    if (text[at + 2] == '\xbe' || text[at + 2] == '\xbf') text[at + 2] = '\xbd';
  }
  if (text.size() <= max_line_bytes) return text;
  size_t length = max_line_bytes;
  while ((text[length] & 0xc0) == 0x80) --length;
  return text.substr(0, length) + "...";
}

std::string shape_of(const Tensor& tensor) {
  std::string text = tensor.type == DataType::NOT_SET ? "" : lower_case(name_of(tensor.type));
  if (!tensor.dims.empty()) text += (text.empty() ? "" : " ") + to_text(tensor.dims);
  return drawable(text);
}

Box box_of(const Tensor& tensor, Role role) {
  Box box{role, {drawable(tensor.name)}};
  if (tensor.constant) {
    box.lines.push_back(
        std::visit([](auto value) { return fmt::format("= {}", value); }, *tensor.constant));
  } else {
    box.lines.push_back(shape_of(tensor));
  }
  std::erase(box.lines, "");
  if (box.lines.empty()) box.lines.emplace_back("tensor");
  return box;
}

std::string kind_of(const Node& node) {
  const std::string& mode = node.text("mode");
  if (node.op == Op::POINTWISE && !mode.empty()) return lower_case(mode);
  const bool shows_mode = node.op == Op::REDUCTION || node.op == Op::RESAMPLE;
  return lower_case(std::string(name_of(node.op)) + (shows_mode ? " " + mode : ""));
}

Box box_of(const Node& node) {
  Box box{Role::operation, {drawable(kind_of(node)), drawable(node.name)}};
  for (const auto& [name, region] : {std::pair{"score_mod:", node.score_mod.get()},
                                     std::pair{"score_mod_bprop:", node.score_mod_bprop.get()}}) {
    if (!region) continue;
    std::string line = name;
    for (const Node& inner : region->nodes) line += " " + kind_of(inner);
    box.lines.push_back(drawable(line));
  }
  return box;
}

/// The ports at which the node reads the tensor, where they tell its inputs apart.
std::string ports_of(const Node& node, const Tensor& tensor) {
  std::vector<std::string> ports;
  for (const auto& [port, input] : node.inputs) {
    if (input.get() == &tensor && node.inputs.size() > 1) ports.push_back(port);
  }
  return join(ports, ",");
}

}  // namespace

Diagram diagram_of(const Ir& ir, const std::vector<DrawnGroup>& groups) {
  Diagram diagram{drawable(ir.context.name)};
  std::unordered_map<const Tensor*, size_t> sources;
  for (size_t index = 0; index < ir.nodes.size(); ++index) {
    diagram.boxes.push_back(box_of(ir.nodes[index]));
    for (const auto& [port, tensor] : ir.nodes[index].outputs) sources[tensor.get()] = index;
  }
  for (const DrawnGroup& group : groups) {
    for (const size_t node : group.nodes) {
      if (node < ir.nodes.size()) diagram.boxes[node].group = diagram.group_labels.size();
    }
    diagram.group_labels.push_back(drawable(group.label));
  }

  for (size_t index = 0; index < ir.nodes.size(); ++index) {
    const Node& node = ir.nodes[index];
    for (const TensorPtr& tensor : tensors_read_by(node)) {
      const auto [source, is_new] = sources.emplace(tensor.get(), diagram.boxes.size());
      if (is_new) diagram.boxes.push_back(box_of(*tensor, Role::input));
      std::string label = ports_of(node, *tensor);
      if (source->second < ir.nodes.size()) label += " " + shape_of(*tensor);
      diagram.arrows.push_back({source->second, index, drawable(trim(label))});
    }
    for (const auto& [port, tensor] : node.outputs) {
      if (tensor->is_virtual) continue;
      diagram.arrows.push_back(
          {index, diagram.boxes.size(), node.outputs.size() > 1 ? drawable(port) : ""});
      diagram.boxes.push_back(box_of(*tensor, Role::output));
    }
  }
  return diagram;
}

const char* fill_colour_of(Role role) {
  if (role == Role::operation) return "#ffffff";
  return role == Role::input ? "#e3f0fc" : "#e2f5e4";
}

}  // namespace crosswarp::graph::drawing
