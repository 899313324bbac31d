#include "graph/plan/candidates.h"

#include <algorithm>

#include "graph/plan/schedule.h"

namespace crosswarp::graph::plan {
namespace {

bool divides_alike(const Schedule& left, const Schedule& right) {
  return std::ranges::equal(left.steps, right.steps, [](const Step& a, const Step& b) {
    return a.engine == b.engine && a.claim.nodes == b.claim.nodes;
  });
}

}  // namespace

std::vector<Recipe> strategies_for(const Program& program, const ChosenBackend& backend) {
  const Recipe reference{.is_reference = true};
  if (!backend.plugin) return {reference};

  std::vector<Recipe> strategies{Recipe{}};
  std::vector<Schedule> schedules{make_schedule(program, backend.plugin, {})};
  std::vector<Recipe> others{{.fuses = false}};
  for (const Step& step : schedules[0].steps) {
    const Recipe without{.barred_engines = {step.engine_name()}};
    if (step.engine && std::ranges::count(others, without) == 0) others.push_back(without);
  }
  for (const Recipe& other : others) {
    Schedule schedule = make_schedule(program, backend.plugin, other);
    const auto is_alike = [&](const Schedule& known) { return divides_alike(known, schedule); };
    if (schedule.reference_steps() > schedules[0].reference_steps() ||
        std::ranges::any_of(schedules, is_alike)) {
      continue;
    }
    strategies.push_back(other);
    schedules.push_back(std::move(schedule));
  }
  if (!backend.is_forced) strategies.push_back(reference);
  return strategies;
}

std::vector<Recipe> candidates_for(const Program& program, const ChosenBackend& backend,
                                   Heuristic heuristic) {
  std::vector<Recipe> candidates = strategies_for(program, backend);
  if (heuristic == Heuristic::FALLBACK || !backend.plugin) return candidates;
  std::erase_if(candidates, [](const Recipe& recipe) { return recipe.is_reference; });
  if (heuristic == Heuristic::A) return candidates;

  std::vector<Recipe> variants;
  for (const Step& step : make_schedule(program, backend.plugin, {}).steps) {
    for (const KnobChoices& choices : step.claim.alternatives) {
      variants.push_back({.choices = {{step.engine_name(), choices}}});
    }
  }
  candidates.insert(candidates.begin() + 1, variants.begin(), variants.end());
  return candidates;
}

}  // namespace crosswarp::graph::plan
