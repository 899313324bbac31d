#include "graph/plan/executable.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "graph/reference/reference.h"

namespace crosswarp::graph::plan {

Executable::Executable(std::shared_ptr<const Program> program)
    : program_(std::move(program)),
      parameters_(*program_),
      has_ragged_tensors_(std::ranges::any_of(program_->nodes(), has_ragged_port)) {}

Outcome<std::shared_ptr<const Executable>> Executable::build(std::shared_ptr<const Program> program,
                                                             const Backend* backend,
                                                             const Recipe& recipe,
                                                             const Schedule* listed) {
  const auto built = std::make_shared<Executable>(std::move(program));
  std::vector<Refusal> failures;
  built->schedule_ = listed ? *listed : make_schedule(built->program(), backend, recipe);
  while (!built->build_kernels(failures)) {
    for (const Step& step : built->schedule_.steps) {
      const auto failure = std::ranges::find(failures, step.claim.nodes[0], &Refusal::node);
      if (listed && step.claim.catalogue && failure != failures.end() &&
          failure->engine == step.engine) {
        return declined(failure->reason);
      }
    }
    built->schedule_ = make_schedule(built->program(), backend, recipe, failures);
  }

  std::vector<size_t> scratch_bytes;
  scratch_bytes.reserve(built->kernels_.size());
  for (const auto& kernel : built->kernels_) {
    scratch_bytes.push_back(kernel ? kernel->scratch_bytes() : 0);
  }
  Outcome<WorkspaceLayout> layout =
      lay_out_workspace(built->program(), built->schedule_, scratch_bytes);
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
  return layout_.size_bytes == 0 ? 0 : layout_.size_bytes + workspace_alignment;
}

Outcome<> Executable::run(std::span<const Buffer> buffers, const Buffer& workspace,
                          void* stream) const {
  // A small graph's call allocates nothing.
  std::array<void*, 32> few{};
  const size_t slots = program_->tensors().size();
  std::vector<void*> many(slots > few.size() ? slots : 0);
  void** data = many.empty() ? few.data() : many.data();
  if (Outcome<> bound = parameters_.bind(buffers, data); !bound) return bound;
  std::vector<HostMemory> copies;
  if (Outcome<> safe = parameters_.copy_overwritten_inputs(buffers, data, copies); !safe)
    return safe;

  if (workspace.size_bytes && *workspace.size_bytes < workspace_bytes()) {
    return Failure{ErrorCode::INVALID_VARIANT_PACK,
                   fmt::format("the workspace has {} bytes, and the plan needs {}: allocate "
                               "get_workspace_size() of them, or give none",
                               *workspace.size_bytes, workspace_bytes())};
  }
  HostMemory owned(nullptr, &std::free);
  auto* base = static_cast<std::byte*>(workspace.data);
  if (base && layout_.size_bytes > 0) {
    base += -reinterpret_cast<uintptr_t>(base) % workspace_alignment;
  } else if (layout_.size_bytes > 0) {
    owned = allocate_host_memory(layout_.size_bytes);
    base = owned.get();
    if (!base) {
      return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                     fmt::format("there is no memory for a workspace of {} bytes: use smaller "
                                 "tensors, or a plan that needs less",
                                 layout_.size_bytes)};
    }
  }
  for (const auto& [slot, offset] : layout_.tensors) data[slot] = base + offset;
  for (const auto& [slot, words] : constants_) data[slot] = const_cast<int64_t*>(words.data());
  return run_steps(buffers, data, base, stream);
}

Outcome<> Executable::run_steps(std::span<const Buffer> buffers, void** data, std::byte* workspace,
                                void* stream) const {
  for (size_t index = 0; index < kernels_.size(); ++index) {
    const Step& step = schedule_.steps[index];
    const Node& first = *step.claim.nodes[0];
    if (has_ragged_tensors_) {
      for (const Node* node : step.claim.nodes) {
        if (Outcome<> fits = check_ragged_buffers(*node, buffers, data); !fits) return fits;
      }
    }
    if (step.view_offset_bytes) {
      data[first.output("Y")->slot] =
          static_cast<std::byte*>(data[first.input("X")->slot]) + *step.view_offset_bytes;
      continue;
    }
    try {
      Outcome<> ran =
          kernels_[index]
              ? kernels_[index]->run({data, workspace + layout_.scratch_offsets[index], stream})
              : reference::run(first, {data, program_->tensors().size()});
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
