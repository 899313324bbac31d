#include "graph/plan/executable.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "graph/reference/reference.h"

namespace crosswarp::graph::plan {
namespace {

bool drops_out_on_host(const Step& step) {
  return step.is_reference() && step.claim.nodes[0]->real("dropout_probability") > 0;
}

Failure no_kernel_for(const Schedule& schedule, const std::string& backend, std::string_view ban) {
  const Node* node = std::ranges::find_if(schedule.steps, &Step::is_reference)->claim.nodes[0];
  std::string reasons;
  for (const Refusal& refusal : schedule.refusals) {
    if (refusal.node != node) continue;
    reasons += fmt::format("{}{}: {}", reasons.empty() ? " (" : "; ", refusal.engine->name(),
                           refusal.reason);
  }
  return declined(fmt::format("no engine of the {} back end takes node '{}'{}, and {}", backend,
                              node->name, reasons.empty() ? "" : reasons + ')', ban));
}

}  // namespace

Executable::Executable(std::shared_ptr<const Program> program, ChosenBackend backend)
    : program_(std::move(program)),
      backend_(std::move(backend)),
      parameters_(*program_),
      has_ragged_tensors_(std::ranges::any_of(program_->nodes(), has_ragged_port)) {}

Outcome<std::shared_ptr<const Executable>> Executable::build(std::shared_ptr<const Program> program,
                                                             const ChosenBackend& backend,
                                                             const Recipe& recipe,
                                                             const Schedule* listed) {
  const auto built = std::make_shared<Executable>(std::move(program), backend);
  std::vector<Refusal> failures;
  built->schedule_ = listed ? *listed : make_schedule(built->program(), backend.plugin, recipe);
  while (!built->build_kernels(failures)) {
    for (const Step& step : built->schedule_.steps) {
      const auto failure = std::ranges::find(failures, step.claim.nodes[0], &Refusal::node);
      if (listed && step.claim.catalogue && failure != failures.end() &&
          failure->engine == step.engine) {
        return declined(failure->reason);
      }
    }
    built->schedule_ = make_schedule(built->program(), backend.plugin, recipe, failures);
  }
  built->has_reference_steps_ = built->schedule_.reference_steps() != 0;
  if (built->has_reference_steps_ && backend.is_forced && backend.device()) {
    return no_kernel_for(built->schedule_, backend.name, "CROSSWARP_BACKEND forbids the host");
  }
  if (backend.name == "cudnn" && std::ranges::any_of(built->schedule_.steps, drops_out_on_host)) {
    return no_kernel_for(built->schedule_, backend.name,
                         "the host would draw another dropout mask than cuDNN");
  }

  std::vector<size_t> scratch_bytes;
  scratch_bytes.reserve(built->kernels_.size());
  for (const auto& kernel : built->kernels_) {
    scratch_bytes.push_back(kernel ? kernel->scratch_bytes() : 0);
  }
  Outcome<WorkspaceLayout> layout = lay_out_workspace(built->program(), built->schedule_,
                                                      scratch_bytes, built->workspace_alignment());
  if (!layout) return layout.error();
  built->layout_ = std::move(*layout);
  built->store_constants();
  return std::shared_ptr<const Executable>(built);
}

bool Executable::build_kernels(std::vector<Refusal>& failures) {
  const size_t earlier_failures = failures.size();
  kernels_.clear();
  for (const Step& step : schedule_.steps) {
    kernels_.emplace_back();
    if (!step.engine) continue;
    Outcome<std::unique_ptr<Kernel>> kernel =
        step.engine->build(*program_, step.claim, step.choices);
    if (kernel) {
      kernels_.back() = std::move(*kernel);
      continue;
    }
    for (const Node* node : step.claim.nodes) {
      failures.push_back({step.engine, node, kernel.error().message});
    }
  }
  return failures.size() == earlier_failures;
}

void Executable::store_constants() {
  for (const TensorPtr& tensor : program_->tensors()) {
    if (!tensor->constant) continue;
    std::vector<int64_t> words((span_bytes(*tensor) + 7) / 8);
    const int64_t* integer = std::get_if<int64_t>(&*tensor->constant);
    const double value =
        integer ? static_cast<double>(*integer) : std::get<double>(*tensor->constant);
    const auto elements = static_cast<int64_t>(words.size()) * 64 / size_in_bits(tensor->type);
    for (int64_t at = 0; at < elements; ++at) store_element(tensor->type, words.data(), at, value);
    if (integer && tensor->type == DataType::INT64) std::ranges::fill(words, *integer);
    constants_.push_back({tensor->slot, std::move(words)});
  }
}

int64_t Executable::workspace_bytes() const {
  return layout_.size_bytes == 0 ? 0 : layout_.size_bytes + workspace_alignment();
}

Outcome<> Executable::run(std::span<const Buffer> buffers, const Buffer& workspace,
                          void* stream) const {
  // A small graph's call allocates nothing.
  std::array<void*, 32> few{};
  const size_t slots = program_->tensors().size();
  std::vector<void*> many(slots > few.size() ? slots : 0);
  void** data = many.empty() ? few.data() : many.data();
  const Device* device = backend_.device();
  if (Outcome<> present = device ? device->check_present() : Outcome<>(); !present) return present;
  if (Outcome<> usable = parameters_.check_places(buffers, backend_); !usable) return usable;
  if (Outcome<> bound = parameters_.bind(buffers, data); !bound) return bound;
  if (workspace.size_bytes && *workspace.size_bytes < workspace_bytes()) {
    return Failure{ErrorCode::INVALID_VARIANT_PACK,
                   fmt::format("the workspace has {} bytes, and the plan needs {}: allocate "
                               "get_workspace_size() of them, or give none",
                               *workspace.size_bytes, workspace_bytes())};
  }
  const bool is_on_gpu = device && device->memory_kind() != MemoryKind::host;
  if (workspace.place == Place::gpu && workspace.size_bytes != 0 &&
      (!is_on_gpu || workspace.gpu != device->ordinal())) {
    return Failure{ErrorCode::INVALID_VARIANT_PACK,
                   fmt::format("the workspace is not in {}, where the graph runs: put it there, or "
                               "give none",
                               is_on_gpu ? fmt::format("the memory of GPU {}", device->ordinal())
                                         : "host memory")};
  }
  for (const auto& [slot, words] : constants_) data[slot] = const_cast<int64_t*>(words.data());
  return device ? run_on_device(buffers, data, workspace, stream)
                : run_on_host(buffers, data, workspace.data, stream);
}

Outcome<> Executable::run_on_host(std::span<const Buffer> buffers, void** data, void* workspace,
                                  void* stream) const {
  if (Outcome<> idle = backend_.wait(stream); !idle) return idle;
  std::vector<HostMemory> copies;
  for (const auto& [tensor, bytes] : parameters_.overwritten_inputs(buffers, data)) {
    std::byte* copy = copies.emplace_back(allocate_host_memory(bytes)).get();
    if (!copy) {
      return bad_buffer(*tensor,
                        "overlaps that of an output, and there is no memory for a copy: give them "
                        "separate buffers");
    }
    data[tensor->slot] = std::memcpy(copy, data[tensor->slot], bytes);
  }
  if (!workspace && layout_.size_bytes > 0) {
    workspace = copies.emplace_back(allocate_host_memory(layout_.size_bytes)).get();
    if (!workspace) {
      return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                     fmt::format("there is no memory for a workspace of {} bytes: use smaller "
                                 "tensors, or a plan that needs less",
                                 layout_.size_bytes)};
    }
  }
  return run_steps(buffers, data, workspace, stream, has_ragged_tensors_);
}

Outcome<> Executable::check_indices(const Step& step, std::span<const Buffer> buffers,
                                    void* const* data, void* stream) const {
  for (const Node* node : step.claim.nodes) {
    // The host's kernels check their own indices.
    if (backend_.device() && (node->op == Op::SDPA || node->op == Op::SDPA_BACKWARD)) {
      if (Outcome<> idle = backend_.wait(stream); !idle) return idle;
      if (Outcome<> sound = check_attention_indices(*node, data); !sound) return sound;
    }
    if (Outcome<> fits = check_ragged_buffers(*node, buffers, data); !fits) return fits;
  }
  return {};
}

Outcome<> Executable::run_reference(const Node& node, void* const* data, void* stream) const {
  if (backend_.device()) return run_reference_beside_device(node, data, stream);
  return reference::run(node, {data, program_->tensors().size()});
}

Outcome<> Executable::run_steps(std::span<const Buffer> buffers, void** data, void* workspace,
                                void* stream, bool checks_indices) const {
  auto* base = static_cast<std::byte*>(workspace);
  if (layout_.size_bytes > 0) base += -reinterpret_cast<uintptr_t>(base) % workspace_alignment();
  for (const auto& [slot, offset] : layout_.tensors) data[slot] = base + offset;
  for (size_t index = 0; index < kernels_.size(); ++index) {
    const Step& step = schedule_.steps[index];
    const Node& first = *step.claim.nodes[0];
    if (checks_indices) {
      if (Outcome<> sound = check_indices(step, buffers, data, stream); !sound) return sound;
    }
    if (step.view_offset_bytes) {
      data[first.output("Y")->slot] =
          static_cast<std::byte*>(data[first.input("X")->slot]) + *step.view_offset_bytes;
      continue;
    }
    try {
      Outcome<> ran =
          kernels_[index]
              ? kernels_[index]->run({data, base + layout_.scratch_offsets[index], stream})
              : run_reference(first, data, stream);
      if (!ran) return ran;
    } catch (const std::exception& error) {
      return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                     fmt::format("node '{}' failed on {} ({}): if memory ran out, use smaller "
                                 "tensors",
                                 first.name, step.engine_name(), error.what())};
    }
  }
  return {};
}

}  // namespace crosswarp::graph::plan
