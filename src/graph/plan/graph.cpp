// Making a graph, up to the point where it can be planned.
#include <fmt/format.h>

#include <map>

#include "base/hash.h"
#include "graph/formats/ir_json.h"
#include "graph/infer/validate.h"
#include "graph/plan/state.h"

namespace crosswarp::graph {

int64_t backend_version() { return 91900; }

Graph::Graph() : state_(std::make_unique<State>()) {}
Graph::~Graph() = default;
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;

Context& Graph::context() { return state_->ir.context; }
const Ir& Graph::ir() const { return state_->ir; }

void Graph::set_kernel_cache(std::shared_ptr<KernelCache> cache) {
  if (cache) context().has_dynamic_shapes = true;
  state_->cache = std::move(cache);
}

void Graph::set_device_properties(const DeviceProperties& properties) {
  state_->device_properties = properties.serialize();
}

void Graph::State::forget_plans() {
  plans.clear();
  known_strategies.clear();
  chosen.reset();
  program.reset();
}

void Graph::add(Node node) {
  state_->forget_plans();
  const auto is_unused = [](const auto& port) { return port.second == nullptr; };
  std::erase_if(node.inputs, is_unused);
  std::erase_if(node.outputs, is_unused);
  if (node.name.empty()) node.name = std::to_string(state_->nodes_added);
  ++state_->nodes_added;
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      if (tensor->name.empty()) tensor->name = node.name + "::" + port;
    }
  }
  const std::vector<Region*>& open = state_->open_regions;
  (open.empty() ? state_->ir.nodes : open.back()->nodes).push_back(std::move(node));
}

std::shared_ptr<Region> Graph::capture(const std::function<TensorPtr(TensorPtr)>& callback,
                                       TensorPtr argument) {
  auto region = std::make_shared<Region>();
  region->argument = argument ? std::move(argument) : std::make_shared<Tensor>();
  region->argument->is_virtual = true;
  state_->open_regions.push_back(region.get());
  try {
    region->result = callback(region->argument);
  } catch (...) {
    state_->open_regions.pop_back();
    throw;
  }
  state_->open_regions.pop_back();
  return region;
}

Outcome<> Graph::validate() {
  if (Outcome<> valid = graph::validate(state_->ir); !valid) return plan::reported(valid.error());
  return {};
}

Outcome<> Graph::build_operation_graph(const std::vector<TensorPtr>& declared) {
  state_->forget_plans();
  if (Outcome<> valid = validate(); !valid) return valid;
  const std::vector<TensorPtr> tensors = tensors_of(state_->ir.nodes);
  std::map<int64_t, const Tensor*> taken;
  for (const std::vector<TensorPtr>* list : {&tensors, &declared}) {
    for (const TensorPtr& tensor : *list) {
      const std::optional<int64_t> uid = tensor->uid;
      const Tensor* owner = uid ? taken.emplace(*uid, tensor.get()).first->second : tensor.get();
      if (owner == tensor.get()) continue;
      return plan::reported(
          {ErrorCode::INVALID_VALUE, fmt::format("{} has the same uid as {}: give each its own",
                                                 plan::label_of(*tensor), plan::label_of(*owner))});
    }
  }
  int64_t next = 1;
  for (const TensorPtr& tensor : tensors) {
    if (tensor->uid) continue;
    while (taken.contains(next)) ++next;
    tensor->uid = next++;
  }
  state_->program = std::make_shared<const Program>(state_->ir);
  if (plan::is_logging()) plan::write_log("INFO: " + to_json());
  return {};
}

Outcome<TensorPtr> Graph::tensor_of_uid(int64_t uid) const {
  for (const TensorPtr& tensor : tensors_of(state_->ir.nodes)) {
    if (tensor->uid == uid) return tensor;
  }
  return Failure{ErrorCode::INVALID_VALUE,
                 fmt::format("no tensor of the graph has uid {}: set it on a tensor that a node "
                             "uses, or ask the tensor for the uid that building gave it",
                             uid)};
}

uint64_t Graph::key() const {
  if (!ir().context.has_dynamic_shapes) return hash_bytes(to_json());
  const Ir shapeless = deep_copy(ir());
  for (const TensorPtr& tensor : tensors_of(shapeless.nodes)) {
    tensor->dims.clear();
    tensor->strides.clear();
  }
  return hash_bytes(graph::to_json(shapeless));
}

std::string Graph::to_json() const { return graph::to_json(ir()); }

}  // namespace crosswarp::graph
