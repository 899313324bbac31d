#include "provider/subgraph.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "crosswarp/graph/elements.h"
#include "provider/backend.h"

namespace crosswarp::onnx::provider {

struct Subgraph::Built {
  std::string key;
  Lowered lowered;
  std::vector<Block> constants;
  std::vector<graph::Buffer> constant_buffers;
  size_t workspace_bytes = 0;
};

struct Subgraph::Call {
  std::vector<TensorView> inputs;
  std::vector<TensorView> outputs;
  void* stream = nullptr;
};

namespace running {
namespace {

constexpr size_t most_recent_shapes = 64;

std::string key_of(const std::vector<Input>& inputs) {
  std::string key;
  const auto append = [&](const void* data, size_t size_bytes) {
    if (size_bytes > 0) key.append(static_cast<const char*>(data), size_bytes);
  };
  for (const Input& input : inputs) {
    const size_t rank = input.dims.size();
    append(&rank, sizeof rank);
    append(input.dims.data(), rank * sizeof(int64_t));
    if (input.contents) append(input.contents->bytes.data(), input.contents->bytes.size());
  }
  return key;
}

/// The memory is the host's if `device` is null.
graph::Buffer buffer_in(const graph::Device* device, int64_t uid, void* data, size_t size_bytes) {
  graph::Buffer buffer{.uid = uid,
                       .data = data,
                       .size_bytes = static_cast<int64_t>(size_bytes),
                       .place = graph::Place::host};
  if (device && device->memory_kind() != graph::MemoryKind::host) {
    buffer.place = graph::Place::gpu;
    buffer.gpu = device->ordinal();
  }
  return buffer;
}

void add_buffers(const graph::Device* device, const std::vector<Binding>& bindings,
                 const std::vector<TensorView>& tensors, std::vector<graph::Buffer>& buffers) {
  for (const auto& [uid, index, offset_bytes] : bindings) {
    const TensorView& tensor = tensors[index];
    buffers.push_back(buffer_in(device, uid, static_cast<std::byte*>(tensor.data) + offset_bytes,
                                tensor.size_bytes - offset_bytes));
  }
}

}  // namespace
}  // namespace running

Subgraph::Subgraph(Model model, const std::set<std::string>& needed_contents,
                   const Setting& setting, SessionMemory& memory)
    : OrtNodeComputeInfo{}, model_(std::move(model)), setting_(setting), memory_(memory) {
  for (const int input : model_.inputs) {
    needs_contents_.push_back(needed_contents.contains(model_.values[input].name) ? 1 : 0);
  }
  ort_version_supported = api_version;
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return guarded([&] { static_cast<Subgraph*>(self)->run(context); });
  };
}

void Subgraph::build_if_shapes_are_fixed() {
  std::vector<Input> inputs;
  for (size_t i = 0; i < model_.inputs.size(); ++i) {
    Dims dims = model_.values[model_.inputs[i]].dims.value_or(Dims{unknown_dim});
    if (needs_contents_[i] || std::ranges::count(dims, unknown_dim) > 0) return;
    inputs.push_back({std::move(dims)});
  }
  const ThreadCount threads(setting_.threads);
  // A failure is left for a run to report, as this may be a branch that none takes.
  succeeded(guarded([&] { built_for(inputs); }));
}

void Subgraph::run(OrtKernelContext* context) {
  Call call;
  // It is null, the default stream, unless another provider has made one for this GPU.
  if (setting_.has_tensors_on_device) {
    call.stream = ask(ort->KernelContext_GetGPUComputeStream, context);
  }
  std::vector<Input> inputs(model_.inputs.size());
  call.inputs.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const OrtValue* value = nullptr;
    check(ort->KernelContext_GetInput(context, i, &value));
    const TensorView& view = call.inputs.emplace_back(value);
    inputs[i].dims.assign(view.dims, view.dims + view.rank);
    if (!needs_contents_[i]) continue;
    const std::shared_ptr<Array> contents = make_array(view.type, inputs[i].dims);
    copy(contents->bytes.data(), view.data, view.size_bytes, call.stream);
    inputs[i].contents = contents;
  }

  const ThreadCount threads(setting_.threads);
  const BuiltPtr built = built_for(inputs);
  const std::vector<Output>& outputs = built->lowered.outputs;
  call.outputs.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    OrtValue* value = nullptr;
    const Dims& dims = outputs[i].dims;
    check(ort->KernelContext_GetOutput(context, i, dims.data(), dims.size(), &value));
    call.outputs.emplace_back(value);
  }
  if (!built->lowered.graph.ir().nodes.empty()) execute(*built, call);
  fill_other_outputs(*built, call);
}

void Subgraph::execute(const Built& built, const Call& call) {
  using running::add_buffers;
  const graph::Device* device = setting_.device;
  const graph::Device* tensors_device = setting_.has_tensors_on_device ? device : nullptr;
  std::vector<graph::Buffer> buffers = built.constant_buffers;
  add_buffers(tensors_device, built.lowered.input_bindings, call.inputs, buffers);
  add_buffers(tensors_device, built.lowered.output_bindings, call.outputs, buffers);

  Block workspace = memory_.take_workspace(built.workspace_bytes);
  unwrap(built.lowered.graph.execute(
      {.buffers = buffers.data(),
       .buffer_count = buffers.size(),
       .workspace = running::buffer_in(device, 0, workspace.data.get(), workspace.size_bytes),
       .stream = call.stream}));
  if (device) unwrap(device->wait(call.stream));
  memory_.give_back(std::move(workspace));
}

void Subgraph::fill_other_outputs(const Built& built, const Call& call) const {
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const Output& output = built.lowered.outputs[i];
    const TensorView& to = call.outputs[i];
    if (to.size_bytes == 0 || output.source == Output::Source::graph) continue;
    const void* from = nullptr;
    size_t size_bytes = 0;
    if (output.source == Output::Source::contents) {
      from = output.contents->bytes.data();
      size_bytes = output.contents->bytes.size();
    } else {
      const auto& tensors = output.source == Output::Source::input ? call.inputs : call.outputs;
      from = tensors[output.index].data;
      size_bytes = tensors[output.index].size_bytes;
    }
    if (size_bytes != to.size_bytes) {
      throw StatusError(ORT_EP_FAIL, fmt::format("the result '{}' has {} bytes, and should have {}",
                                                 model_.values[model_.outputs[i]].name, size_bytes,
                                                 to.size_bytes));
    }
    copy(to.data, from, size_bytes, call.stream);
  }
}

void Subgraph::copy(void* to, const void* from, size_t size_bytes, void* stream) const {
  if (size_bytes == 0 || to == from) return;
  if (setting_.has_tensors_on_device) {
    unwrap(setting_.device->copy(to, from, size_bytes, stream));
    unwrap(setting_.device->wait(stream));
  } else {
    std::memcpy(to, from, size_bytes);
  }
}

Subgraph::BuiltPtr Subgraph::built_for(const std::vector<Input>& inputs) {
  std::string key = running::key_of(inputs);
  if (BuiltPtr found = find_recent(key)) return found;
  const std::lock_guard building(building_lock_);
  if (BuiltPtr found = find_recent(key)) return found;
  BuiltPtr built = build(inputs, std::move(key));
  const std::lock_guard held(recent_lock_);
  recent_.push_front(built);
  if (recent_.size() > running::most_recent_shapes) recent_.pop_back();
  return built;
}

Subgraph::BuiltPtr Subgraph::find_recent(const std::string& key) {
  const std::lock_guard held(recent_lock_);
  for (auto entry = recent_.begin(); entry != recent_.end(); ++entry) {
    if ((*entry)->key != key) continue;
    recent_.splice(recent_.begin(), recent_, entry);
    return *entry;
  }
  return nullptr;
}

Subgraph::BuiltPtr Subgraph::build(const std::vector<Input>& inputs, std::string key) {
  const auto fault = [&](OrtErrorCode code, const std::string& message) {
    return StatusError(code, fmt::format("{} (in {})", message, describe_call(inputs)));
  };
  Outcome<Lowered> lowered = lower(model_, inputs, setting_.target);
  if (!lowered) {
    const bool is_our_lack = lowered.error().code == graph::ErrorCode::GRAPH_NOT_SUPPORTED;
    throw fault(is_our_lack ? ORT_EP_FAIL : ORT_INVALID_ARGUMENT, lowered.error().message);
  }
  const auto built = std::make_shared<Built>(Built{std::move(key), std::move(*lowered)});
  graph::Graph& made = built->lowered.graph;
  if (made.ir().nodes.empty()) return built;

  made.context().name = model_.name;
  made.context().backend = setting_.forced_backend;
  if (const Outcome<> done = made.build({graph::Heuristic::A}); !done) {
    throw fault(ORT_EP_FAIL, done.error().message);
  }
  if (!share_memory(made.device(), setting_.device)) {
    throw fault(ORT_EP_FAIL,
                "this thread's GPU is not the session's: choose one GPU for the process with "
                "CUDA_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES");
  }
  built->workspace_bytes = unwrap(made.plan_facts()).workspace_bytes.value_or(0);
  for (const auto& [uid, contents] : built->lowered.constants) {
    const Block& block = built->constants.emplace_back(memory_.resident(contents));
    built->constant_buffers.push_back(
        running::buffer_in(setting_.device, uid, block.data.get(), block.size_bytes));
  }
  if (is_logged(setting_.logger, ORT_LOGGING_LEVEL_INFO)) {
    write_log(setting_.logger, ORT_LOGGING_LEVEL_INFO,
              fmt::format("built {}:\n{}", describe_call(inputs), made.explain()));
  }
  return built;
}

std::string Subgraph::describe_call(const std::vector<Input>& inputs) const {
  constexpr size_t most_named = 6;
  std::string text = "the subgraph from " + describe(model_.nodes.front());
  for (size_t i = 0; i < std::min(inputs.size(), most_named); ++i) {
    text += fmt::format(", {}'{}' {}", i == 0 ? "for " : "", model_.values[model_.inputs[i]].name,
                        graph::to_text(inputs[i].dims));
  }
  return inputs.size() > most_named ? text + " and more" : text;
}

}  // namespace crosswarp::onnx::provider
