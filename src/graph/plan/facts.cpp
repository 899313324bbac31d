// A plan's name and notes, and the filters on them.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "graph/plan/state.h"

namespace crosswarp::graph::plan {
namespace {

template <class Item>
bool holds(const std::vector<Item>& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <class Item>
void add_new(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (!holds(items, item)) items.push_back(item);
  }
}

template <class Note>
std::string reason_from_notes(const std::vector<Note>& notes, const std::vector<Note>& required,
                              const std::vector<Note>& barred) {
  for (const Note note : required) {
    if (!holds(notes, note)) return fmt::format("it lacks the selected note {}", name_of(note));
  }
  for (const Note note : barred) {
    if (holds(notes, note)) return fmt::format("it has the deselected note {}", name_of(note));
  }
  return "";
}

}  // namespace

PlanFacts facts_of(const Plan& plan) {
  PlanFacts facts;
  std::vector<std::string> parts;
  bool keeps_nans = true;
  for (const Step& step : plan.current_schedule().steps) {
    std::string part = step.engine_name();
    for (const auto& [type, value] : step.choices) {
      part += fmt::format(":{}={}", name_of(type), value);
    }
    const Configuration& configuration = step.claim.configuration;
    if (step.claim.catalogue) part += ':' + configuration.name;
    add_new(parts, {part});
    const std::vector<NumericalNote>& notes =
        step.claim.catalogue ? configuration.numerical_notes : step.claim.numerical_notes;
    add_new(facts.numerical_notes, notes);
    add_new(facts.behavior_notes,
            step.claim.catalogue ? configuration.behavior_notes : step.claim.behavior_notes);
    keeps_nans &= holds(notes, NumericalNote::STRICT_NAN_PROP);
    facts.least_workspace_bytes =
        std::max(facts.least_workspace_bytes, configuration.scratch_bytes);
    facts.shared_memory_bytes =
        std::max(facts.shared_memory_bytes, configuration.shared_memory_bytes);
  }
  // Any step earns the plan a caution, but a promise needs every step.
  if (!keeps_nans) std::erase(facts.numerical_notes, NumericalNote::STRICT_NAN_PROP);
  facts.name = join(parts, "+") + (plan.recipe.fuses ? "" : "/unfused");
  if (plan.built) facts.workspace_bytes = plan.built->workspace_bytes();
  return facts;
}

std::string reason_to_bar(const PlanFacts& facts, const PlanFilter& filter) {
  for (const std::string& part : filter.barred_name_parts) {
    if (contains(facts.name, part)) return fmt::format("its name has the deselected '{}'", part);
  }
  const int64_t workspace_bytes = facts.workspace_bytes.value_or(facts.least_workspace_bytes);
  if (filter.max_workspace_bytes && workspace_bytes > *filter.max_workspace_bytes) {
    return fmt::format("its workspace of {} bytes is over the limit of {}", workspace_bytes,
                       *filter.max_workspace_bytes);
  }
  if (filter.max_shared_memory_bytes &&
      facts.shared_memory_bytes > *filter.max_shared_memory_bytes) {
    return fmt::format("its shared memory of {} bytes is over the limit of {}",
                       facts.shared_memory_bytes, *filter.max_shared_memory_bytes);
  }
  std::string reason = reason_from_notes(facts.numerical_notes, filter.required_numerical_notes,
                                         filter.barred_numerical_notes);
  if (!reason.empty()) return reason;
  return reason_from_notes(facts.behavior_notes, filter.required_behavior_notes,
                           filter.barred_behavior_notes);
}

}  // namespace crosswarp::graph::plan

void crosswarp::graph::Graph::filter_plans(const PlanFilter& filter) {
  PlanFilter& all = state_->filter;
  plan::add_new(all.required_numerical_notes, filter.required_numerical_notes);
  plan::add_new(all.barred_numerical_notes, filter.barred_numerical_notes);
  plan::add_new(all.required_behavior_notes, filter.required_behavior_notes);
  plan::add_new(all.barred_behavior_notes, filter.barred_behavior_notes);
  plan::add_new(all.barred_name_parts, filter.barred_name_parts);
  if (filter.max_workspace_bytes) all.max_workspace_bytes = filter.max_workspace_bytes;
  if (filter.max_shared_memory_bytes) all.max_shared_memory_bytes = filter.max_shared_memory_bytes;
}
