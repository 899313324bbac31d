// A chain computes each value that it needs from the claim's nodes, again if another chain has, so
// a node whose result does not escape may have any dims. One whose result escapes must be visited
// once for each element, so it must have the chain's dims.
#include "gpu/source/fusion.h"

#include "gpu/source/chain_body.h"

namespace crosswarp::graph::gpu {
namespace fusion {
namespace {

/// Longer chains gain little, and take registers and the compiler's time.
constexpr size_t max_nodes = 32;

bool finds_its_memory(const Program& program, const Nodes& nodes, const Node& node) {
  return !is_elementwise(node.op) || std::ranges::none_of(node.inputs, [&](const auto& input) {
    return needs_memory(input.first) && holds(nodes, program.producer(*input.second));
  });
}

bool is_candidate(const Nodes& nodes, const Node* node) {
  return node && nodes.size() < max_nodes && is_elementwise(node->op) && !holds(nodes, node);
}

bool try_to_add(const Partition& partition, const Node* node, Nodes& nodes) {
  nodes.push_back(node);
  const auto is_sound = [&](const Node* member) {
    return finds_its_memory(partition.program(), nodes, *member);
  };
  if (std::ranges::all_of(nodes, is_sound) && partition.can_fuse(nodes)) return true;
  nodes.pop_back();
  return false;
}

bool has_dims(const Node& node, const Dims& dims) { return logical_dims(result_of(node)) == dims; }

/// Whether a chain that is given `result` can compute all of the node's inputs.
bool is_at_hand(const Program& program, const Nodes& nodes, const Node& node,
                const Tensor* result) {
  Nodes reached{&node};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [port, input] : reached[next]->inputs) {
      const Node* producer = program.producer(*input);
      if (input.get() == result || !holds(nodes, producer) || holds(reached, producer)) continue;
      if (!is_elementwise(producer->op)) return false;
      reached.push_back(producer);
    }
  }
  return true;
}

bool feeds_only_chains(const Program& program, const Nodes& nodes, const Tensor& tensor) {
  return tensor.is_virtual && std::ranges::all_of(program.consumers(tensor), [&](const Node* node) {
           return is_elementwise(node->op) && holds(nodes, node);
         });
}

/// Adds the nodes that only serve those from `first` on.
void add_feeders(const Partition& partition, size_t first, const Tensor* result, Nodes& nodes) {
  const Program& program = partition.program();
  for (size_t next = first; next < nodes.size(); ++next) {
    for (const auto& [port, input] : nodes[next]->inputs) {
      const Node* producer = program.producer(*input);
      if (is_candidate(nodes, producer) && feeds_only_chains(program, nodes, *input) &&
          is_at_hand(program, nodes, *producer, result)) {
        try_to_add(partition, producer, nodes);
      }
    }
  }
}

bool reads_elsewhere(const Node& anchor, std::string_view port, const Tensor& tensor) {
  Node others = anchor;
  others.inputs.erase(others.inputs.find(port));
  return std::ranges::any_of(tensors_read_by(others),
                             [&](const TensorPtr& read) { return read.get() == &tensor; });
}

}  // namespace
}  // namespace fusion

const Node& anchor_of(const Nodes& nodes) {
  return **std::ranges::find_if(nodes, [](const Node* node) { return !is_elementwise(node->op); });
}

void add_leaders(const Partition& partition, std::string_view port, Nodes& nodes, Visits visits) {
  const Program& program = partition.program();
  const Node& anchor = *nodes[0];
  const Tensor* input = anchor.input(port);
  if (!input) return;
  const auto add_producer = [&](const Tensor& tensor) {
    const Node* producer = program.producer(tensor);
    if (!fusion::is_candidate(nodes, producer) || fusion::reads_elsewhere(anchor, port, tensor)) {
      return;
    }
    if (!escapes(program, nodes, tensor) ||
        (visits == Visits::once && fusion::has_dims(*producer, logical_dims(*input)))) {
      fusion::try_to_add(partition, producer, nodes);
    }
  };
  size_t next = nodes.size();
  for (add_producer(*input); next < nodes.size(); ++next) {
    for (const auto& operand : nodes[next]->inputs) add_producer(*operand.second);
  }
}

void add_followers(const Partition& partition, const Tensor& result, Nodes& nodes) {
  const Program& program = partition.program();
  const size_t first = nodes.size();
  const Dims dims = logical_dims(result);
  std::vector<const Tensor*> results{&result};
  for (size_t next = 0; next < results.size(); ++next) {
    for (const Node* node : program.consumers(*results[next])) {
      if (fusion::is_candidate(nodes, node) && fusion::has_dims(*node, dims) &&
          fusion::is_at_hand(program, nodes, *node, &result) &&
          fusion::try_to_add(partition, node, nodes)) {
        results.push_back(&result_of(*node));
      }
    }
  }
  fusion::add_feeders(partition, first, &result, nodes);
}

void add_neighbours(const Partition& partition, Nodes& nodes) {
  const Program& program = partition.program();
  const Dims dims = logical_dims(result_of(*nodes[0]));
  const auto offer = [&](const Node* node) {
    if (fusion::is_candidate(nodes, node) && fusion::has_dims(*node, dims)) {
      fusion::try_to_add(partition, node, nodes);
    }
  };
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const Ports* ports : {&nodes[next]->inputs, &nodes[next]->outputs}) {
      for (const auto& [port, tensor] : *ports) {
        if (logical_dims(*tensor) != dims) continue;
        offer(program.producer(*tensor));
        for (const Node* reader : program.consumers(*tensor)) offer(reader);
      }
    }
  }
  fusion::add_feeders(partition, 0, nullptr, nodes);
}

}  // namespace crosswarp::graph::gpu
