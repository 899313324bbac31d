#include "cudnn/operation_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace crosswarp::graph::cudnn {
namespace {

constexpr size_t remembered_graphs = 256;
constexpr int64_t most_knobs = 64;
constexpr int64_t first_version_with_configuration_sizes = 90200;

#define CROSSWARP_KNOB(NAME) \
  std::pair<KnobType, int> { KnobType::NAME, KNOB_TYPE_##NAME }
constexpr std::array knob_codes{CROSSWARP_KNOB(SWIZZLE),     CROSSWARP_KNOB(TILE_SIZE),
                                CROSSWARP_KNOB(EDGE),        CROSSWARP_KNOB(MULTIPLY),
                                CROSSWARP_KNOB(SPLIT_K_BUF), CROSSWARP_KNOB(TILEK),
                                CROSSWARP_KNOB(STAGES),      CROSSWARP_KNOB(REDUCTION_MODE),
                                CROSSWARP_KNOB(SPLIT_K_SLC), CROSSWARP_KNOB(IDX_MODE),
                                CROSSWARP_KNOB(SPECFILT),    CROSSWARP_KNOB(KERNEL_CFG),
                                CROSSWARP_KNOB(WORKSPACE),   CROSSWARP_KNOB(TILE_CGA_M),
                                CROSSWARP_KNOB(TILE_CGA_N),  CROSSWARP_KNOB(BLOCK_SIZE),
                                CROSSWARP_KNOB(OCCUPANCY),   CROSSWARP_KNOB(ARRAY_SIZE_PER_THREAD),
                                CROSSWARP_KNOB(SPLIT_COLS),  CROSSWARP_KNOB(TILE_ROWS),
                                CROSSWARP_KNOB(TILE_COLS),   CROSSWARP_KNOB(LOAD_SIZE),
                                CROSSWARP_KNOB(CTA_COUNT),   CROSSWARP_KNOB(STREAM_K),
                                CROSSWARP_KNOB(SPLIT_P_SLC), CROSSWARP_KNOB(TILE_M),
                                CROSSWARP_KNOB(TILE_N),      CROSSWARP_KNOB(WARP_SPEC_CFG)};
#undef CROSSWARP_KNOB

/// Our notes are in cuDNN's order, after NOT_SET. Those of a later cuDNN are left out.
template <class Note>
std::vector<Note> notes_from(const std::vector<int>& codes, Note last) {
  std::vector<Note> notes;
  for (const int code : codes) {
    if (code < static_cast<int>(last)) notes.push_back(static_cast<Note>(code + 1));
  }
  return notes;
}

/// Removes `prefix` and the number after it.
int64_t take_number(std::string_view& text, std::string_view prefix) {
  int64_t number = 0;
  if (text.starts_with(prefix)) {
    const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
    text.remove_prefix(end - text.begin());
    if (error == std::errc()) return number;
  }
  decline("that is no name of a configuration");
}

std::string_view engine_part_of(std::string_view name) { return name.substr(0, name.find('_')); }

}  // namespace

OperationGraph::OperationGraph(const Gpu& gpu, Description description,
                               std::shared_ptr<CompiledKernels> kernels)
    : gpu_(gpu), description_(std::move(description)), kernels_(std::move(kernels)) {
  const Gpu::Current current(gpu_);
  graph_ = make_operation_graph(description_, gpu_.planning_handle());
  engine_count_ = graph_.get<int64_t>(ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, TYPE_INT64);
  for (const Heuristic heuristic : {Heuristic::A, Heuristic::FALLBACK}) {
    const std::vector<Configuration>& found = ask_heuristics(heuristic);
    if (found.empty()) continue;
    best_ = found[0];
    return;
  }
  if (reasons_.find("libcuda == nullptr") != std::string::npos) {
    decline(
        "cuDNN's engines for it need a libcuda.so.1, even without a GPU: docs/graph-cudnn.md "
        "says how to stand in for one");
  }
  decline("cuDNN has no engine for it" + (reasons_.empty() ? "" : ": " + reasons_));
}

const std::vector<Configuration>& OperationGraph::ask_heuristics(Heuristic heuristic) const {
  if (const auto known = rankings_.find(heuristic); known != rankings_.end()) return known->second;
  const Outcome<std::vector<Configuration>> answer = guarded([&]() -> std::vector<Configuration> {
    const Gpu::Current current(gpu_);
    if (!description_.required_configuration.empty()) {
      return {make_configuration(description_.required_configuration)};
    }
    constexpr std::array modes{HEUR_MODE_A, HEUR_MODE_B, HEUR_MODE_FALLBACK};
    last_reasons();
    const Descriptor query(BACKEND_ENGINEHEUR_DESCRIPTOR);
    query.set(ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
        .set(ATTR_ENGINEHEUR_MODE, TYPE_HEUR_MODE, modes.at(static_cast<size_t>(heuristic)));
    if (gpu_.description()) query.set(ATTR_ENGINEHEUR_DEVICEPROP, gpu_.description());
    if (description_.sm_count > 0) {
      query.set(ATTR_ENGINEHEUR_SM_COUNT_TARGET, TYPE_INT32, description_.sm_count);
    }
    const int64_t room = query.finalize().count(ATTR_ENGINEHEUR_RESULTS, TYPE_BACKEND_DESCRIPTOR);
    std::vector<Configuration> found;
    for (const Descriptor& each :
         query.descriptors(ATTR_ENGINEHEUR_RESULTS, BACKEND_ENGINECFG_DESCRIPTOR, room)) {
      const Outcome<Configuration> learnt = guarded([&] { return learn(each); });
      if (learnt) found.push_back(*learnt);
    }
    if (found.empty()) decline(last_reasons());
    return found;
  });
  if (!answer && reasons_.empty()) reasons_ = answer.error().message;
  return rankings_[heuristic] = answer ? *answer : std::vector<Configuration>{};
}

const Configuration& OperationGraph::learn(const Descriptor& descriptor) const {
  const Descriptor engine =
      descriptor.descriptors(ATTR_ENGINECFG_ENGINE, BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  Configuration made;
  made.name = fmt::format("eng{}", engine.get<int64_t>(ATTR_ENGINE_GLOBAL_INDEX, TYPE_INT64));
  for (const Descriptor& knob : descriptor.descriptors(
           ATTR_ENGINECFG_KNOB_CHOICES, BACKEND_KNOB_CHOICE_DESCRIPTOR, most_knobs)) {
    made.name += fmt::format("_k{}={}", knob.get<int>(ATTR_KNOB_CHOICE_KNOB_TYPE, TYPE_KNOB_TYPE),
                             knob.get<int64_t>(ATTR_KNOB_CHOICE_KNOB_VALUE, TYPE_INT64));
  }
  if (const auto known = known_.find(made.name); known != known_.end()) {
    return known->second.configuration;
  }
  made.numerical_notes =
      notes_from(engine.enumerators(ATTR_ENGINE_NUMERICAL_NOTE, TYPE_NUMERICAL_NOTE),
                 NumericalNote::STRICT_NAN_PROP);
  made.behavior_notes =
      notes_from(engine.enumerators(ATTR_ENGINE_BEHAVIOR_NOTE, TYPE_BEHAVIOR_NOTE),
                 BehaviorNote::CUBLASLT_DEPENDENCY);
  // We fill a CUDA graph by capturing a stream, which every engine allows.
  if (std::ranges::count(made.behavior_notes, BehaviorNote::SUPPORTS_CUDA_GRAPH_NATIVE_API) == 0) {
    made.behavior_notes.push_back(BehaviorNote::SUPPORTS_CUDA_GRAPH_NATIVE_API);
  }
  if (gpu_.versions().cudnn >= first_version_with_configuration_sizes) {
    made.scratch_bytes = descriptor.get<int64_t>(ATTR_ENGINECFG_WORKSPACE_SIZE, TYPE_INT64);
    // Not every engine tells.
    const Outcome<int32_t> shared = guarded(
        [&] { return descriptor.get<int32_t>(ATTR_ENGINECFG_SHARED_MEMORY_USED, TYPE_INT32); });
    if (shared) made.shared_memory_bytes = *shared;
  }
  return known_.emplace(made.name, Known{descriptor, made}).first->second.configuration;
}

Descriptor OperationGraph::make_engine(int64_t engine) const {
  Descriptor made(BACKEND_ENGINE_DESCRIPTOR);
  made.set(ATTR_ENGINE_OPERATION_GRAPH, graph_).set(ATTR_ENGINE_GLOBAL_INDEX, TYPE_INT64, engine);
  if (gpu_.description()) made.set(ATTR_ENGINE_DEVICEPROP, gpu_.description());
  if (description_.sm_count > 0) {
    made.set(ATTR_ENGINE_SM_COUNT_TARGET, TYPE_INT32, description_.sm_count);
  }
  return made.finalize();
}

const Configuration& OperationGraph::make_configuration(int64_t engine,
                                                        const KnobCodes& knobs) const {
  if (engine < 0 || engine >= engine_count_) decline("cuDNN has no such engine");
  const Gpu::Current current(gpu_);
  std::vector<Descriptor> choices;
  for (const auto& [type, value] : knobs) {
    choices.emplace_back(BACKEND_KNOB_CHOICE_DESCRIPTOR)
        .set(ATTR_KNOB_CHOICE_KNOB_TYPE, TYPE_KNOB_TYPE, type)
        .set(ATTR_KNOB_CHOICE_KNOB_VALUE, TYPE_INT64, value)
        .finalize();
  }
  return learn(Descriptor(BACKEND_ENGINECFG_DESCRIPTOR)
                   .set(ATTR_ENGINECFG_ENGINE, make_engine(engine))
                   .set(ATTR_ENGINECFG_KNOB_CHOICES, choices)
                   .finalize());
}

const Configuration& OperationGraph::make_configuration(std::string_view name) const {
  const int64_t engine = take_number(name, "eng");
  KnobCodes knobs;
  while (!name.empty()) {
    const int64_t type = take_number(name, "_k");
    if (type < 0 || type >= most_knobs) decline("cuDNN has no such knob");
    knobs[static_cast<int>(type)] = take_number(name, "=");
  }
  return make_configuration(engine, knobs);
}

std::vector<Configuration> OperationGraph::ranked(Heuristic heuristic) const {
  const std::lock_guard held(lock_);
  return ask_heuristics(heuristic);
}

Outcome<std::vector<Knob>> OperationGraph::knobs_of(int64_t engine) const {
  return guarded([&] {
    const std::lock_guard held(lock_);
    const Gpu::Current current(gpu_);
    std::vector<Knob> knobs;
    for (const Descriptor& knob : make_engine(engine).descriptors(
             ATTR_ENGINE_KNOB_INFO, BACKEND_KNOB_INFO_DESCRIPTOR, most_knobs)) {
      const int code = knob.get<int>(ATTR_KNOB_INFO_TYPE, TYPE_KNOB_TYPE);
      const auto* named = std::ranges::find(knob_codes, code, &std::pair<KnobType, int>::second);
      if (named == knob_codes.end()) continue;
      knobs.push_back({named->first, knob.get<int64_t>(ATTR_KNOB_INFO_MINIMUM_VALUE, TYPE_INT64),
                       knob.get<int64_t>(ATTR_KNOB_INFO_MAXIMUM_VALUE, TYPE_INT64),
                       knob.get<int64_t>(ATTR_KNOB_INFO_STRIDE, TYPE_INT64)});
    }
    return knobs;
  });
}

Outcome<Configuration> OperationGraph::configure(int64_t engine, const KnobChoices& choices) const {
  Outcome<Configuration> made = guarded([&] {
    KnobCodes knobs;
    for (const auto& [type, value] : choices) {
      const auto* named = std::ranges::find(knob_codes, type, &std::pair<KnobType, int>::first);
      if (named == knob_codes.end()) decline("a knob's type is not set");
      knobs[named->second] = value;
    }
    const std::lock_guard held(lock_);
    return make_configuration(engine, knobs);
  });
  if (made) return made;
  return declined(
      fmt::format("engine {} does not take this graph with these knobs ({}): choose "
                  "others, or call create_execution_plans()",
                  engine, made.error().message));
}

Outcome<Configuration> OperationGraph::find(const std::string& name) const {
  const std::lock_guard held(lock_);
  if (const auto known = known_.find(name); known != known_.end()) {
    return known->second.configuration;
  }
  if (!description_.required_configuration.empty()) return best_;
  Outcome<Configuration> exact = guarded([&] { return make_configuration(name); });
  if (exact) return exact;
  // The same engine has the same notes, for which the configuration may have been chosen.
  for (const Heuristic heuristic : {Heuristic::A, Heuristic::FALLBACK}) {
    for (const Configuration& other : ask_heuristics(heuristic)) {
      if (engine_part_of(other.name) == engine_part_of(name)) return other;
    }
  }
  return exact;
}

std::shared_ptr<const ExecutionPlan> OperationGraph::plan(const std::string& name) const {
  std::unique_lock held(lock_);
  Known& known = known_.at(name);
  if (std::shared_ptr<const ExecutionPlan> built = known.plan.lock()) return built;
  held.unlock();  // Threads may compile several configurations at once.

  const Gpu::Current current(gpu_);
  const auto made = std::make_shared<ExecutionPlan>();
  made->descriptor = Descriptor(BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  made->descriptor.set(ATTR_EXECUTION_PLAN_ENGINE_CONFIG, known.descriptor);
  if (gpu_.planning_handle()) {
    made->descriptor.set(ATTR_EXECUTION_PLAN_HANDLE, TYPE_HANDLE, gpu_.planning_handle());
  }
  std::unique_lock<std::mutex> sharing;
  if (kernels_) {
    sharing = std::unique_lock(kernels_->lock);
    if (!kernels_->descriptor) {
      kernels_->descriptor = Descriptor(BACKEND_KERNEL_CACHE_DESCRIPTOR)
                                 .set(ATTR_KERNEL_CACHE_OPERATION_GRAPH, graph_)
                                 .finalize();
    }
    made->descriptor.set(ATTR_EXECUTION_PLAN_KERNEL_CACHE, kernels_->descriptor);
  }
  made->workspace_bytes =
      made->descriptor.finalize().get<int64_t>(ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, TYPE_INT64);
  held.lock();
  known.plan = made;
  return made;
}

std::shared_ptr<CompiledKernels> OperationGraphs::kernels_for(const Description& description) {
  if (!description.has_dynamic_shapes) return nullptr;
  const std::lock_guard held(lock_);
  std::erase_if(kernels_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<CompiledKernels>& known = kernels_[description.shapeless_key()];
  std::shared_ptr<CompiledKernels> kernels = known.lock();
  if (!kernels) known = kernels = std::make_shared<CompiledKernels>();
  return kernels;
}

Outcome<std::shared_ptr<const OperationGraph>> OperationGraphs::find(
    const Description& description) {
  const std::string key = description.key();
  {
    const std::lock_guard held(lock_);
    for (auto entry = recent_.begin(); entry != recent_.end(); ++entry) {
      if (entry->first != key) continue;
      recent_.splice(recent_.begin(), recent_, entry);
      return entry->second;
    }
  }
  Outcome<std::shared_ptr<const OperationGraph>> made = guarded([&] {
    return std::make_shared<const OperationGraph>(gpu_, description, kernels_for(description));
  });
  const std::lock_guard held(lock_);
  recent_.emplace_front(key, made);
  if (recent_.size() > remembered_graphs) recent_.pop_back();
  return made;
}

}  // namespace crosswarp::graph::cudnn
