#include <fmt/core.h>

#include "base/process.h"
#include "doctor/code_gaps.h"

namespace crosswarp::doctor {
namespace {

const FindingKind gpu_code_missing({
    "gpu-code-missing",
    Severity::error,
    "a loaded file has kernels, but none for this GPU",
    "install another build, or rebuild with this GPU among the targets",
    "Users see \"no kernel image is available for execution on the device\" or \"invalid device "
    "function\". A cubin suits later GPUs of its own major version, and PTX any later GPU; AMD's "
    "code suits only its own processor, with the same xnack and sramecc. It is a warning where "
    "another module of the package, or another GPU of the machine, is covered. `crosswarp inspect` "
    "lists a file's targets.",
});

bool has_processor(const CodeGap& gap, const std::string& processor) {
  return std::ranges::any_of(gap.targets, [&](const binary::CodeTarget& each) {
    return each.target.processor == processor;
  });
}

/// The AMD processors that every one of the files has code for.
std::vector<std::string> common_processors(const CodeGaps& gaps) {
  std::vector<std::string> processors;
  for (const binary::CodeTarget& code : gaps[0].targets) {
    const auto has_it = [&](const CodeGap& gap) {
      return has_processor(gap, code.target.processor);
    };
    if (std::ranges::all_of(gaps, has_it)) add_once(processors, code.target.processor);
  }
  return processors;
}

}  // namespace

void report_gpu_code_missing(Exam& exam, const CodeGaps& gaps) {
  const CodeGap& gap = gaps[0];
  const binary::GpuTarget& gpu = *gap.gpu;
  std::string message = fmt::format("{} has no code for {}: it has {}.", exam.named(gap.file->path),
                                    gpu.name(), target_names(gap));
  std::string fix = build_step(exam, gaps);
  if (gpu.vendor == GpuVendor::amd) {
    const std::string stand_in = override_command(gpu, common_processors(gaps));
    const std::string stated = environment_variable("HSA_OVERRIDE_GFX_VERSION");
    if (has_processor(gap, gpu.processor)) {
      message += " The processor is right, but xnack or sramecc differs.";
    } else if (binary::processor_of_gfx_version(stated) == gpu.processor) {
      message +=
          fmt::format(" HSA_OVERRIDE_GFX_VERSION={} makes the GPU {}.", stated, gpu.processor);
      fix = "unset HSA_OVERRIDE_GFX_VERSION if the GPU is among the targets; else " + fix;
    }
    if (!stand_in.empty()) fix = stand_in;
  }
  report_gaps(exam, gpu_code_missing, gaps, std::move(message), std::move(fix));
}

}  // namespace crosswarp::doctor
