// What stands behind Graph and KernelCache. The methods of Graph are divided among graph.cpp,
// plans.cpp, execution.cpp, explain.cpp and stored.cpp.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "crosswarp/graph/graph.h"
#include "graph/plan/backends.h"
#include "graph/plan/candidates.h"
#include "graph/plan/recent.h"

namespace crosswarp::graph {
namespace plan {

struct Plan {
  Recipe recipe;
  Schedule schedule;  ///< As it was listed. A kernel that fails to build changes it.
  std::shared_ptr<const Executable> built;
  std::string failure;                     ///< Why it did not build.
  std::optional<double> measured_seconds;  ///< By autotuning.
  std::shared_ptr<RecentExecutables> at_other_shapes =
      std::make_shared<RecentExecutables>();  ///< For shape overrides.

  const Schedule& current_schedule() const { return built ? built->schedule() : schedule; }
};

PlanFacts facts_of(const Plan& plan);

/// Why the filter removes the plan. Empty if it stays.
std::string reason_to_bar(const PlanFacts& facts, const PlanFilter& filter);

/// Keeps the failure for `last_error`, and logs it.
Failure reported(Failure failure);

/// Whether CUDNN_FRONTEND_LOG_INFO and CUDNN_FRONTEND_LOG_FILE ask for a log.
bool is_logging();
void write_log(std::string_view text);

}  // namespace plan

struct KernelCache::State {
  std::mutex lock;
  /// By back end and `Graph::key`.
  std::map<std::pair<std::string, std::string>, plan::Recipe> recipes;
  bool was_deserialized = false;
  plan::RecentExecutables executables;
};

struct Graph::State {
  Ir ir;
  size_t nodes_added = 0;
  std::vector<Region*> open_regions;
  std::shared_ptr<KernelCache> cache;
  std::string device_properties;

  std::shared_ptr<const Program> program;  ///< From `build_operation_graph`.
  plan::ChosenBackend backend;
  std::vector<plan::Candidate> known_strategies;  ///< For that back end, once they are asked for.
  std::vector<plan::Plan> plans;
  PlanFilter filter;
  std::optional<size_t> chosen;

  std::string backend_device() const { return backend.plugin ? backend.plugin->device : "host"; }
  void forget_plans();
  /// By default the chosen plan. It fails unless there is such a plan.
  Outcome<const plan::Plan*> plan_at(std::optional<int64_t> index) const;
  /// Lets later graphs with this one's cache and key start from the chosen plan.
  void remember_choice(uint64_t key) const;
  /// Chooses the back end, unless plans are already listed for one.
  Outcome<> prepare_to_plan();
  const std::vector<plan::Candidate>& strategies();
  /// These add a plan, unless it is there.
  void list(plan::Candidate candidate);
  void list(const plan::Recipe& recipe);
};

}  // namespace crosswarp::graph
