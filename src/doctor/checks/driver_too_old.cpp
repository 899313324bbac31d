#include <fmt/core.h>

#include "binary/driver_floors.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind driver_too_old({
    "driver-too-old",
    Severity::error,
    "NVIDIA's driver is too old for the CUDA runtime",
    "upgrade the driver, or install builds for an older major version of CUDA",
    "Users see \"CUDA driver version is insufficient for CUDA runtime version\". Only the major "
    "version counts: any CUDA 12 runtime works on any driver for CUDA 12, whatever nvidia-smi "
    "shows.",
});

/// A bundled copy may be plain libcudart.so, or carry a hash in its name.
std::optional<unsigned> runtime_major(const loader::LoadedFile& file) {
  if (packages::library_stem(file.name()) != "libcudart") return std::nullopt;
  const std::optional<unsigned> major = packages::library_major(file.name());
  return major ? major : packages::library_major(real_path(file.path).filename().native());
}

}  // namespace

void check_driver_too_old(Exam& exam) {
  if (exam.host.has(GpuVendor::amd) && !exam.host.has(GpuVendor::nvidia)) return;
  std::set<unsigned> reported;
  for (const Root* root : exam.roots) {
    const std::string driver = exam.driver_for(*root);
    for (const loader::LoadedFile* file : root->process.files()) {
      const std::optional<unsigned> major = runtime_major(*file);
      if (!major) continue;
      const std::optional<std::string_view> floor = binary::driver_floor_for_runtime(*major);
      if (driver.empty()) {
        exam.not_checked(
            "The version of NVIDIA's driver is unknown, so whether it is new enough "
            "was not checked.",
            "give it with --driver, such as --driver 535.104.05");
      } else if (!floor) {
        exam.not_checked(fmt::format("The driver that CUDA {} needs is unknown.", *major), "");
      } else if (binary::compare_dotted(driver, *floor) < 0 && !floor->starts_with(driver + ".")) {
        exam.roots_with_old_driver.insert(root);
        if (!reported.insert(*major).second) continue;
        const std::optional<unsigned> older = binary::newest_runtime_for_driver(driver);
        exam.report(
            driver_too_old, Failure{root},
            fmt::format("{} loads {}. CUDA {} needs driver {} or later, and the driver is {}.",
                        exam.named(root->file.path), exam.named(file->path), *major, *floor,
                        driver),
            fmt::format("upgrade NVIDIA's driver to {} or later{}", *floor,
                        older ? fmt::format(", or install builds for CUDA {}", *older) : ""));
      }
    }
  }
}

}  // namespace crosswarp::doctor
