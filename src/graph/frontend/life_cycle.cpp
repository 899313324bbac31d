// A graph's settings, planning and stored forms.
#include <algorithm>
#include <ostream>

#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn::graph {
namespace {

error_t refuse_complex(core::DataType type, const char* kind, const std::string& name) {
  if (type != to_core(DataType_t::COMPLEX_FP32) && type != to_core(DataType_t::COMPLEX_FP64)) {
    return {};
  }
  return {error_code_t::GRAPH_NOT_SUPPORTED,
          kind + (" '" + name) +
              "' has a complex type, which no engine runs: make the real and "
              "imaginary parts tensors of their own"};
}

/// Copies one member of a plan's facts.
template <class Value>
error_t read_fact(const core::Outcome<core::PlanFacts>& facts, Value core::PlanFacts::* member,
                  Value& value) {
  if (facts) value = (*facts).*member;
  return status_of(facts);
}

error_t read_workspace(const core::Outcome<core::PlanFacts>& facts, int64_t& bytes) {
  if (!facts) return status_of(facts);
  const std::optional<int64_t> known = facts->workspace_bytes;
  if (!known) {
    return {error_code_t::GRAPH_EXECUTION_FAILED,
            "plan '" + facts->name +
                "' is not built, so its workspace is unknown: call "
                "build_plans or build_plan_at_index"};
  }
  bytes = *known;
  return {};
}

}  // namespace

error_t Graph::State::check() const {
  if (misuse.is_bad()) return misuse;
  const core::Ir& ir = graph.ir();
  for (const core::DataType type :
       {ir.context.io_type, ir.context.intermediate_type, ir.context.compute_type}) {
    CHECK_CUDNN_FRONTEND_ERROR(refuse_complex(type, "graph", ir.context.name));
  }
  for (const core::TensorPtr& tensor : core::tensors_of(ir.nodes)) {
    CHECK_CUDNN_FRONTEND_ERROR(refuse_complex(tensor->type, "tensor", tensor->name));
  }
  for (const core::Node& node : ir.nodes) {
    CHECK_CUDNN_FRONTEND_ERROR(refuse_complex(node.compute_type, "node", node.name));
  }
  return {};
}

Graph::Graph() : state_(std::make_shared<State>()) {}
Graph::Graph(const Graph& other) = default;
Graph& Graph::operator=(const Graph& other) = default;
Graph::~Graph() = default;

Graph& Graph::set_name(const std::string& name) {
  state_->graph.context().name = name;
  return *this;
}

Graph& Graph::set_io_data_type(DataType_t type) {
  state_->graph.context().io_type = to_core(type);
  return *this;
}

Graph& Graph::set_intermediate_data_type(DataType_t type) {
  state_->graph.context().intermediate_type = to_core(type);
  return *this;
}

Graph& Graph::set_compute_data_type(DataType_t type) {
  state_->graph.context().compute_type = to_core(type);
  return *this;
}

Graph& Graph::set_dynamic_shape_enabled(bool is_enabled) {
  state_->graph.context().has_dynamic_shapes = is_enabled;
  return *this;
}

Graph& Graph::set_sm_count(int32_t count) {
  state_->graph.context().sm_count = count > 0 ? std::optional<int64_t>(count) : std::nullopt;
  return *this;
}

Graph& Graph::set_sm_version(int32_t version) {
  state_->graph.context().sm_version = version > 0 ? std::optional<int64_t>(version) : std::nullopt;
  return *this;
}

Graph& Graph::set_kernel_cache(const std::shared_ptr<KernelCache>& cache) {
  state_->graph.set_kernel_cache(cache ? cache->cache_ : nullptr);
  return *this;
}

Graph& Graph::set_device_properties(const std::shared_ptr<const DeviceProperties>& properties) {
  state_->device_properties = properties;
  return *this;
}

detail::TensorPtr Graph::tensor(const Tensor_attributes& attributes) {
  return state_->declared.emplace_back(std::make_shared<Tensor_attributes>(attributes));
}

detail::TensorPtr Graph::tensor_like(const Tensor_t& model, const std::string& name) {
  Tensor_t copy = tensor(model ? *model : Tensor_attributes());
  // Its shape is its own now, even if the model's was inferred.
  copy->set_dim(copy->get_dim()).set_stride(copy->get_stride()).set_name(name).clear_uid();
  return copy;
}

error_t Graph::query_tensor_attributes_of_uid(int64_t uid, Tensor_attributes& attributes) const {
  for (const Tensor_t& declared : state_->declared) {
    if (TensorBridge::view(*declared).uid != uid) continue;
    attributes = *declared;
    return {};
  }
  const core::Outcome<core::TensorPtr> found = state_->graph.tensor_of_uid(uid);
  if (found) attributes = TensorBridge::describe(**found);
  return status_of(found);
}

error_t Graph::validate() {
  CHECK_CUDNN_FRONTEND_ERROR(state_->check());
  return status_of(state_->graph.validate());
}

error_t Graph::build_operation_graph(cudnnHandle_t /*handle*/) {
  CHECK_CUDNN_FRONTEND_ERROR(state_->check());
  std::vector<core::TensorPtr> declared(state_->declared.size());
  std::ranges::transform(state_->declared, declared.begin(), TensorBridge::share);
  if (const auto& device = state_->device_properties; device && device->properties_) {
    state_->graph.set_device_properties(*device->properties_);
  }
  CHECK_CUDNN_FRONTEND_ERROR(status_of(state_->graph.build_operation_graph(declared)));
  state_->booleans = crosswarp::frontend::boolean_ports(state_->graph.ir());
  return {};
}

error_t Graph::create_execution_plans(const std::vector<HeurMode_t>& modes) {
  return status_of(state_->graph.create_plans(modes));
}

error_t Graph::get_engine_count(int64_t& count) {
  const core::Outcome<int64_t> engines = state_->graph.engine_count();
  if (engines) count = *engines;
  return status_of(engines);
}

error_t Graph::get_knobs_for_engine(int64_t engine, std::vector<Knob>& knobs) {
  const core::Outcome<std::vector<core::Knob>> found = state_->graph.knobs_of_engine(engine);
  if (!found) return status_of(found);
  knobs.clear();
  for (const core::Knob& knob : *found) {
    knobs.emplace_back(knob.type, knob.max_value, knob.min_value, knob.stride);
  }
  return {};
}

error_t Graph::create_execution_plan(int64_t engine,
                                     const std::unordered_map<KnobType_t, int64_t>& knobs) {
  return status_of(state_->graph.create_plan(engine, {knobs.begin(), knobs.end()}));
}

Graph& Graph::select_numeric_notes(const std::vector<NumericalNote_t>& notes) {
  state_->graph.filter_plans({.required_numerical_notes = notes});
  return *this;
}

Graph& Graph::deselect_numeric_notes(const std::vector<NumericalNote_t>& notes) {
  state_->graph.filter_plans({.barred_numerical_notes = notes});
  return *this;
}

Graph& Graph::select_behavior_notes(const std::vector<BehaviorNote_t>& notes) {
  state_->graph.filter_plans({.required_behavior_notes = notes});
  return *this;
}

Graph& Graph::deselect_behavior_notes(const std::vector<BehaviorNote_t>& notes) {
  state_->graph.filter_plans({.barred_behavior_notes = notes});
  return *this;
}

Graph& Graph::deselect_engines(const std::vector<std::string>& name_parts) {
  state_->graph.filter_plans({.barred_name_parts = name_parts});
  return *this;
}

Graph& Graph::deselect_shared_mem_greater_than(int64_t bytes) {
  state_->graph.filter_plans({.max_shared_memory_bytes = bytes});
  return *this;
}

Graph& Graph::deselect_workspace_greater_than(int64_t bytes) {
  state_->graph.filter_plans({.max_workspace_bytes = bytes});
  return *this;
}

error_t Graph::check_support(cudnnHandle_t /*handle*/) {
  return status_of(state_->graph.check_support());
}

error_t Graph::build_plans(BuildPlanPolicy_t policy, bool /*use_threads*/) {
  return status_of(state_->graph.build_plans(policy));
}

error_t Graph::build_plan_at_index(int64_t index) {
  const std::lock_guard lock(state_->building);
  return status_of(state_->graph.build_plan(index));
}

error_t Graph::build(const std::vector<HeurMode_t>& modes, BuildPlanPolicy_t policy,
                     bool use_threads) {
  CHECK_CUDNN_FRONTEND_ERROR(build_operation_graph());
  CHECK_CUDNN_FRONTEND_ERROR(create_execution_plans(modes));
  CHECK_CUDNN_FRONTEND_ERROR(check_support());
  return build_plans(policy, use_threads);
}

int64_t Graph::get_execution_plan_count() const { return state_->graph.plan_count(); }

error_t Graph::get_plan_name(std::string& name) const {
  return read_fact(state_->graph.plan_facts(), &core::PlanFacts::name, name);
}

error_t Graph::get_plan_name_at_index(int64_t index, std::string& name) const {
  return read_fact(state_->graph.plan_facts(index), &core::PlanFacts::name, name);
}

error_t Graph::get_behavior_notes(std::vector<BehaviorNote_t>& notes) const {
  return read_fact(state_->graph.plan_facts(), &core::PlanFacts::behavior_notes, notes);
}

error_t Graph::get_behavior_notes_for_plan_at_index(int64_t index,
                                                    std::vector<BehaviorNote_t>& notes) const {
  return read_fact(state_->graph.plan_facts(index), &core::PlanFacts::behavior_notes, notes);
}

error_t Graph::get_workspace_size(int64_t& bytes) const {
  return read_workspace(state_->graph.plan_facts(), bytes);
}

error_t Graph::get_workspace_size_plan_at_index(int64_t index, int64_t& bytes) const {
  return read_workspace(state_->graph.plan_facts(index), bytes);
}

int64_t Graph::get_workspace_size() const {
  int64_t bytes = 0;
  return get_workspace_size(bytes).is_good() ? bytes : 0;
}

int64_t Graph::get_workspace_size_plan_at_index(int64_t index) const {
  int64_t bytes = 0;
  return get_workspace_size_plan_at_index(index, bytes).is_good() ? bytes : 0;
}

int64_t Graph::get_autotune_workspace_size() const {
  return state_->graph.autotune_workspace_bytes();
}

error_t Graph::serialize(std::vector<uint8_t>& bytes) const {
  const core::Outcome<std::string> stored = state_->graph.serialize();
  if (stored) bytes.assign(stored->begin(), stored->end());
  return status_of(stored);
}

error_t Graph::deserialize(cudnnHandle_t /*handle*/, const std::vector<uint8_t>& bytes) {
  return deserialize(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

error_t Graph::deserialize(std::string_view json) {
  CHECK_CUDNN_FRONTEND_ERROR(status_of(state_->graph.deserialize(json)));
  state_->declared.clear();
  state_->misuse = {};
  state_->booleans = crosswarp::frontend::boolean_ports(state_->graph.ir());
  return {};
}

std::string Graph::print() const { return state_->graph.to_json(); }
size_t Graph::key() const { return state_->graph.key(); }
std::string Graph::explain() const { return state_->graph.explain(); }
std::string Graph::backend_name() const { return state_->graph.backend_name(); }
std::string Graph::to_dot() const { return state_->graph.to_dot(); }
std::string Graph::to_svg() const { return state_->graph.to_svg(); }

std::ostream& operator<<(std::ostream& out, const Graph& graph) { return out << graph.print(); }

}  // namespace crosswarp::cudnn::graph
