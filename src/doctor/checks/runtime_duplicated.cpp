#include <fmt/core.h>

#include "base/process.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind runtime_duplicated({
    "runtime-duplicated",
    Severity::warning,
    "one process would hold two GPU runtimes",
    "install builds for one major version of CUDA, or for one ROCm",
    "Each runtime keeps its own devices, streams and errors, so a handle of one means nothing to "
    "the "
    "other. Two HIP runtimes crash. cudnn-frontend stops or warns, with \"Multiple libcudart "
    "libraries found\", if it can merely open two.",
});

/// One for each CUDA major, or for each file of HIP's.
std::vector<const loader::LoadedFile*> runtimes_in(const loader::Process& process,
                                                   std::string_view stem) {
  std::vector<const loader::LoadedFile*> runtimes;
  for (const loader::LoadedFile* file : process.files()) {
    if (packages::library_stem(file->name()) != stem) continue;
    const auto is_same_major = [file](const loader::LoadedFile* other) {
      const std::optional<unsigned> major = packages::library_major(file->name());
      return !major || packages::library_major(other->name()).value_or(*major) == *major;
    };
    if (stem != "libcudart" || std::ranges::none_of(runtimes, is_same_major))
      runtimes.push_back(file);
  }
  return runtimes;
}

std::string with_users(const Exam& exam, const std::vector<const loader::LoadedFile*>& runtimes) {
  std::vector<std::string> names;
  for (const loader::LoadedFile* file : runtimes) {
    const loader::Lookup& found = *file->found;
    names.push_back(
        found.cause == loader::Cause::needed && found.by
            ? fmt::format("{} for {}", exam.named(file->path), exam.named(found.by->path))
            : fmt::format("{} through {}", exam.named(file->path), found.reason()));
  }
  return listed(names);
}

bool report_two_loaded(Exam& exam, const Root& root, std::string_view stem) {
  const std::vector<const loader::LoadedFile*> runtimes = runtimes_in(root.process, stem);
  if (runtimes.size() < 2) return false;
  if (root.owner && exam.is_build_blamed(root.owner)) return true;
  if (exam.is_blamed(runtimes.back()->path)) return true;
  exam.report(runtime_duplicated, Failure{&root, nullptr, Severity::warning},
              fmt::format("The process of {} loads {}.", exam.named(root.file.path),
                          with_users(exam, runtimes)),
              runtimes[0]->found->cause == loader::Cause::ld_preload
                  ? avoid_step(exam, *runtimes[0])
                  : fmt::format("install or build {} for {} alone",
                                root.owner ? root.owner->name : shown(root.file.path),
                                shown(runtimes[0]->path)));
  exam.blame(runtimes.back()->path);
  return true;
}

bool report_two_within_reach(Exam& exam, const packages::Package& frontend,
                             loader::Process process) {
  std::vector<const loader::LoadedFile*> runtimes;
  for (const char* name : {"libcudart.so.12", "libcudart.so.13"}) {
    if (const loader::LoadedFile* file = process.dlopen(name).request->file)
      add_once(runtimes, file);
  }
  if (runtimes.size() < 2) return false;
  exam.report(runtime_duplicated, Severity::warning,
              fmt::format("{} cannot tell which runtime is meant, because it can open {}.",
                          titled(frontend), with_users(exam, runtimes)),
              variable_command("CUDNN_FRONTEND_CUDART_LIB_NAME",
                               (*std::ranges::find_first_of(process.files(), runtimes))->name()));
  return true;
}

}  // namespace

void check_runtime_duplicated(Exam& exam) {
  bool has_two = false;
  for (const Root* root : exam.roots) {
    has_two |= report_two_loaded(exam, *root, "libcudart");
    report_two_loaded(exam, *root, "libamdhip64");
  }
  const packages::Package* frontend = exam.environment.package("nvidia-cudnn-frontend");
  if (has_two || !frontend || !environment_variable("CUDNN_FRONTEND_CUDART_LIB_NAME").empty())
    return;
  if (exam.is_of_one_file && exam.all_roots()[0].owner != frontend) return;
  for (const Root* root : exam.roots) {
    if (report_two_within_reach(exam, *frontend, root->process)) return;
  }
  report_two_within_reach(exam, *frontend, exam.importer.start({}, exam.host.system));
}

}  // namespace crosswarp::doctor
