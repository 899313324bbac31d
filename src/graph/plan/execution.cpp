// Running a graph: at its own shapes or others, to warm it up, and to time its plans.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "graph/infer/validate.h"
#include "graph/plan/state.h"

namespace crosswarp::graph {
namespace plan {
namespace {

Outcome<std::shared_ptr<const Executable>> build_at_shapes(
    const Graph::State& state, const Plan& plan, const std::vector<ShapeOverride>& overrides) {
  Ir ir = deep_copy(state.program->ir());
  const std::vector<TensorPtr> tensors = tensors_of(ir.nodes);
  for (const TensorPtr& tensor : tensors) {
    if (std::exchange(tensor->has_inferred_dims, false)) tensor->dims.clear();
    if (std::exchange(tensor->has_inferred_strides, false)) tensor->strides.clear();
  }
  for (const ShapeOverride& change : overrides) {
    const auto tensor = std::ranges::find_if(
        tensors, [&](const TensorPtr& candidate) { return candidate->uid == change.uid; });
    if (tensor == tensors.end()) {
      return Failure{ErrorCode::INVALID_VARIANT_PACK,
                     fmt::format("override_uids has {}, which is no tensor's uid", change.uid)};
    }
    (*tensor)->dims = change.dims;
    (*tensor)->strides = change.strides;
    if ((*tensor)->ragged_offset && change.dims.size() == 4 && change.strides.size() == 3) {
      // These are the strides of the packed (T,H,D) array. The offsets replace the batch's.
      const Dims& packed = change.strides;
      (*tensor)->strides = {packed[0], packed[1], packed[0], packed[2]};
    }
  }
  if (const Outcome<> valid = validate(ir); !valid) {
    return Failure{valid.error().code, "with the overridden shapes, " + valid.error().message};
  }
  return Executable::build(std::make_shared<const Program>(ir), state.backend, plan.recipe);
}

Outcome<> run_at_shapes(const Graph::State& state, const Plan& plan, const Execution& execution) {
  if (!state.program->ir().context.has_dynamic_shapes) {
    return Failure{ErrorCode::INVALID_VALUE,
                   "shapes are overridden, but the graph's are fixed: make it with "
                   "is_dynamic_shape_enabled"};
  }
  std::string shapes;
  for (const ShapeOverride& change : execution.overrides) {
    shapes += std::to_string(change.uid) + to_text(change.dims) + to_text(change.strides);
  }
  const Outcome<std::shared_ptr<const Executable>> resized = plan.at_other_shapes->find_or(
      shapes, [&] { return build_at_shapes(state, plan, execution.overrides); });
  if (!resized) return resized.error();
  // The caller could only size the workspace for the graph's own shapes.
  const bool fits = (*resized)->workspace_bytes() <=
                    execution.workspace.size_bytes.value_or(plan.built->workspace_bytes());
  return (*resized)->run({execution.buffers, execution.buffer_count},
                         fits ? execution.workspace : Buffer{}, execution.stream);
}

Outcome<> run_plan(const Graph::State& state, const Plan& plan, const Execution& execution) {
  Outcome<> ran = execution.overrides.empty()
                      ? plan.built->run({execution.buffers, execution.buffer_count},
                                        execution.workspace, execution.stream)
                      : run_at_shapes(state, plan, execution);
  if (!ran) return reported(ran.error());
  return {};
}

/// The best of several runs. The first warms the caches, and short ones are repeated more often.
Outcome<double> time_plan(const Graph::State& state, const Plan& plan, const Execution& execution) {
  using Clock = std::chrono::steady_clock;
  double best = HUGE_VAL;
  double total = 0;
  // A GPU's calls are timed in a row, so that the wait for the last counts for little.
  const Device* device = state.backend.device();
  const int calls = device && device->memory_kind() != MemoryKind::host ? 8 : 1;
  for (int runs = 0; runs < 3 || (runs < 100 && total < 0.02); ++runs) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < calls; ++call) {
      if (const Outcome<> ran = run_plan(state, plan, execution); !ran) return ran.error();
    }
    if (const Outcome<> idle = state.backend.wait(execution.stream); !idle) {
      return reported(idle.error());
    }
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds / calls);
    total += seconds;
  }
  return best;
}

}  // namespace
}  // namespace plan

Outcome<> Graph::execute(const Execution& execution) const {
  const Outcome<const plan::Plan*> found = state_->plan_at(execution.plan_index);
  if (!found) return found.error();
  if (!(*found)->built) {
    return plan::reported({ErrorCode::GRAPH_EXECUTION_FAILED,
                           fmt::format("plan {} is not built: call build_plan_at_index() first",
                                       execution.plan_index.value_or(0))});
  }
  return plan::run_plan(*state_, **found, execution);
}

Outcome<> Graph::record(const Execution& execution, void* gpu_graph) const {
  const Outcome<const plan::Plan*> found = state_->plan_at(execution.plan_index);
  if (!found) return found.error();
  const Device* device = state_->backend.device();
  if (!device) {
    return plan::reported(declined(
        "the plan runs on the host, so it cannot be recorded in a CUDA graph: call execute"));
  }
  if (!gpu_graph) {
    return plan::reported(
        {ErrorCode::INVALID_VALUE, "the CUDA graph is null: make one with cudaGraphCreate"});
  }
  Outcome<> done = device->check_present();
  if (done) {
    done = device->record(gpu_graph, [&](void* stream) {
      Execution captured = execution;
      captured.stream = stream;
      return execute(captured);
    });
  }
  return done ? done : plan::reported(done.error());
}

Outcome<> Graph::copy_now(void* to, const void* from, size_t bytes, void* stream) const {
  const Device* device = state_->backend.device();
  if (!device) {
    Outcome<> idle = state_->backend.wait(stream);
    if (idle) std::memcpy(to, from, bytes);
    return idle;
  }
  if (Outcome<> present = device->check_present(); !present) return present;
  if (device->is_capturing(stream)) {
    return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                   "the call cannot be captured in a CUDA or HIP graph, as the host must convert "
                   "its BOOLEAN buffers: use another type for them"};
  }
  const Outcome<> queued = device->copy(to, from, bytes, stream);
  return queued ? device->wait(stream) : queued;
}

const Device* Graph::device() const { return state_->backend.device(); }

Outcome<> Graph::warm_up() const {
  const Outcome<const plan::Plan*> found = state_->plan_at(std::nullopt);
  if (!found) return found.error();
  if (device() && !device()->check_present()) return {};
  std::vector<plan::HostMemory> memory;
  std::vector<Buffer> buffers;
  for (const plan::Parameters::Entry& entry : (*found)->built->parameters().entries()) {
    // A kernel would keep the zeros as those weights.
    if (entry.tensor->weights_id != 0) return {};
    const int64_t bytes = span_bytes(*entry.tensor);
    std::byte* data = memory.emplace_back(plan::allocate_host_memory(bytes)).get();
    if (!data) {
      return plan::reported(
          {ErrorCode::GRAPH_EXECUTION_FAILED,
           fmt::format("there is no memory for the {} bytes of {}: check its dims", bytes,
                       plan::label_of(*entry.tensor))});
    }
    std::memset(data, 0, bytes);
    buffers.push_back({entry.uid, data, bytes, DataType::NOT_SET, Place::host});
  }
  return execute({buffers.data(), buffers.size()});
}

int64_t Graph::autotune_workspace_bytes() const {
  int64_t largest = 0;
  for (const plan::Plan& each : state_->plans) {
    if (each.built) largest = std::max(largest, each.built->workspace_bytes());
  }
  return largest;
}

Outcome<> Graph::autotune(const Execution& execution) {
  State& state = *state_;
  const Outcome<const plan::Plan*> chosen = state.plan_at(std::nullopt);
  if (!chosen) return chosen.error();
  for (plan::Plan& each : state.plans) {
    each.measured_seconds.reset();
    // The reference interpreter could take hours to lose.
    const bool competes = each.built && !each.recipe.is_reference &&
                          plan::reason_to_bar(facts_of(each), state.filter).empty();
    if (!competes && &each != *chosen) continue;
    const Outcome<double> seconds = plan::time_plan(state, each, execution);
    if (!seconds) return seconds.error();
    each.measured_seconds = *seconds;
  }
  std::ranges::stable_sort(state.plans, {}, [](const plan::Plan& each) {
    return each.measured_seconds.value_or(HUGE_VAL);
  });
  state.chosen = 0;
  state.remember_choice(key());
  return {};
}

}  // namespace crosswarp::graph
