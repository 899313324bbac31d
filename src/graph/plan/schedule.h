// Divides a program into steps, by offering its nodes to a back end's engines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crosswarp/graph/backend.h"
#include "graph/plan/recipe.h"

namespace crosswarp::graph::plan {

struct Step {
  const Engine* engine = nullptr;  ///< Null for a view, and for the reference interpreter.
  Claim claim;
  KnobChoices choices;
  /// Set if the node runs no code, as its result lies this far into its input's memory.
  std::optional<int64_t> view_offset_bytes;

  bool is_reference() const { return !engine && !view_offset_bytes; }
  std::string engine_name() const;
};

struct Refusal {
  const Engine* engine;
  const Node* node;
  std::string reason;
};

struct Schedule {
  std::vector<Step> steps;  ///< Each comes after those whose results it reads.
  std::vector<Refusal> refusals;

  size_t reference_steps() const;
};

/// `backend` may be null. No engine is given a node that `failed_builds` pairs it with.
Schedule make_schedule(const Program& program, const Backend* backend, const Recipe& recipe,
                       std::vector<Refusal> failed_builds = {});

/// Gives each step the recipe's knobs and configuration. The division into steps stays.
void apply_choices(const Program& program, const Recipe& recipe, Schedule& schedule);

/// The step's key in `Recipe::configurations`.
size_t first_node_index(const Program& program, const Step& step);

bool allows(const Knob& knob, int64_t value);

}  // namespace crosswarp::graph::plan
