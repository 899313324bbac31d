#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind library_corrupt({
    "library-corrupt",
    Severity::error,
    "the file that the loader chooses is damaged, or is no library",
    "reinstall its package, or copy it again",
    "Users see \"file too short\", \"invalid ELF header\" or a bus error. A full disk, a broken "
    "download, a Git LFS pointer and a link that was copied as text all end this way.",
});

void report_corrupt(Exam& exam, const Unloaded& failure) {
  const loader::Lookup& lookup = *failure.lookup;
  std::string message = fmt::format("{} cannot be loaded: {}.", exam.named(lookup.path),
                                    without_path(lookup.error.message, lookup.path));
  if (lookup.cause == loader::Cause::needed && lookup.by) {
    message += fmt::format(" {} needs it, and gets it through {}.", exam.named(lookup.by->path),
                           lookup.reason());
  } else if (lookup.path != failure.root->file.path) {
    message += fmt::format(" {} needs it.", exam.named(failure.root->file.path));
  }
  const packages::Package* owner = exam.ownership.owner(lookup.path);
  std::string fix =
      owner ? reinstall_command(*owner) : fmt::format("copy or build {} again", shown(lookup.path));
  if (const auto others = exam.usable_copies(fs::path(lookup.path).filename().native());
      !others.empty() && !owner) {
    message += fmt::format(" {} is whole.", exam.named(others[0].path));
    fix += ", or remove it";
  }
  exam.report(library_corrupt, failure, message, fix);
}

}  // namespace

void check_library_corrupt(Exam& exam) {
  const std::vector<Unloaded> corrupt = take_if(exam.failures.unloaded, [](const Unloaded& each) {
    return each.lookup->outcome == loader::Lookup::Outcome::corrupt;
  });
  for (const Unloaded& failure : corrupt) {
    if (exam.is_blamed(failure.lookup->path)) continue;
    report_corrupt(exam, failure);
    exam.blame(failure.lookup->path);
  }
}

}  // namespace crosswarp::doctor
