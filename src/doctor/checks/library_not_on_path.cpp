#include <fmt/core.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/missing_libraries.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind library_not_on_path({
    "library-not-on-path",
    Severity::error,
    "a library is installed, but not where the loader looks",
    "add its folder to LD_LIBRARY_PATH, or call crosswarp.preload() first",
    "Users see \"cannot open shared object file\". NVIDIA's wheels put their libraries under "
    "site-packages, where only a package that knows of them looks. It is a warning if the "
    "package's "
    "__init__.py loads libraries itself, because it may find them.",
});

/// A file with the soname `name`, whose link of that name is missing.
fs::path unlinked_copy(const Exam& exam, const std::string& name) {
  for (const fs::path& path : exam.places().relatives(name)) {
    const binary::ElfFile* elf = exam.files.probe(path).elf;
    if (elf && elf->soname == name && elf->machine == exam.host.system.machine) return path;
  }
  return {};
}

/// Of several copies, one that has the versions and symbols that are asked of it.
fs::path best_copy(const Exam& exam, const loader::Lookup& lookup) {
  const std::vector<Copy> copies = exam.usable_copies(lookup.name);
  for (const Copy& copy : copies) {
    if (!lookup.by || has_versioned_needs(*copy.elf, *lookup.by->elf, lookup.name))
      return copy.path;
  }
  return copies.empty() ? fs::path() : copies[0].path;
}

/// Adds the folders of what the newly found libraries miss in their turn.
void add_further_folders(const Exam& exam, const Root& root, std::vector<std::string>& folders) {
  constexpr int round_limit = 8;
  const bool is_from_wheels = contains(folders[0], "-packages/");
  for (int round = 0; round < round_limit; ++round) {
    loader::System system = exam.host.system;
    system.library_path = with_entries(system.library_path, folders);
    const Root again = exam.importer.load(root, system);
    const size_t before = folders.size();
    for (const Unloaded& failure : collect_failures({&again}).unloaded) {
      const fs::path copy = best_copy(exam, *failure.lookup);
      if (!copy.empty()) add_once(folders, shown(copy.parent_path()));
    }
    // The system's cuDNN would load beside the wheels' CUDA, but it may be for another major.
    for (const loader::LoadedFile* file : again.process.files()) {
      const loader::Rule rule = file->found->where.rule;
      if (rule != loader::Rule::cache && rule != loader::Rule::system) continue;
      if (!packages::find_wheel_library(file->name()) || !is_from_wheels) continue;
      const fs::path copy = best_copy(exam, *file->found);
      if (exam.package_of(copy)) add_once(folders, shown(copy.parent_path()));
    }
    if (folders.size() == before) return;
  }
}

void report_off_path(Exam& exam, const Searches& searches) {
  std::vector<std::string> folders;
  std::vector<std::string> copies;
  std::vector<std::string> commands;
  for (const Unloaded& failure : searches) {
    fs::path copy = best_copy(exam, *failure.lookup);
    if (copy.empty()) {
      copy = unlinked_copy(exam, failure.lookup->name);
      add_once(commands, fmt::format("ln -s {} {}", shell_word(copy.filename().native()),
                                     shell_word(shown(copy.parent_path() / failure.lookup->name))));
    }
    add_once(copies, exam.named(copy));
    add_once(folders, shown(copy.parent_path()));
  }
  Failure where = searches[0];
  add_further_folders(exam, *where.root, folders);
  commands.push_back(
      variable_command("LD_LIBRARY_PATH", with_entries(exam.host.system.library_path, folders)));
  std::string message = fmt::format("{} {} at {}.", describe_need(exam, searches),
                                    copies.size() == 1 ? "It is" : "They are", listed(copies, 16));
  const auto may_load_itself = [](const Unloaded& failure) {
    return failure.root->steps.empty() && packages::loads_with_ctypes(failure.root->file);
  };
  if (std::ranges::all_of(searches, may_load_itself)) {
    where.severity = std::min(where.severity, Severity::warning);
    message += " The package's __init__.py loads libraries itself, and may find them.";
  } else if (where.root->kind == Module::Kind::python && cuda_major_of(where.root->needed) != 11U &&
             std::ranges::all_of(names_in(searches), packages::find_wheel_library)) {
    message += " In Python, calling crosswarp.preload() first does as well as the fix below.";
  }
  exam.report(library_not_on_path, where, message, join(commands, " && "));
}

}  // namespace

void check_library_not_on_path(Exam& exam) {
  const auto is_elsewhere = [&exam](const Unloaded& failure) {
    const std::string& name = failure.lookup->name;
    if (contains(name, "/")) return false;
    return !exam.usable_copies(name).empty() ||
           (exam.places().copies(name).empty() && !unlinked_copy(exam, name).empty());
  };
  for (const Searches& searches : take_missing(exam, is_elsewhere)) report_off_path(exam, searches);
}

}  // namespace crosswarp::doctor
