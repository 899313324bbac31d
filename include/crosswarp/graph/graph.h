// A graph's life: add nodes, validate, list plans, build, execute. `cudnn_frontend.h` and
// `crosswarp.cudnn` are thin layers over this class.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/graph/device.h"
#include "crosswarp/graph/ir.h"
#include "crosswarp/graph/knob.h"

namespace crosswarp::graph {

/// The cuDNN version whose features the engine has: 9.19.0.
int64_t backend_version();

/// The message of the calling thread's last failed Graph call.
std::string last_error();

/// Lets graphs that differ only in shape share their choice of plan, and equal ones their kernels.
/// Any number of threads may use one.
class KernelCache {
 public:
  KernelCache();
  ~KernelCache();
  std::string serialize() const;
  Outcome<> deserialize(std::string_view json);
  size_t size() const;

  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

/// A description of the device to plan for, as JSON.
class DeviceProperties {
 public:
  static Outcome<DeviceProperties> of_device(int device);
  static Outcome<DeviceProperties> deserialize(std::string_view json);
  const std::string& serialize() const { return json_; }

 private:
  std::string json_;
};

enum class Place : uint8_t { unknown, host, gpu };

/// The memory of one tensor. Its size, type and place are checked where they are known.
struct Buffer {
  int64_t uid = 0;
  void* data = nullptr;
  std::optional<int64_t> size_bytes;
  DataType type = DataType::NOT_SET;
  Place place = Place::unknown;
  int gpu = 0;  ///< Its number, if that is the place.
};

struct ShapeOverride {
  int64_t uid = 0;
  Dims dims;
  Dims strides;
};

struct Execution {
  const Buffer* buffers = nullptr;  ///< Those with an unknown uid are ignored.
  size_t buffer_count = 0;
  Buffer workspace;  ///< With no address, the plan uses memory of its own.
  void* stream = nullptr;
  std::optional<int64_t> plan_index;  ///< By default, the chosen plan.
  std::vector<ShapeOverride> overrides;
};

/// Bars plans from being built; they keep their indices. Each use adds to the earlier ones.
struct PlanFilter {
  std::vector<NumericalNote> required_numerical_notes;
  std::vector<NumericalNote> barred_numerical_notes;
  std::vector<BehaviorNote> required_behavior_notes;
  std::vector<BehaviorNote> barred_behavior_notes;
  std::vector<std::string> barred_name_parts;
  std::optional<int64_t> max_workspace_bytes;
  std::optional<int64_t> max_shared_memory_bytes;
};

struct PlanFacts {
  std::string name;
  std::vector<NumericalNote> numerical_notes;
  std::vector<BehaviorNote> behavior_notes;
  std::optional<int64_t> workspace_bytes;  ///< Known once the plan is built.
  /// These two count only the steps that a vendor's library runs, and are known from the start.
  int64_t least_workspace_bytes = 0;
  int64_t shared_memory_bytes = 0;
};

/// Once built, it may be executed from several threads at once, each with its own workspace.
class Graph {
 public:
  Graph();
  ~Graph();
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;

  Context& context();
  const Ir& ir() const;
  void set_kernel_cache(std::shared_ptr<KernelCache> cache);
  void set_device_properties(const DeviceProperties& properties);

  /// The caller makes the outputs, and may go on changing any tensor until `validate`. Null ports
  /// are dropped. An unnamed node is named by its position, an unnamed tensor `node::PORT`.
  void add(Node node);
  /// Calls a score callback with a new virtual tensor. What it adds goes into the region.
  std::shared_ptr<Region> capture(const std::function<TensorPtr(TensorPtr)>& callback,
                                  TensorPtr argument);

  /// Checks the graph, and fills in the dims, strides and types of the caller's own tensors.
  Outcome<> validate();
  /// Validates, gives uids to tensors without one, and fixes the graph for planning. A pack may
  /// list `declared` tensors that no node uses, so their uids are kept apart too.
  Outcome<> build_operation_graph(const std::vector<TensorPtr>& declared = {});

  Outcome<> create_plans(const std::vector<Heuristic>& heuristics);
  /// An "engine" here is one way to run the whole graph. Where cuDNN runs it, its own come first.
  Outcome<int64_t> engine_count();
  Outcome<std::vector<Knob>> knobs_of_engine(int64_t engine);
  Outcome<> create_plan(int64_t engine, const KnobChoices& choices);
  void filter_plans(const PlanFilter& filter);

  Outcome<> check_support();
  Outcome<> build_plans(BuildPolicy policy);
  /// Builds that plan, and chooses it.
  Outcome<> build_plan(int64_t index);
  /// Every step from `validate` to `build_plans`.
  Outcome<> build(const std::vector<Heuristic>& heuristics,
                  BuildPolicy policy = BuildPolicy::HEURISTICS_CHOICE);

  int64_t plan_count() const;
  /// By default, of the chosen plan.
  Outcome<PlanFacts> plan_facts(std::optional<int64_t> index = std::nullopt) const;
  /// The largest workspace of the built plans.
  int64_t autotune_workspace_bytes() const;
  /// Times the built plans on these buffers, sorts them by speed and chooses the first.
  Outcome<> autotune(const Execution& execution);

  /// On a GPU it only queues the work, unless it has to copy host arrays there and back.
  Outcome<> execute(const Execution& execution) const;
  /// Makes that call the only contents of a cudaGraph_t or hipGraph_t, which must not outlive this.
  Outcome<> record(const Execution& execution, void* gpu_graph) const;
  /// Copies between buffers, the host's or the device's, once the stream's work has finished.
  Outcome<> copy_now(void* to, const void* from, size_t bytes, void* stream) const;
  /// Runs the chosen plan once on buffers of its own, filled with zeros, unless it has weights.
  Outcome<> warm_up() const;

  /// As CROSSWARP_BACKEND spells it; empty until plans are listed.
  std::string backend_name() const;
  /// Null until then, and for a back end on the host.
  const Device* device() const;
  Outcome<TensorPtr> tensor_of_uid(int64_t uid) const;
  /// A hash of the graph. With dynamic shapes, it leaves out dims and strides.
  uint64_t key() const;

  /// What was fused, which engine runs each step, and why others declined.
  std::string explain() const;
  std::string to_dot() const;
  std::string to_svg() const;
  std::string to_json() const;

  /// The graph and its chosen plan.
  Outcome<std::string> serialize() const;
  /// Takes the result of `serialize`, and is then ready to execute; or that of `to_json`, and is
  /// then ready to be built. If it fails, the graph stays as it was.
  Outcome<> deserialize(std::string_view bytes);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace crosswarp::graph
