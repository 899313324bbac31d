// The ways to run a program, and the order in which each heuristic lists them.
#pragma once

#include <vector>

#include "graph/plan/backends.h"
#include "graph/plan/schedule.h"

namespace crosswarp::graph::plan {

/// The recipe names the configuration of each step that has a catalogue.
struct Candidate {
  Recipe recipe;
  Schedule schedule;
};

Candidate candidate_of(const Program& program, Recipe recipe, Schedule schedule);

/// The fused plan first; then each other division of the graph that needs the reference interpreter
/// no more; last that interpreter, unless a back end is forced.
std::vector<Candidate> strategies_for(const Program& program, const ChosenBackend& backend);

std::vector<Candidate> candidates_for(const Program& program,
                                      const std::vector<Candidate>& strategies,
                                      Heuristic heuristic);

// What the API calls engines, by id, are the strategies. But if a step of the fused plan has a
// catalogue, the engines of the first such step stand in that plan's place, under their own ids.

int64_t engine_count(const std::vector<Candidate>& strategies);
Outcome<std::vector<Knob>> knobs_of_engine(const std::vector<Candidate>& strategies,
                                           int64_t engine);
Outcome<Candidate> candidate_of_engine(const Program& program,
                                       const std::vector<Candidate>& strategies, int64_t engine,
                                       const KnobChoices& choices);

}  // namespace crosswarp::graph::plan
