// The ways to run a program, and the order in which each heuristic lists them.
#pragma once

#include <vector>

#include "graph/plan/backends.h"
#include "graph/plan/recipe.h"

namespace crosswarp::graph::plan {

/// What the API calls engines, by id: the fused plan first; then each other division of the graph
/// that needs the reference interpreter no more; last that interpreter, unless a back end is
/// forced.
std::vector<Recipe> strategies_for(const Program& program, const ChosenBackend& backend);

std::vector<Recipe> candidates_for(const Program& program, const ChosenBackend& backend,
                                   Heuristic heuristic);

}  // namespace crosswarp::graph::plan
