// Chooses the nodes to give cuDNN. It gets the largest group that it has an engine for: all that is
// connected; else one heavy node with the light ones around it; else with fewer and fewer of them.
#include "cudnn/engine.h"

#include <algorithm>

#include "cudnn/kernel.h"
#include "cudnn/lower/lower.h"

namespace crosswarp::graph::cudnn {
namespace {

using Nodes = std::vector<const Node*>;

/// The frontend's own limit on an operation graph.
constexpr size_t most_nodes = 50;

bool is_light(const Node& node) { return role_of(node.op) == Role::light; }
bool is_fusable(const Node& node) { return is_light(node) || role_of(node.op) == Role::heavy; }

enum class Direction : uint8_t { producers, consumers, both };

/// `start`, and the free nodes that it reaches through such as pass `admits`, in the program's
/// order.
Nodes reach(const Partition& partition, const Node& start, Direction direction,
            bool (*admits)(const Node&)) {
  const Program& program = partition.program();
  Nodes found{&start};
  const auto visit = [&](const Node* node) {
    if (node && found.size() < most_nodes && admits(*node) &&
        std::ranges::count(found, node) == 0 && partition.can_fuse({node})) {
      found.push_back(node);
    }
  };
  for (size_t next = 0; next < found.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    const Node& node = *found[next];
    for (const auto& [port, tensor] : node.inputs) {
      if (direction != Direction::consumers) visit(program.producer(*tensor));
    }
    for (const auto& [port, tensor] : node.outputs) {
      if (direction == Direction::producers) break;
      for (const Node* reader : program.consumers(*tensor)) visit(reader);
    }
  }
  std::ranges::sort(found);
  return found;
}

/// The heavy node that a light one feeds, if there is one.
const Node* heavy_reader_of(const Partition& partition, const Node& node) {
  for (const Node* light : reach(partition, node, Direction::consumers, is_light)) {
    for (const auto& [port, tensor] : light->outputs) {
      for (const Node* reader : partition.program().consumers(*tensor)) {
        if (role_of(reader->op) == Role::heavy && partition.can_fuse({reader})) return reader;
      }
    }
  }
  return nullptr;
}

/// The groups to try, largest first.
std::vector<Nodes> groups_around(const Partition& partition, const Node& heavy) {
  std::vector<Nodes> groups{reach(partition, heavy, Direction::both, is_fusable),
                            reach(partition, heavy, Direction::both, is_light)};
  const Nodes before = reach(partition, heavy, Direction::producers, is_light);
  for (Nodes after = reach(partition, heavy, Direction::consumers, is_light); !after.empty();
       after.pop_back()) {
    groups.push_back(before);
    groups.back().insert(groups.back().end(), after.begin() + 1, after.end());
    groups.push_back(after);
  }
  return groups;
}

/// Light nodes beside heavy ones are left free, for generated kernels to fuse with their own.
bool is_whole_program(const Program& program, const Nodes& nodes) {
  return std::ranges::all_of(program.nodes(), [&](const Node& node) {
    return node.op == Op::RESHAPE || node.op == Op::SLICE || std::ranges::count(nodes, &node) != 0;
  });
}

class CudnnEngine final : public Engine {
 public:
  explicit CudnnEngine(const Gpu& gpu) : gpu_(gpu), graphs_(gpu) {}

  std::string name() const override { return "cudnn"; }
  bool handles(Op op) const override { return role_of(op) != Role::none; }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    return guarded([&] {
      if (!is_fusable(node)) return claim_group(partition.program(), {&node});
      const Node* heavy = is_light(node) ? heavy_reader_of(partition, node) : &node;
      if (heavy) return claim_around(partition, *heavy, node);
      const Nodes group = reach(partition, node, Direction::both, is_light);
      if (!is_whole_program(partition.program(), group) || !partition.can_fuse(group)) {
        decline("it is in no group that cuDNN has an engine for");
      }
      return claim_group(partition.program(), group);
    });
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices& /*choices*/) const override {
    return guarded([&] {
      return make_kernel(gpu_, program, static_cast<const OperationGraph&>(*claim.catalogue),
                         claim.configuration.name);
    });
  }

 private:
  Claim claim_group(const Program& program, const Nodes& nodes) const {
    std::string reason;
    for (const Description& description : lower(program, nodes, gpu_.versions())) {
      const Outcome<std::shared_ptr<const OperationGraph>> graph = graphs_.find(description);
      if (graph) return {.nodes = nodes, .catalogue = *graph, .configuration = (*graph)->best()};
      reason = graph.error().message;
    }
    decline(reason);
  }

  /// The best group of `heavy`, which must hold `node`.
  Claim claim_around(const Partition& partition, const Node& heavy, const Node& node) const {
    std::vector<Nodes> tried;
    std::string reason = "this plan does not fuse it";
    for (const Nodes& group : groups_around(partition, heavy)) {
      if (group.size() > most_nodes || std::ranges::count(tried, group) != 0) continue;
      tried.push_back(group);
      if (!partition.can_fuse(group)) continue;
      Outcome<Claim> found = guarded([&] { return claim_group(partition.program(), group); });
      const bool holds_node = std::ranges::count(group, &node) != 0;
      if (found && holds_node) return std::move(*found);
      if (found) break;
      if (holds_node) reason = found.error().message;
    }
    decline(reason);
  }

  const Gpu& gpu_;
  mutable OperationGraphs graphs_;
};

/// cuDNN draws other random bits than the generated kernels do. A backward pass is a graph of its
/// own, so only a rule on what both passes share can keep them on the same side.
class DropoutGuard final : public Engine {
 public:
  DropoutGuard(const Engine& generated, const Gpu& gpu) : generated_(generated), gpu_(gpu) {}

  std::string name() const override { return generated_.name(); }
  bool handles(Op op) const override { return generated_.handles(op); }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    Outcome<Claim> found = generated_.claim(partition, node);
    const auto is_cudnns = [&](const Node* each) {
      return needs_cudnn_dropout(*each, gpu_.versions());
    };
    if (!found || std::ranges::none_of(found->nodes, is_cudnns)) return found;
    return declined(
        "its dropout mask would differ from cuDNN's in the other pass; set "
        "CROSSWARP_BACKEND=nvrtc to run both passes on generated kernels");
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices& choices) const override {
    return generated_.build(program, claim, choices);
  }

 private:
  const Engine& generated_;
  const Gpu& gpu_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Gpu& gpu) { return std::make_unique<CudnnEngine>(gpu); }

std::unique_ptr<Engine> without_cudnn_dropout(const Engine& generated, const Gpu& gpu) {
  return std::make_unique<DropoutGuard>(generated, gpu);
}

}  // namespace crosswarp::graph::cudnn
