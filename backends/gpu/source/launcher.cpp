#include "gpu/source/launcher.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

namespace crosswarp::graph::gpu {
namespace launcher {
namespace {

using Compiled = Outcome<std::shared_ptr<const Module>>;

constexpr int assumed_alignment_bytes = 16;

Compiled compile(const Gpu& gpu, const std::string& source, const LaunchPlan& plan,
                 int alignment_bytes) {
  return gpu.compile(
      "#define CROSSWARP_ALIGNMENT " + std::to_string(alignment_bytes) + "\n" + source,
      plan.launches);
}

class Launcher final : public Kernel {
 public:
  Launcher(const Gpu& gpu, std::string source, LaunchPlan plan, std::string description,
           std::shared_ptr<const Module> module)
      : gpu_(gpu),
        source_(std::move(source)),
        plan_(std::move(plan)),
        description_(std::move(description)),
        module_(std::move(module)) {}

  size_t scratch_bytes() const override { return plan_.scratch_bytes; }

  std::string describe() const override {
    const std::string report = module_->describe();
    return report.empty() ? description_ : description_ + "; " + report;
  }

  Outcome<> run(const Call& call) const override {
    for (const auto& check : plan_.host_checks) {
      if (Outcome<> checked = check(call); !checked) return checked;
    }
    std::array<uint64_t, LaunchPlan::max_words> words;
    words[0] = 0;
    size_t count = 0;
    bool is_aligned = true;
    for (const LaunchPlan::Pointer& pointer : plan_.pointers) {
      const Outcome<void*> address = address_of(pointer, call);
      if (!address) return address.error();
      words[count] = reinterpret_cast<uintptr_t>(*address);
      is_aligned &= !pointer.is_taken_as_aligned || words[count] % assumed_alignment_bytes == 0;
      ++count;
    }
    count = std::max<size_t>(count, 1);
    for (const Tensor* value : plan_.values) {
      words[count] = 0;
      std::memcpy(&words[count++], call[*value], (size_in_bits(value->type) + 7) / 8);
    }
    if (plan_.values.empty()) words[count++] = 0;

    const Outcome<const Module*> module = is_aligned ? module_.get() : for_any_alignment();
    if (!module) return module.error();
    for (const auto& [offset, bytes] : plan_.zeroed) {
      if (auto ok = gpu_.fill_with_zeros(call.scratch + offset, bytes, call.stream); !ok) return ok;
    }
    const auto argument = std::as_bytes(std::span(words.data(), count));
    for (size_t index = 0; index < plan_.launches.size(); ++index) {
      if (auto ok = (*module)->launch(index, argument, call.stream); !ok) return ok;
    }
    return {};
  }

 private:
  Outcome<void*> address_of(const LaunchPlan::Pointer& pointer, const Call& call) const {
    const Tensor* tensor = pointer.tensor;
    if (tensor && !tensor->is_pass_by_value) return call[*tensor];
    void* scratch = call.scratch + pointer.scratch_offset;
    if (!tensor) return scratch;
    const Outcome<> copied = gpu_.copy(scratch, call[*tensor], span_bytes(*tensor), call.stream);
    if (!copied) return copied.error();
    return scratch;
  }

  Outcome<const Module*> for_any_alignment() const {
    const std::lock_guard lock(mutex_);
    if (!unaligned_module_) {
      Compiled compiled = compile(gpu_, source_, plan_, 1);
      if (!compiled) return Failure{ErrorCode::GRAPH_EXECUTION_FAILED, compiled.error().message};
      unaligned_module_ = std::move(*compiled);
    }
    return unaligned_module_.get();
  }

  const Gpu& gpu_;
  std::string source_;
  LaunchPlan plan_;
  std::string description_;
  std::shared_ptr<const Module> module_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Module> unaligned_module_;
};

}  // namespace
}  // namespace launcher

Outcome<std::unique_ptr<Kernel>> make_launcher(const Gpu& gpu, std::string source, LaunchPlan plan,
                                               std::string description) {
  launcher::Compiled module =
      launcher::compile(gpu, source, plan, launcher::assumed_alignment_bytes);
  if (!module) return module.error();
  return std::unique_ptr<Kernel>(std::make_unique<launcher::Launcher>(
      gpu, std::move(source), std::move(plan), std::move(description), std::move(*module)));
}

}  // namespace crosswarp::graph::gpu
