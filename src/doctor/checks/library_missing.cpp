#include <fmt/core.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/missing_libraries.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind library_missing({
    "library-missing",
    Severity::error,
    "a library is not installed",
    "install the package that ships it",
    "Users see \"cannot open shared object file\". No file of that name is in the environment, on "
    "a "
    "search path, in the loader's cache or in a CUDA or ROCm toolkit. It is a warning for an entry "
    "of LD_PRELOAD, which the loader skips.",
});

std::string passed_over(const Exam& exam, const Searches& searches) {
  std::vector<std::string> sentences;
  for (const Unloaded& failure : searches) {
    for (const loader::Skipped& skipped : failure.lookup->skipped) {
      add_once(sentences,
               fmt::format(" It passes over {}: {}.", exam.named(skipped.path), skipped.reason));
    }
  }
  return join(sentences, "");
}

std::string step_to_supply(const Exam& exam, const Searches& searches) {
  const loader::Lookup& lookup = *searches[0].lookup;
  if (lookup.cause == loader::Cause::ld_preload || lookup.cause == loader::Cause::preload_file) {
    return fmt::format(
        "remove {} from {}", lookup.name,
        lookup.cause == loader::Cause::ld_preload ? "LD_PRELOAD" : "/etc/ld.so.preload");
  }
  if (std::string command = command_to_supply(exam, searches); !command.empty()) return command;
  if (lookup.name.starts_with("libtorch") || lookup.name.starts_with("libc10")) {
    if (exam.environment.site_packages.empty()) {
      return "import torch first, or add the lib folder of torch to LD_LIBRARY_PATH";
    }
    if (!exam.environment.package("torch")) return install_command(exam, {"torch"});
    return fmt::format("install a build of torch that has {}, or build {} again against this one",
                       listed(names_in(searches)), shown(searches[0].root->file.path));
  }
  if (packages::gpu_family(lookup.name) == packages::GpuFamily::amd) {
    return fmt::format("install the release of ROCm that has {}", listed(names_in(searches)));
  }
  return fmt::format("install the package that ships {}", listed(names_in(searches)));
}

}  // namespace

void check_library_missing(Exam& exam) {
  // The GPU libraries that a package misses have one cause; any other has its own.
  const auto cause_of = [](const Unloaded& failure) {
    return packages::is_gpu_library(failure.lookup->name) || failure.severity == Severity::note
               ? ""
               : failure.lookup->name;
  };
  for (const Searches& all : take_missing(exam, [](const Unloaded&) { return true; })) {
    for (const Searches& searches : grouped(all, cause_of)) {
      exam.report(library_missing, searches[0],
                  describe_need(exam, searches) + passed_over(exam, searches),
                  step_to_supply(exam, searches));
    }
  }
}

}  // namespace crosswarp::doctor
