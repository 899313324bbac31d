#include <fmt/core.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind driver_stub({
    "driver-stub",
    Severity::error,
    "the toolkit's stub is loaded in place of the driver",
    "take the stubs folder off the library path",
    "The stubs are for linking on a machine with no driver. At run time every call fails with "
    "error "
    "34, \"CUDA driver is a stub library\". It is a warning on a machine with no GPU.",
});

bool is_stub(const loader::LoadedFile& file) {
  // WSL's libcuda.so.1 is a small shim over the Windows driver.
  return packages::is_in_stubs(file.path) ||
         (file.elf->needed.empty() && !contains(real_path(file.path).native(), "/wsl/"));
}

}  // namespace

void check_driver_stub(Exam& exam) {
  for (const Root* root : exam.roots) {
    for (const std::string_view soname : {"libcuda.so.1", "libnvidia-ml.so.1"}) {
      const loader::Lookup* lookup = driver_lookup(*root, soname);
      if (!lookup || !lookup->file) continue;
      const loader::LoadedFile& file = *lookup->file;
      if (!is_stub(file) || exam.is_blamed(file.path)) continue;
      const bool is_link =
          real_path(file.path).parent_path() != real_path(fs::absolute(file.path).parent_path());
      const bool is_repeat = std::ranges::any_of(exam.findings, [&](const Diagnosis& each) {
        return each.id == driver_stub.id && each.fix == avoid_step(exam, file);
      });
      exam.blame(file.path);
      if (is_repeat) continue;
      exam.report(
          driver_stub,
          Failure{root, nullptr, exam.host.has_gpu() ? Severity::error : Severity::warning},
          fmt::format("{} gets {} through {}. That is {}a stub for linking, not the driver.",
                      exam.named(root->file.path), exam.named(file.path), why_chosen(file),
                      is_link ? "a link to " + real_path(file.path).string() + ", " : ""),
          avoid_step(exam, file));
    }
  }
}

}  // namespace crosswarp::doctor
