// A run is a series of stages. In each, other providers' nodes run first, and then one subgraph of
// ours. Every node is put in the earliest stage that it can be in, which gives the fewest. Cheap
// nodes then sink towards their readers, so that a mask or a shape is worked out where it is used.
#include "provider/partition.h"

#include <algorithm>
#include <climits>

namespace crosswarp::onnx::provider {
namespace dividing {
namespace {

bool is_taken(const Verdict& verdict) { return verdict.why_not.empty(); }

std::string why_not_judged(const Model& model, const Node& node, const OfferedNode& offered) {
  if (!offered.owner.empty()) return offered.owner + " has it";
  if (offered.holds_graph) return "it is control flow; the graphs inside it are divided separately";
  for (const std::vector<int>* ports : {&node.inputs, &node.outputs}) {
    for (const int port : *ports) {
      if (port == absent || size_in_bytes(model.values[port].type) != 0) continue;
      const ElementType type = model.values[port].type;
      if (type == ElementType::undefined) return "it reads or makes a value that is no tensor";
      return "it reads or makes a tensor of type " + std::string(name_of(type));
    }
  }
  return "";
}

std::vector<Verdict> judge_all(const OfferedGraph& offered, const Target& target) {
  const Model& model = offered.model;
  std::vector<Known> known(model.values.size(), Known::when_running);
  for (size_t i = 0; i < known.size(); ++i) {
    if (model.values[i].constant) known[i] = Known::always;
  }
  std::vector<Verdict> verdicts(model.nodes.size());
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const Node& node = model.nodes[i];
    verdicts[i].why_not = why_not_judged(model, node, offered.nodes[i]);
    if (is_taken(verdicts[i])) verdicts[i] = judge(model, node, known, target);
    if (!is_taken(verdicts[i]) || verdicts[i].work != Work::on_host) continue;
    for (const int output : node.outputs) {
      if (output != absent) known[output] = Known::when_lowering;
    }
  }
  return verdicts;
}

struct Edge {
  int from = 0;
  int to = 0;
  int least_stages = 0;  ///< By which `to` must follow `from`.
};

/// In the order of their ends.
std::vector<Edge> edges_of(const Model& model, const std::vector<Verdict>& verdicts) {
  std::vector<Edge> edges;
  for (size_t to = 0; to < model.nodes.size(); ++to) {
    const std::vector<int>& inputs = model.nodes[to].inputs;
    for (size_t place = 0; place < inputs.size(); ++place) {
      const int from = inputs[place] == absent ? absent : model.values[inputs[place]].producer;
      if (from == absent) continue;
      const bool waits_for_contents = verdicts[from].work != Work::on_host &&
                                      std::ranges::count(verdicts[to].needs_contents, place) > 0;
      const bool ends_subgraph =
          is_taken(verdicts[from]) && (!is_taken(verdicts[to]) || waits_for_contents);
      edges.push_back({from, static_cast<int>(to), ends_subgraph ? 1 : 0});
    }
  }
  return edges;
}

std::vector<int> stages_of(const Model& model, const std::vector<Verdict>& verdicts) {
  const std::vector<Edge> edges = edges_of(model, verdicts);
  std::vector<int> stages(verdicts.size());
  for (const Edge& edge : edges) {
    stages[edge.to] = std::max(stages[edge.to], stages[edge.from] + edge.least_stages);
  }

  // What follows a product stays with it, where it may be fused.
  std::vector<char> stays(verdicts.size());
  for (size_t i = 0; i < stays.size(); ++i) {
    stays[i] = !is_taken(verdicts[i]) || verdicts[i].work == Work::products ? 1 : 0;
  }
  for (const Edge& edge : edges) {
    const bool are_together = is_taken(verdicts[edge.from]) && stages[edge.from] == stages[edge.to];
    if (are_together && stays[edge.from]) stays[edge.to] = 1;
  }

  std::vector<int> latest(verdicts.size(), INT_MAX);
  auto edge = edges.rbegin();
  for (int node = static_cast<int>(verdicts.size()) - 1; node >= 0; --node) {
    if (!stays[node] && latest[node] != INT_MAX) stages[node] = latest[node];
    for (; edge != edges.rend() && edge->to == node; ++edge) {
      latest[edge->from] = std::min(latest[edge->from], stages[node] - edge->least_stages);
    }
  }
  return stages;
}

bool has_reader_outside(const Model& model, const std::vector<int>& nodes) {
  for (const int node : nodes) {
    for (const int output : model.nodes[node].outputs) {
      if (output == absent) continue;
      if (model.values[output].is_output) return true;
      for (const int reader : model.values[output].consumers) {
        if (!std::ranges::binary_search(nodes, reader)) return true;
      }
    }
  }
  return false;
}

}  // namespace
}  // namespace dividing

Division divide(const OfferedGraph& offered, const Target& target, Fallback fallback) {
  using namespace dividing;
  Division division{judge_all(offered, target)};
  std::vector<Verdict>& verdicts = division.verdicts;
  const std::vector<int> stages = stages_of(offered.model, verdicts);
  std::map<int, std::vector<int>> by_stage;
  for (size_t node = 0; node < verdicts.size(); ++node) {
    if (is_taken(verdicts[node])) by_stage[stages[node]].push_back(static_cast<int>(node));
  }

  const bool shares_graph =
      fallback == Fallback::allowed && !std::ranges::all_of(verdicts, is_taken);
  const auto computes = [&](int node) { return verdicts[node].work >= Work::elementwise; };
  for (auto& [stage, nodes] : by_stage) {
    const char* why_not = nullptr;
    if (!has_reader_outside(offered.model, nodes)) {
      why_not = "nothing reads the results of its subgraph";
    } else if (shares_graph && std::ranges::none_of(nodes, computes)) {
      why_not = "its subgraph would only move data";
    }
    if (why_not) {
      for (const int node : nodes) verdicts[node].why_not = why_not;
    } else {
      division.subgraphs.push_back(std::move(nodes));
    }
  }
  return division;
}

std::set<std::string> needed_contents(const Model& model, const Division& division,
                                      const std::vector<int>& nodes) {
  std::set<std::string> names;
  for (const int node : nodes) {
    for (const size_t place : division.verdicts[node].needs_contents) {
      const int input = model.nodes[node].input(place);
      if (input != absent) names.insert(model.values[input].name);
    }
  }
  return names;
}

}  // namespace crosswarp::onnx::provider
