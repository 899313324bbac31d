// Shows a graph's plan, in words and as a drawing.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "graph/formats/drawing.h"
#include "graph/plan/state.h"

namespace crosswarp::graph {
namespace plan {
namespace {

std::string describe_nodes(const Step& step) {
  std::vector<std::string> nodes;
  nodes.reserve(step.claim.nodes.size());
  for (const Node* node : step.claim.nodes) {
    const std::string_view kind =
        node->op == Op::POINTWISE ? std::string_view(node->text("mode")) : name_of(node->op);
    nodes.push_back(fmt::format("'{}' ({})", node->name, lower_case(kind)));
  }
  return (nodes.size() > 1 ? "fuses " : "runs ") + join(nodes, ", ");
}

std::string describe_steps(const Plan& plan) {
  std::string text;
  const Schedule& schedule = plan.current_schedule();
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    const Step& step = schedule.steps[index];
    text += fmt::format("  step {}: {} {}\n", index + 1, step.engine_name(), describe_nodes(step));
    if (const Kernel* kernel = plan.built ? plan.built->kernel(index) : nullptr) {
      text += fmt::format("    {}\n", kernel->describe());
    }
    bool was_declined = false;
    for (const Refusal& refusal : schedule.refusals) {
      if (std::ranges::count(step.claim.nodes, refusal.node) == 0) continue;
      if (refusal.engine == step.engine) continue;  // It took the node with a later one.
      was_declined = true;
      text += fmt::format("    {} declined '{}': {}\n", refusal.engine->name(), refusal.node->name,
                          refusal.reason);
    }
    if (step.is_reference() && !plan.recipe.is_reference && !was_declined) {
      text += "    no engine of this back end has this operation\n";
    }
  }
  return text;
}

std::string describe_plan(const Graph::State& state, size_t index) {
  const Plan& plan = state.plans[index];
  const PlanFacts facts = facts_of(plan);
  std::string text = fmt::format("plan {}: {}", index, facts.name);
  if (plan.built) text += fmt::format(", workspace {} bytes", plan.built->workspace_bytes());
  if (plan.measured_seconds) text += fmt::format(", {:.3g} ms", *plan.measured_seconds * 1e3);
  const std::string barred = reason_to_bar(facts, state.filter);
  if (!barred.empty()) return text + ", removed: " + barred + '\n';
  if (!plan.failure.empty()) return text + ", failed: " + plan.failure + '\n';
  return text + (plan.built ? "\n" : ", not built\n");
}

/// The program that the steps point into. A shared plan has its own.
const Program& program_of(const Graph::State& state, const Plan& plan) {
  return plan.built ? plan.built->program() : *state.program;
}

std::string draw(const Graph::State& state, decltype(&graph::to_dot) format) {
  if (state.plans.empty()) return format(state.ir, {});
  const Plan& plan = state.plans[state.chosen.value_or(0)];
  const Program& program = program_of(state, plan);
  std::vector<DrawnGroup> groups;
  for (const Step& step : plan.current_schedule().steps) {
    groups.push_back({step.engine_name()});
    for (const Node* node : step.claim.nodes) {
      groups.back().nodes.push_back(node - program.nodes().data());
    }
  }
  return format(program.ir(), groups);
}

}  // namespace
}  // namespace plan

std::string Graph::explain() const {
  const State& state = *state_;
  std::string text =
      fmt::format("graph '{}', {}", ir().context.name, counted(ir().nodes.size(), "node"));
  if (state.plans.empty()) return text + ": no plans are listed yet, so build it first\n";

  const size_t shown = state.chosen.value_or(0);
  text += fmt::format(", on the {} back end", backend_name());
  if (!state.plans[shown].recipe.is_reference) text += fmt::format(" ({})", state.backend_device());
  text += '\n';
  if (!state.backend.fallback_reason.empty()) text += state.backend.fallback_reason + '\n';
  if (!state.device_properties.empty() && !(state.backend.plugin && state.backend.plugin->memory)) {
    text += "a host back end plans for the processor at hand, whatever the device properties\n";
  }
  text += plan::describe_plan(state, shown) + plan::describe_steps(state.plans[shown]);
  if (state.plans.size() > 1) text += "other plans:\n";
  for (size_t index = 0; index < state.plans.size(); ++index) {
    if (index != shown) text += "  " + plan::describe_plan(state, index);
  }
  return text;
}

std::string Graph::to_dot() const { return plan::draw(*state_, &graph::to_dot); }
std::string Graph::to_svg() const { return plan::draw(*state_, &graph::to_svg); }

}  // namespace crosswarp::graph
