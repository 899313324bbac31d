#include <fmt/core.h>

#include "binary/driver_floors.h"
#include "doctor/code_gaps.h"

namespace crosswarp::doctor {
namespace {

const FindingKind ptx_too_new({
    "ptx-too-new",
    Severity::error,
    "only PTX suits this GPU, and the driver is too old to compile it",
    "upgrade the driver, or install a build with cubins for this GPU",
    "Users see \"the provided PTX was compiled with an unsupported toolchain\". Cubins run on any "
    "driver of their CUDA major version, but the driver compiles PTX itself, and knows none that "
    "is newer than it is. New PTX beside a cubin that suits is harmless.",
});

binary::PtxFloor floor_of_gap(const CodeGap& gap) {
  return binary::driver_floor_for_ptx(gap.ptx.value_or(binary::CodeTarget()).ptx_isa)
      .value_or(binary::newest_known_ptx_floor());
}

}  // namespace

void report_ptx_too_new(Exam& exam, const CodeGaps& gaps) {
  const CodeGap& gap = gaps[0];
  const binary::CodeTarget ptx = gap.ptx.value_or(binary::CodeTarget());
  const binary::PtxFloor floor = floor_of_gap(gap);
  std::string_view for_all = floor.driver;
  for (const CodeGap& each : gaps) {
    const std::string_view driver = floor_of_gap(each).driver;
    if (binary::compare_dotted(driver, for_all) > 0) for_all = driver;
  }
  report_gaps(exam, ptx_too_new, gaps,
              fmt::format("{} has no cubin{}: it has {}. Its {} is PTX {} (CUDA {}), which needs "
                          "driver {} or later, and the driver is {}.",
                          exam.named(gap.file->path), gap.gpu ? " for " + gap.gpu->name() : "",
                          target_names(gap), ptx.name(), ptx.ptx_isa_name(), floor.cuda,
                          floor.driver, exam.driver_for(*gap.root)),
              fmt::format("upgrade NVIDIA's driver to {} or later, or {}", for_all,
                          build_step(exam, gaps)));
}

}  // namespace crosswarp::doctor
