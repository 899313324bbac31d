#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/missing_libraries.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind library_wrong_major({
    "library-wrong-major",
    Severity::error,
    "a library is installed, but in another major version",
    "install the build for the version that is present, or the version that is needed",
    "Users see \"libcublasLt.so.11: cannot open shared object file\" on a machine with CUDA 12. "
    "Majors differ in their interfaces, so a link from one name to the other only trades this "
    "error "
    "for a crash or a wrong result. Several majors can be installed side by side.",
});

/// The environment's copy comes first.
fs::path other_major(const Exam& exam, const std::string& name) {
  if (!packages::library_major(name)) return {};
  for (const fs::path& path : exam.places().relatives(name)) {
    const std::string other = path.filename();
    const binary::ElfFile* elf = exam.files.probe(path).elf;
    if (elf && elf->machine == exam.host.system.machine && packages::library_major(other) &&
        other != name && elf->soname != name) {
      return path;
    }
  }
  return {};
}

}  // namespace

void check_library_wrong_major(Exam& exam) {
  const auto has_other = [&exam](const Unloaded& failure) {
    return !other_major(exam, failure.lookup->name).empty();
  };
  for (const Searches& searches : take_missing(exam, has_other)) {
    std::vector<std::string> others;
    std::vector<std::string> other_names;
    bool would_replace = false;
    for (const std::string& name : names_in(searches)) {
      const fs::path other = other_major(exam, name);
      others.push_back(exam.named(other));
      other_names.push_back(other.filename());
      const std::string wheel =
          packages::wheel_requirement(name, cuda_major_of(searches[0].root->needed));
      const packages::Package* installed =
          exam.environment.package(wheel.substr(0, wheel.find('=')));
      would_replace |= installed && exam.is_required(*installed, searches[0].root->owner);
    }
    for (const Unloaded& failure : searches) exam.blame_build(failure.root->owner);
    const Root& root = *searches[0].root;
    const std::optional<unsigned> present = cuda_major_of(other_names);
    const std::string rebuild =
        fmt::format("install a build of {} for {}",
                    root.owner ? root.owner->name : root.file.path.filename().string(),
                    present ? fmt::format("CUDA {}", *present) : listed(other_names));
    const std::string command = would_replace ? "" : command_to_supply(exam, searches);
    exam.report(
        library_wrong_major, searches[0],
        fmt::format("{} There {} only {}, of another major version.{}",
                    describe_need(exam, searches), others.size() == 1 ? "is" : "are",
                    listed(others, others.size()),
                    command.empty() ? "" : " Add what is needed as below, or " + rebuild + "."),
        command.empty()
            ? fmt::format("{}, or the package that ships {}", rebuild, listed(names_in(searches)))
            : command);
  }
}

}  // namespace crosswarp::doctor
