#include <fmt/core.h>

#include "base/text.h"
#include "binary/driver_floors.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind driver_mismatch({
    "driver-mismatch",
    Severity::error,
    "libcuda and the kernel module are of different drivers",
    "drop the stale compat folder; after an upgrade of the driver, reboot",
    "Users see error 803, \"unsupported display driver / cuda driver combination\", or error 804. "
    "The two must be of one version, except that a newer libcuda from a forward-compatibility "
    "package works on data-centre GPUs.",
});

const Gpu* consumer_gpu(const Host& host) {
  for (const Gpu& gpu : host.machine.gpus) {
    if (contains(gpu.name, "GeForce") || contains(gpu.name, "TITAN")) return &gpu;
  }
  return nullptr;
}

}  // namespace

void check_driver_mismatch(Exam& exam) {
  const std::string& kernel = exam.host.driver;
  for (const Root* root : exam.roots) {
    const loader::LoadedFile* file = exam.driver_library(*root);
    if (kernel.empty() || !file || exam.is_blamed(file->path)) continue;
    const std::string version = driver_library_version(*file);
    // `--driver 550` stands for any driver of that branch.
    if (version.empty() || (version + ".").starts_with(kernel + ".")) continue;
    const int order = binary::compare_dotted(version, kernel);
    const fs::path real = real_path(file->path);
    const bool is_compat = std::ranges::any_of(real.parent_path(), [](const fs::path& part) {
      return part == "compat" || part == "cuda-compat";
    });
    const Gpu* consumer = consumer_gpu(exam.host);
    if (order == 0 || (order > 0 && is_compat && !consumer)) continue;
    const loader::Rule rule = file->found->where.rule;
    const bool is_installed = rule == loader::Rule::cache || rule == loader::Rule::system;
    exam.report(driver_mismatch, Failure{root},
                fmt::format("{} gets {} through {}. That is of driver {}, but the kernel module is "
                            "{}{}.",
                            exam.named(root->file.path), exam.named(real), why_chosen(*file),
                            version, kernel,
                            order > 0 && is_compat
                                ? ", and a " + consumer->name + " has no forward compatibility"
                                : ""),
                is_installed && !is_compat
                    ? "reboot, so that the module of the installed driver loads; if the two still "
                      "differ, reinstall the driver"
                    : avoid_step(exam, *file));
    exam.blame(file->path);
  }
}

}  // namespace crosswarp::doctor
