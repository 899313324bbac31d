// Listing a graph's plans, and building them.
#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "graph/formats/ir_json.h"
#include "graph/plan/candidates.h"
#include "graph/plan/state.h"

namespace crosswarp::graph {
namespace plan {
namespace {

Failure misused(std::string message) {
  return reported({ErrorCode::INVALID_VALUE, std::move(message)});
}

/// Everything that decides a plan's kernels.
std::string identity_of(const Graph::State& state, const Plan& plan) {
  std::string identity = state.backend.name + ' ' + state.backend_device();
  for (const Step& step : plan.schedule.steps) {
    identity += ' ' + step.engine_name() + step.claim.configuration.name;
    for (const Node* node : step.claim.nodes) {
      identity += fmt::format(",{}", node - state.program->nodes().data());
    }
    for (const auto& [type, value] : step.choices) {
      identity += fmt::format(":{}={}", name_of(type), value);
    }
  }
  for (const TensorPtr& tensor : state.program->tensors()) {
    if (tensor->weights_id != 0)
      identity += fmt::format(" {}#{}", tensor->slot, tensor->weights_id);
  }
  if (state.program->ir().context.allows_bf16_products) identity += " bf16";
  return identity + to_json(state.program->ir());
}

/// Builds the plan unless a filter removes it. The result is why it cannot be used, or empty.
std::string try_to_build(Graph::State& state, Plan& plan) {
  std::string barred = reason_to_bar(facts_of(plan), state.filter);
  if (!barred.empty()) return barred;
  if (plan.built || !plan.failure.empty()) return plan.failure;
  const auto build = [&] {
    return Executable::build(state.program, state.backend, plan.recipe, &plan.schedule);
  };
  const Outcome<std::shared_ptr<const Executable>> built =
      state.cache ? state.cache->state().executables.find_or(identity_of(state, plan), build)
                  : build();
  if (!built) return plan.failure = built.error().message;
  plan.built = *built;
  return reason_to_bar(facts_of(plan), state.filter);
}

Outcome<size_t> first_usable_plan(Graph::State& state) {
  if (state.plans.empty()) {
    return misused("the graph has no plans: call create_execution_plans() first, or build(modes)");
  }
  if (state.chosen && try_to_build(state, state.plans[*state.chosen]).empty()) return *state.chosen;
  state.chosen.reset();
  std::string reasons;
  for (size_t index = 0; index < state.plans.size(); ++index) {
    const std::string reason = try_to_build(state, state.plans[index]);
    if (reason.empty()) return index;
    reasons += fmt::format("\n  plan {}, {}: {}", index, facts_of(state.plans[index]).name, reason);
  }
  for (const Refusal& refusal : state.plans[0].current_schedule().refusals) {
    reasons += fmt::format("\n  {} declined node '{}': {}", refusal.engine->name(),
                           refusal.node->name, refusal.reason);
  }
  const bool is_any_barred = std::ranges::any_of(state.plans, [&](const Plan& plan) {
    return !reason_to_bar(facts_of(plan), state.filter).empty();
  });
  return reported(declined(fmt::format(
      "no execution plan is left. {}, or list more plans with the modes B and FALLBACK.{}",
      is_any_barred ? "Loosen the filters" : "Mend the cause below", reasons)));
}

}  // namespace
}  // namespace plan

Outcome<> Graph::State::prepare_to_plan() {
  if (!program) return plan::misused("call build_operation_graph() before asking for plans");
  if (!plans.empty()) return {};
  const auto is_output = [&](const TensorPtr& tensor) {
    return !tensor->is_virtual && program->producer(*tensor);
  };
  if (!program->nodes().empty() && std::ranges::none_of(program->tensors(), is_output)) {
    return plan::reported({ErrorCode::ATTRIBUTE_NOT_SET,
                           "every result of the graph is virtual, so it would write nothing: call "
                           "set_output(true) on those that you want"});
  }
  Outcome<plan::ChosenBackend> found = plan::choose_backend(device_properties, ir.context.backend);
  if (!found) return plan::reported(found.error());
  if (found->plugin != backend.plugin || found->is_forced != backend.is_forced) {
    known_strategies.clear();
  }
  backend = std::move(*found);
  return {};
}

const std::vector<plan::Candidate>& Graph::State::strategies() {
  if (known_strategies.empty()) known_strategies = strategies_for(*program, backend);
  return known_strategies;
}

void Graph::State::list(plan::Candidate candidate) {
  if (std::ranges::count(plans, candidate.recipe, &plan::Plan::recipe) != 0) return;
  plans.push_back({std::move(candidate.recipe), std::move(candidate.schedule)});
}

void Graph::State::list(const plan::Recipe& recipe) {
  list(candidate_of(*program, recipe, plan::make_schedule(*program, backend.plugin, recipe)));
}

void Graph::State::remember_choice(uint64_t key) const {
  if (!cache || !chosen) return;
  const plan::Plan& best = plans[*chosen];
  const std::lock_guard held(cache->state().lock);
  const auto [entry, is_new] = cache->state().recipes.try_emplace({backend.name, to_hex(key)});
  // For another shape, a library's heuristics know better than their own answer for this one.
  const bool is_guess = !best.recipe.configurations.empty() && !best.measured_seconds;
  if (is_guess && !is_new) return;
  entry->second = best.recipe;
  if (is_guess) entry->second.configurations.clear();
}

Outcome<const plan::Plan*> Graph::State::plan_at(std::optional<int64_t> index) const {
  if (!index && chosen) return &plans[*chosen];
  if (index && *index >= 0 && *index < std::ssize(plans)) return &plans[*index];
  return plan::reported(
      {ErrorCode::GRAPH_EXECUTION_FAILED,
       index ? fmt::format("there is no plan at index {}: the graph has {}", *index, plans.size())
             : "the graph has no built plan: call build_plans() first, or build(modes)"});
}

Outcome<> Graph::create_plans(const std::vector<Heuristic>& heuristics) {
  State& state = *state_;
  if (Outcome<> ready = state.prepare_to_plan(); !ready) return ready;
  if (heuristics.empty()) return plan::misused("no heuristic mode is given: give A, B or FALLBACK");
  if (state.cache) {
    KernelCache::State& cache = state.cache->state();
    const std::pair entry{state.backend.name, to_hex(key())};
    const std::lock_guard held(cache.lock);
    if (const auto known = cache.recipes.find(entry); known != cache.recipes.end()) {
      state.list(known->second);
    }
  }
  const auto kept = std::ssize(state.plans);
  for (const Heuristic heuristic : heuristics) {
    for (plan::Candidate& each : candidates_for(*state.program, state.strategies(), heuristic)) {
      state.list(std::move(each));
    }
  }
  // A library's plans of every mode come before those that divide the graph in another way.
  if (!state.strategies()[0].recipe.configurations.empty()) {
    std::stable_partition(state.plans.begin() + kept, state.plans.end(),
                          [](const plan::Plan& each) {
                            return each.recipe.fuses && each.recipe.barred_engines.empty() &&
                                   !each.recipe.is_reference;
                          });
  }
  return {};
}

Outcome<int64_t> Graph::engine_count() {
  if (Outcome<> ready = state_->prepare_to_plan(); !ready) return ready.error();
  return plan::engine_count(state_->strategies());
}

Outcome<std::vector<Knob>> Graph::knobs_of_engine(int64_t engine) {
  if (Outcome<> ready = state_->prepare_to_plan(); !ready) return ready.error();
  Outcome<std::vector<Knob>> knobs = plan::knobs_of_engine(state_->strategies(), engine);
  if (!knobs) return plan::reported(knobs.error());
  return knobs;
}

Outcome<> Graph::create_plan(int64_t engine, const KnobChoices& choices) {
  if (Outcome<> ready = state_->prepare_to_plan(); !ready) return ready;
  Outcome<plan::Candidate> made =
      candidate_of_engine(*state_->program, state_->strategies(), engine, choices);
  if (!made) return plan::reported(made.error());
  // A caller counts on one more index for each call, so a repeated plan is listed again.
  state_->plans.push_back({std::move(made->recipe), std::move(made->schedule)});
  return {};
}

Outcome<> Graph::check_support() {
  const Outcome<size_t> index = plan::first_usable_plan(*state_);
  return index ? Outcome<>() : index.error();
}

Outcome<> Graph::build_plans(BuildPolicy policy) {
  const Outcome<size_t> index = plan::first_usable_plan(*state_);
  if (!index) return index.error();
  state_->chosen = *index;
  if (policy == BuildPolicy::ALL) {
    for (plan::Plan& other : state_->plans) plan::try_to_build(*state_, other);
  }
  // A later plan won only through this graph's own filters, which other graphs do not share.
  if (state_->cache && *index == 0) state_->remember_choice(key());
  if (plan::is_logging()) plan::write_log("INFO: " + explain());
  return {};
}

Outcome<> Graph::build_plan(int64_t index) {
  if (const auto found = state_->plan_at(index); !found) return found.error();
  plan::Plan& wanted = state_->plans[index];
  if (const std::string reason = plan::try_to_build(*state_, wanted); !reason.empty()) {
    return plan::reported({ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED,
                           fmt::format("plan {}, {}, cannot be used, as {}: choose another", index,
                                       facts_of(wanted).name, reason)});
  }
  state_->chosen = index;
  return {};
}

Outcome<> Graph::build(const std::vector<Heuristic>& heuristics, BuildPolicy policy) {
  if (Outcome<> fixed = build_operation_graph(); !fixed) return fixed;
  if (Outcome<> listed = create_plans(heuristics); !listed) return listed;
  return build_plans(policy);
}

int64_t Graph::plan_count() const { return std::ssize(state_->plans); }

Outcome<PlanFacts> Graph::plan_facts(std::optional<int64_t> index) const {
  const Outcome<const plan::Plan*> found = state_->plan_at(index);
  if (!found) return found.error();
  return facts_of(**found);
}

std::string Graph::backend_name() const {
  if (state_->plans.empty()) return "";
  return state_->plans[state_->chosen.value_or(0)].recipe.is_reference ? "reference"
                                                                       : state_->backend.name;
}

}  // namespace crosswarp::graph
