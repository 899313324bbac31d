#include <fmt/core.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/folders.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind package_files_missing({
    "package-files-missing",
    Severity::error,
    "a library that a package installed is gone",
    "reinstall the package",
    "Users see \"cannot open shared object file\" while pip says that the package is installed. "
    "The "
    "usual cause is that another package with the same files was uninstalled.",
});

/// conda's recipes leave a stale RECORD, and pip leaves conda's own record stale.
bool is_reliable(const packages::Package& package, const packages::RecordedFile& file) {
  return package.installer != packages::Installer::conda ||
         (!package.is_python && !contains(file.path, "/site-packages/"));
}

}  // namespace

void check_package_files_missing(Exam& exam) {
  for (const packages::Package* package : exam.gpu_packages) {
    std::vector<std::string> gone;
    for (const packages::RecordedFile& file : package->files) {
      if (packages::is_library_name(fs::path(file.path).filename().native()) &&
          is_reliable(*package, file) && !packages::is_present(file.path) &&
          !exam.is_blamed(file.path)) {
        gone.push_back(file.path);
      }
    }
    if (gone.empty()) continue;
    std::vector<std::string> needers;
    for (const std::string& path : gone) {
      for (const Unloaded& failure : exam.failures.unloaded) {
        if (failure.lookup->by && failure.lookup->name == fs::path(path).filename()) {
          add_once(needers, exam.named(failure.lookup->by->path));
        }
      }
      exam.blame(path);
    }
    const bool is_one = gone.size() == 1;
    exam.report(
        package_files_missing, Severity::error,
        fmt::format("{} is installed, but its {} {} gone.{}", titled(*package), listed(gone),
                    is_one ? "is" : "are",
                    needers.empty() ? ""
                                    : fmt::format(" {} cannot load without {}.", listed(needers, 3),
                                                  is_one ? "it" : "them")),
        reinstall_command(*package));
  }
}

}  // namespace crosswarp::doctor
