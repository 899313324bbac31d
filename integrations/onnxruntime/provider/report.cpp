#include "provider/report.h"

#include <fmt/core.h>

#include "base/text.h"

namespace crosswarp::onnx::provider {
namespace {

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : to_utf8(text)) {
    if (character == '"' || character == '\\' || static_cast<unsigned char>(character) < ' ') {
      quoted += fmt::format("\\u{:04x}", int{character});
    } else {
      quoted += character;
    }
  }
  return quoted + '"';
}

std::string first_result(const Model& model, const Node& node) {
  for (const int output : node.outputs) {
    if (output != absent) return model.values[output].name;
  }
  return node.name;
}

}  // namespace

void Report::add(const OfferedGraph& offered, const Division& division) {
  const Model& model = offered.model;
  std::vector<int> subgraph_of(model.nodes.size(), absent);
  for (const std::vector<int>& nodes : division.subgraphs) {
    for (const int node : nodes) subgraph_of[node] = subgraph_count_;
    ++subgraph_count_;
  }
  for (size_t i = 0; i < model.nodes.size(); ++i) {
    const Node& node = model.nodes[i];
    const std::string& owner = offered.nodes[i].owner;
    if (owner == provider_name) continue;
    const auto [place, is_new] =
        places_.emplace(offered.scope + '\n' + first_result(model, node), entries_.size());
    if (is_new) entries_.emplace_back();
    if (!is_new && !owner.empty()) continue;
    entries_[place->second] = {
        offered.scope, node.name, node.domain, node.op, division.verdicts[i].why_not,
        subgraph_of[i]};
  }
}

std::string Report::to_json(const Target& target) const {
  std::string json = fmt::format(R"({{"schema": 1, "backend": {}, "precision": "{}", "nodes": [)",
                                 json_string(target.backend),
                                 target.precision == Precision::bf16 ? "bf16" : "f32");
  // A division that ONNX Runtime only asked about leaves gaps in the numbers.
  std::map<int, size_t> numbers;
  for (const Entry& entry : entries_) {
    const std::string subgraph =
        entry.subgraph == absent
            ? "null"
            : std::to_string(numbers.emplace(entry.subgraph, numbers.size()).first->second);
    json += &entry == entries_.data() ? "\n" : ",\n";
    json += fmt::format(
        R"(  {{"name": {}, "op": {}, "domain": {}, "scope": {}, "subgraph": {}, "why_not": {}}})",
        json_string(entry.name), json_string(entry.op), json_string(entry.domain),
        json_string(entry.scope), subgraph, json_string(entry.why_not));
  }
  return json + "\n]}\n";
}

}  // namespace crosswarp::onnx::provider
