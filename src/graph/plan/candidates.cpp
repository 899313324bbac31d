#include "graph/plan/candidates.h"

#include <fmt/format.h>

#include <algorithm>

namespace crosswarp::graph::plan {
namespace {

bool divides_alike(const Schedule& left, const Schedule& right) {
  return std::ranges::equal(left.steps, right.steps, [](const Step& a, const Step& b) {
    return a.engine == b.engine && a.claim.nodes == b.claim.nodes;
  });
}

std::optional<size_t> first_catalogued_step(const Schedule& schedule) {
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    if (schedule.steps[index].claim.catalogue) return index;
  }
  return std::nullopt;
}

/// In the nth of these, each step has the nth of its configurations, or else its last.
std::vector<Candidate> ranked_forms(const Program& program, const Candidate& fused,
                                    Heuristic heuristic) {
  std::vector<std::vector<Configuration>> rankings;
  size_t count = 1;
  for (const Step& step : fused.schedule.steps) {
    rankings.emplace_back();
    if (step.claim.catalogue) rankings.back() = step.claim.catalogue->ranked(heuristic);
    count = std::max(count, rankings.back().size());
  }
  std::vector<Candidate> forms;
  for (size_t rank = 0; rank < count; ++rank) {
    Schedule schedule = fused.schedule;
    for (size_t step = 0; step < rankings.size(); ++step) {
      if (rankings[step].empty()) continue;
      schedule.steps[step].claim.configuration =
          rankings[step][std::min(rank, rankings[step].size() - 1)];
    }
    forms.push_back(candidate_of(program, fused.recipe, std::move(schedule)));
  }
  return forms;
}

/// How many ids the fused plan has.
int64_t fused_engine_count(const Candidate& fused) {
  const std::optional<size_t> step = first_catalogued_step(fused.schedule);
  return step ? fused.schedule.steps[*step].claim.catalogue->engine_count() : 1;
}

struct EngineAddress {
  const Candidate* strategy;
  std::optional<size_t> step;  ///< Set if the id is of this step's catalogue.
};

Outcome<EngineAddress> address_of(const std::vector<Candidate>& strategies, int64_t engine) {
  if (engine < 0 || engine >= engine_count(strategies)) {
    return Failure{ErrorCode::INVALID_VALUE,
                   fmt::format("there is no engine {}: this graph's ids run from 0 to {}", engine,
                               engine_count(strategies) - 1)};
  }
  const Candidate& fused = strategies[0];
  const int64_t beyond = engine - fused_engine_count(fused);
  if (beyond < 0) return EngineAddress{&fused, first_catalogued_step(fused.schedule)};
  return EngineAddress{&strategies[beyond + 1]};
}

Outcome<> check_choices(int64_t engine, const std::vector<Knob>& knobs,
                        const KnobChoices& choices) {
  for (const auto& [type, value] : choices) {
    const auto knob = std::ranges::find(knobs, type, &Knob::type);
    if (knob == knobs.end()) {
      return Failure{ErrorCode::INVALID_VALUE,
                     fmt::format("engine {} has no knob {}: get_knobs_for_engine() lists them",
                                 engine, name_of(type))};
    }
    if (!allows(*knob, value)) {
      return Failure{
          ErrorCode::INVALID_VALUE,
          fmt::format("knob {} of engine {} is {}: give {} to {}, in steps of {}", name_of(type),
                      engine, value, knob->min_value, knob->max_value, knob->stride)};
    }
  }
  return {};
}

}  // namespace

Candidate candidate_of(const Program& program, Recipe recipe, Schedule schedule) {
  recipe.configurations.clear();
  for (const Step& step : schedule.steps) {
    if (!step.claim.catalogue) continue;
    recipe.configurations[first_node_index(program, step)] = step.claim.configuration.name;
  }
  return {std::move(recipe), std::move(schedule)};
}

std::vector<Candidate> strategies_for(const Program& program, const ChosenBackend& backend) {
  const auto scheduled = [&](const Recipe& recipe) {
    return candidate_of(program, recipe, make_schedule(program, backend.plugin, recipe));
  };
  const Recipe reference{.is_reference = true};
  if (!backend.plugin) return {scheduled(reference)};

  std::vector<Candidate> strategies{scheduled({})};
  std::vector<Recipe> others{{.fuses = false}};
  for (const Step& step : strategies[0].schedule.steps) {
    const Recipe without{.barred_engines = {step.engine_name()}};
    if (step.engine && std::ranges::count(others, without) == 0) others.push_back(without);
  }
  for (const Recipe& recipe : others) {
    Candidate other = scheduled(recipe);
    const auto is_alike = [&](const Candidate& known) {
      return divides_alike(known.schedule, other.schedule);
    };
    if (other.schedule.reference_steps() <= strategies[0].schedule.reference_steps() &&
        std::ranges::none_of(strategies, is_alike)) {
      strategies.push_back(std::move(other));
    }
  }
  if (!backend.is_forced) strategies.push_back(scheduled(reference));
  return strategies;
}

std::vector<Candidate> candidates_for(const Program& program,
                                      const std::vector<Candidate>& strategies,
                                      Heuristic heuristic) {
  const Candidate& fused = strategies[0];
  std::vector<Candidate> candidates = ranked_forms(program, fused, heuristic);
  for (const Step& step : fused.schedule.steps) {
    if (heuristic != Heuristic::B) break;
    for (const KnobChoices& choices : step.claim.alternatives) {
      Candidate& variant = candidates.emplace_back(fused);
      variant.recipe.choices = {{step.engine_name(), choices}};
      apply_choices(program, variant.recipe, variant.schedule);
    }
  }
  for (size_t index = 1; index < strategies.size(); ++index) {
    if (heuristic == Heuristic::FALLBACK || !strategies[index].recipe.is_reference) {
      candidates.push_back(strategies[index]);
    }
  }
  return candidates;
}

int64_t engine_count(const std::vector<Candidate>& strategies) {
  return fused_engine_count(strategies[0]) + std::ssize(strategies) - 1;
}

Outcome<std::vector<Knob>> knobs_of_engine(const std::vector<Candidate>& strategies,
                                           int64_t engine) {
  const Outcome<EngineAddress> address = address_of(strategies, engine);
  if (!address) return address.error();
  const std::vector<Step>& steps = address->strategy->schedule.steps;
  if (const std::optional<size_t> step = address->step) {
    return steps[*step].claim.catalogue->knobs_of(engine);
  }
  std::vector<Knob> knobs;
  for (const Step& step : steps) {
    for (const Knob& knob : step.claim.knobs) {
      if (std::ranges::count(knobs, knob.type, &Knob::type) == 0) knobs.push_back(knob);
    }
  }
  return knobs;
}

Outcome<Candidate> candidate_of_engine(const Program& program,
                                       const std::vector<Candidate>& strategies, int64_t engine,
                                       const KnobChoices& choices) {
  const Outcome<EngineAddress> address = address_of(strategies, engine);
  if (!address) return address.error();
  Candidate made = *address->strategy;
  if (const std::optional<size_t> step = address->step) {
    // Only the library knows which values of its knobs go together.
    Claim& claim = made.schedule.steps[*step].claim;
    Outcome<Configuration> configuration = claim.catalogue->configure(engine, choices);
    if (!configuration) return configuration.error();
    claim.configuration = std::move(*configuration);
    return candidate_of(program, std::move(made.recipe), std::move(made.schedule));
  }
  const Outcome<> allowed = check_choices(engine, *knobs_of_engine(strategies, engine), choices);
  if (!allowed) return allowed.error();
  for (const Step& step : made.schedule.steps) {
    if (step.engine && !choices.empty()) made.recipe.choices[step.engine_name()] = choices;
  }
  apply_choices(program, made.recipe, made.schedule);
  return made;
}

}  // namespace crosswarp::graph::plan
