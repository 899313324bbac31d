// Each engine in turn is offered the nodes that are still free. What is left becomes a view or goes
// to the reference interpreter. The steps are then sorted, since fusion can reorder nodes.
#include "graph/plan/schedule.h"

#include <algorithm>
#include <functional>
#include <queue>

namespace crosswarp::graph {

bool escapes(const Program& program, const std::vector<const Node*>& nodes, const Tensor& result) {
  return !result.is_virtual ||
         std::ranges::any_of(program.consumers(result), [&](const Node* reader) {
           return std::ranges::find(nodes, reader) == nodes.end();
         });
}

namespace plan {
namespace {

std::optional<int64_t> view_offset_of(const Node& node) {
  if (node.op != Op::RESHAPE && node.op != Op::SLICE) return std::nullopt;
  const Tensor& x = *node.input("X");
  const Tensor& y = *node.output("Y");
  if (!y.is_virtual || x.is_pass_by_value || x.type != y.type) return std::nullopt;
  for (const Tensor* tensor : {&x, &y}) {
    if (tensor->ragged_offset || tensor->reordering != Reordering::NONE ||
        tensor->vector_count != 1 || size_in_bits(tensor->type) < 8) {
      return std::nullopt;
    }
  }
  int64_t offset = 0;
  for (size_t axis = 0; node.op == Op::SLICE && axis < x.dims.size(); ++axis) {
    if (y.dims[axis] > 1 && y.strides[axis] != x.strides[axis]) return std::nullopt;
    offset += node.list("starts")[axis] * x.strides[axis];
  }
  offset *= size_in_bits(x.type) / 8;
  return offset + span_bytes(y) <= span_bytes(x) ? std::optional(offset) : std::nullopt;
}

bool writes_by_value(const Node* node) {
  return std::ranges::any_of(node->outputs,
                             [](const auto& port) { return port.second->is_pass_by_value; });
}

class Scheduler final : public Partition {
 public:
  Scheduler(const Program& program, bool fuses)
      : program_(program), fuses_(fuses), step_of_(program.nodes().size(), unclaimed) {}

  const Program& program() const override { return program_; }

  bool can_fuse(const std::vector<const Node*>& nodes) const override {
    if (!std::ranges::all_of(nodes, [&](const Node* node) { return is_free(*node); })) return false;
    return nodes.size() == 1 || (fuses_ && !has_path_back(nodes));
  }

  bool is_free(const Node& node) const { return step_of_[index_of(&node)] == unclaimed; }

  void add(Step step) {
    std::vector<const Node*>& nodes = step.claim.nodes;
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    for (const Node* node : nodes) step_of_[index_of(node)] = steps_.size();
    steps_.push_back(std::move(step));
  }

  /// Of the steps that are ready, the one with the earliest node goes first.
  std::vector<Step> take_sorted_steps() {
    std::vector<size_t> waits(steps_.size());
    const auto for_each_follower = [&](size_t step, const auto& visit) {
      for (const Node* node : steps_[step].claim.nodes) {
        for_each_reader(*node, [&](size_t reader) {
          if (step_of_[reader] != step) visit(step_of_[reader]);
        });
      }
    };
    for (size_t step = 0; step < steps_.size(); ++step) {
      for_each_follower(step, [&](size_t follower) { ++waits[follower]; });
    }
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    const auto release = [&](size_t step) { ready.push(index_of(steps_[step].claim.nodes[0])); };
    for (size_t step = 0; step < steps_.size(); ++step) {
      if (waits[step] == 0) release(step);
    }
    std::vector<Step> sorted;
    while (!ready.empty()) {
      const size_t step = step_of_[ready.top()];
      ready.pop();
      for_each_follower(step, [&](size_t follower) {
        if (--waits[follower] == 0) release(follower);
      });
      sorted.push_back(std::move(steps_[step]));
    }
    return sorted;
  }

 private:
  static constexpr size_t unclaimed = SIZE_MAX;

  size_t index_of(const Node* node) const { return node - program_.nodes().data(); }

  template <class Visit>
  void for_each_reader(const Node& node, const Visit& visit) const {
    for (const auto& [port, tensor] : node.outputs) {
      for (const Node* reader : program_.consumers(*tensor)) visit(index_of(reader));
    }
  }

  /// A step that is already made counts as one node: to enter it is to reach all of its readers.
  bool has_path_back(const std::vector<const Node*>& nodes) const {
    enum Mark : char { unseen, member, seen };
    std::vector<Mark> marks(step_of_.size(), unseen);
    for (const Node* node : nodes) marks[index_of(node)] = member;
    std::vector<const Node*> outside;
    const auto reach = [&](size_t index) {
      if (marks[index] != unseen) return;
      const std::vector<const Node*> alone{&program_.nodes()[index]};
      for (const Node* node :
           step_of_[index] == unclaimed ? alone : steps_[step_of_[index]].claim.nodes) {
        marks[index_of(node)] = seen;
        outside.push_back(node);
      }
    };
    for (const Node* node : nodes) for_each_reader(*node, reach);
    bool is_back = false;
    while (!outside.empty() && !is_back) {
      const Node* node = outside.back();
      outside.pop_back();
      for_each_reader(*node, [&](size_t reader) {
        is_back |= marks[reader] == member;
        reach(reader);
      });
    }
    return is_back;
  }

  const Program& program_;
  bool fuses_;
  std::vector<size_t> step_of_;
  std::vector<Step> steps_;
};

KnobChoices choices_for(const Recipe& recipe, const Engine& engine, const Claim& claim) {
  KnobChoices taken;
  const auto wanted = recipe.choices.find(engine.name());
  if (wanted == recipe.choices.end()) return taken;
  for (const Knob& knob : claim.knobs) {
    const auto choice = wanted->second.find(knob.type);
    if (choice != wanted->second.end() && allows(knob, choice->second)) taken.insert(*choice);
  }
  return taken;
}

}  // namespace

bool allows(const Knob& knob, int64_t value) {
  return value >= knob.min_value && value <= knob.max_value &&
         (value - knob.min_value) % std::max<int64_t>(knob.stride, 1) == 0;
}

std::string Step::engine_name() const {
  if (engine) return engine->name();
  return view_offset_bytes ? "view" : "reference";
}

size_t Schedule::reference_steps() const {
  return std::ranges::count_if(steps, &Step::is_reference);
}

size_t first_node_index(const Program& program, const Step& step) {
  return step.claim.nodes[0] - program.nodes().data();
}

void apply_choices(const Program& program, const Recipe& recipe, Schedule& schedule) {
  for (Step& step : schedule.steps) {
    if (!step.engine) continue;
    step.choices = choices_for(recipe, *step.engine, step.claim);
    const auto wanted = recipe.configurations.find(first_node_index(program, step));
    if (!step.claim.catalogue || wanted == recipe.configurations.end()) continue;
    Outcome<Configuration> found = step.claim.catalogue->find(wanted->second);
    if (found) step.claim.configuration = std::move(*found);
  }
}

Schedule make_schedule(const Program& program, const Backend* backend, const Recipe& recipe,
                       std::vector<Refusal> failed_builds) {
  const bool uses_engines = backend && !recipe.is_reference;
  const size_t failures = failed_builds.size();
  std::vector<Refusal> refusals = std::move(failed_builds);
  Scheduler scheduler(program, recipe.fuses);
  for (const Engine* engine : uses_engines ? backend->engines : std::vector<const Engine*>{}) {
    const bool is_barred = recipe.barred_engines.contains(engine->name());
    for (const Node& node : program.nodes()) {
      if (!scheduler.is_free(node) || !engine->handles(node.op) || view_offset_of(node)) continue;
      if (std::any_of(refusals.begin(), refusals.begin() + failures, [&](const Refusal& failure) {
            return failure.engine == engine && failure.node == &node;
          })) {
        continue;
      }
      Outcome<Claim> claim =
          is_barred ? declined("this plan leaves it out") : engine->claim(scheduler, node);
      if (claim && !scheduler.can_fuse(claim->nodes)) {
        claim = declined("the nodes that it would fuse cannot run as one step of this plan");
      }
      if (claim && backend->memory && std::ranges::any_of(claim->nodes, writes_by_value)) {
        claim = declined("a result is pass-by-value, which a device cannot write: clear that flag");
      }
      if (!claim) {
        const std::string& reason = claim.error().message;
        if (!reason.empty()) refusals.push_back({engine, &node, reason});
        continue;
      }
      scheduler.add({engine, std::move(*claim)});
    }
  }
  for (const Node& node : program.nodes()) {
    if (!scheduler.is_free(node)) continue;
    scheduler.add({.claim = {.nodes = {&node}, .numerical_notes = {NumericalNote::STRICT_NAN_PROP}},
                   .view_offset_bytes = uses_engines ? view_offset_of(node) : std::nullopt});
  }
  Schedule schedule{scheduler.take_sorted_steps(), std::move(refusals)};
  apply_choices(program, recipe, schedule);
  return schedule;
}

}  // namespace plan
}  // namespace crosswarp::graph
