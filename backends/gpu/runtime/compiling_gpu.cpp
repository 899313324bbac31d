#include "gpu/runtime/compiling_gpu.h"

#include <fmt/format.h>

#include "base/process.h"
#include "base/text.h"
#include "gpu/runtime/code_cache.h"
#include "gpu/runtime/report.h"

namespace crosswarp::graph::gpu::runtime {
namespace compiling {
namespace {

/// The least that any supported driver allows.
constexpr size_t most_argument_bytes = 4096;

class BoundModule final : public Module {
 public:
  explicit BoundModule(const CompilingGpu& gpu) : gpu_(gpu) {}

  void add(const Launch& shape, Function function, const std::optional<Usage>& usage) {
    kernels_.emplace_back(shape, function);
    std::string text = shape.name + ": ";
    if (usage) {
      text += fmt::format("{} registers, {}, ", usage->registers,
                          usage->spilled_bytes == 0
                              ? "no spills"
                              : fmt::format("{} bytes of spills", usage->spilled_bytes));
      if (usage->stack_bytes > 0) text += fmt::format("{} bytes of stack, ", usage->stack_bytes);
    }
    descriptions_.push_back(fmt::format("{}{} bytes of shared memory", text,
                                        function.static_shared_bytes + shape.dynamic_shared_bytes));
  }

  Outcome<> launch(size_t index, std::span<const std::byte> argument, void* stream) const override {
    const auto& [shape, function] = kernels_[index];
    if (argument.size() > most_argument_bytes) {
      return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                     fmt::format("kernel {} takes {} bytes of arguments, and GPUs allow {}: split "
                                 "the graph",
                                 shape.name, argument.size(), most_argument_bytes)};
    }
    if (std::ranges::count(shape.blocks, 0) > 0) return {};
    return gpu_.launch(function, shape, argument, stream);
  }

  std::string describe() const override { return join(descriptions_, "; "); }

 private:
  const CompilingGpu& gpu_;
  std::vector<std::pair<Launch, Function>> kernels_;
  std::vector<std::string> descriptions_;
};

/// A launch that the GPU would refuse must fail now, while the planner can still choose otherwise.
Outcome<> check_fits(const Target& target, const Launch& launch, int64_t static_bytes) {
  const auto& [x, y, z] = launch.blocks;
  // AMD's limit is on the threads along an axis.
  const bool is_too_long = x > INT32_MAX || (target.is_amd && uint64_t{x} * launch.threads >> 32);
  const int64_t shared_bytes = static_bytes + launch.dynamic_shared_bytes;
  std::string excess;
  if (launch.threads == 0 || launch.threads > 1024) {
    excess = fmt::format("blocks of {} threads", launch.threads);
  } else if (is_too_long || std::max(y, z) > 65535) {
    excess = fmt::format("a grid of [{},{},{}] blocks of {} threads", x, y, z, launch.threads);
  } else if (shared_bytes > target.shared_bytes) {
    excess = fmt::format("{} bytes of shared memory", shared_bytes);
  }
  if (excess.empty()) return {};
  return Failure{
      ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED,
      fmt::format("kernel {} needs {}, which {} does not allow", launch.name, excess, target.arch)};
}

class DescribedGpu final : public CompilingGpu {
 public:
  DescribedGpu(const Target& described, Compiler compiler)
      : CompilingGpu(described, "not present", std::move(compiler)) {}

  MemoryKind memory_kind() const override {
    return target().is_amd ? MemoryKind::rocm : MemoryKind::cuda;
  }
  int ordinal() const override { return 0; }
  Outcome<> check_present() const override { return absence(); }
  Outcome<void*> allocate(size_t) const override { return absence(); }
  void release(void*) const override {}
  bool can_reach(const void*) const override { return false; }
  Outcome<> copy(void*, const void*, size_t, void*) const override { return absence(); }
  Outcome<> fill_with_zeros(void*, size_t, void*) const override { return absence(); }
  Outcome<> wait(void*) const override { return absence(); }
  bool is_capturing(void*) const override { return false; }
  Outcome<> record(void*, const std::function<Outcome<>(void*)>&) const override {
    return absence();
  }
  Outcome<> launch(const Function&, const Launch&, std::span<const std::byte>,
                   void*) const override {
    return absence();
  }

 private:
  Outcome<void*> load(const std::string&) const override { return nullptr; }
  Outcome<Function> find(void*, const std::string&) const override { return Function{}; }

  Failure absence() const {
    return {ErrorCode::INVALID_CUDA_DEVICE,
            fmt::format("the plan is for {}, and no such GPU is current: run it on one, or on the "
                        "CPU with CROSSWARP_BACKEND=emulator",
                        target().arch)};
  }
};

}  // namespace
}  // namespace compiling

CompilingGpu::CompilingGpu(Target target, std::string name, Compiler compiler)
    : target_(std::move(target)), name_(std::move(name)), compiler_(std::move(compiler)) {}

std::string CompilingGpu::describe() const {
  return fmt::format("{}, {}, {}", target_.arch, name_, compiler_.name);
}

Outcome<> CompilingGpu::prepare(Loaded& loaded, const Unit& unit, const std::string& key,
                                const fs::path& dump_folder) const {
  if (loaded.module && loaded.dumped_in == dump_folder) return {};
  Outcome<Code> code = compile_or_recall(compiler_, unit, key);
  if (!dump_folder.empty()) {
    const Outcome<> dumped =
        dump(dump_folder, target_, unit, code ? *code : Code{.report = code.error().message});
    if (!dumped) return dumped.error();
  }
  if (!code) return code.error();
  loaded.dumped_in = dump_folder;
  if (loaded.module) return {};
  const Outcome<void*> module = load(code->image);
  if (!module) return module.error();
  loaded.module = *module;
  loaded.report = std::move(code->report);
  return {};
}

Outcome<std::shared_ptr<const Module>> CompilingGpu::compile(
    std::string_view source, std::span<const Launch> launches) const {
  for (const Launch& shape : launches) {
    if (Outcome<> fits = compiling::check_fits(target_, shape, 0); !fits) return fits.error();
  }
  fs::path dump_folder = environment_variable("CROSSWARP_KERNEL_DIR");
  Unit unit = unit_of(source);
  unit.wants_assembly = !dump_folder.empty();
  const std::string key = key_of(compiler_, unit);
  if (!dump_folder.empty()) {
    dump_folder /= fmt::format("{}-{}-{}", launches.empty() ? "module" : launches.front().name,
                               target_.arch, key.substr(0, 8));
  }

  std::unique_lock table(lock_);
  Loaded& loaded = loaded_[key];
  table.unlock();
  const std::lock_guard held(loaded.lock);
  if (Outcome<> ready = prepare(loaded, unit, key, dump_folder); !ready) return ready.error();

  const auto module = std::make_shared<compiling::BoundModule>(*this);
  for (const Launch& shape : launches) {
    Outcome<Function> function = find(loaded.module.value_or(nullptr), shape.name);
    if (!function) return function.error();
    const std::optional<Usage> usage = usage_in(loaded.report, shape.name);
    if (usage && !function->handle) function->static_shared_bytes = usage->static_shared_bytes;
    const Outcome<> fits = compiling::check_fits(target_, shape, function->static_shared_bytes);
    if (!fits) return fits.error();
    module->add(shape, *function, usage);
  }
  return std::shared_ptr<const Module>(module);
}

std::unique_ptr<Gpu> described_gpu(const Target& target, Compiler compiler) {
  return std::make_unique<compiling::DescribedGpu>(target, std::move(compiler));
}

}  // namespace crosswarp::graph::gpu::runtime
