#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind load_order_conflict({
    "load-order-conflict",
    Severity::warning,
    "two modules work in one order of import only",
    "import them in the order that works, or call crosswarp.preload() first",
    "Each module loads alone, with its own copy of a library. A process holds one file for each "
    "soname, so the module that comes second gets the other's copy, which lacks something it "
    "needs.",
});

/// The files of `first` that would take the place of others in `second`.
std::vector<const loader::LoadedFile*> usurpers(const Root& first, const Root& second) {
  std::vector<const loader::LoadedFile*> files;
  for (const loader::LoadedFile* own : second.process.files()) {
    if (own->found->cause != loader::Cause::needed) continue;
    const loader::LoadedFile* other = first.process.find(own->found->name);
    if (other && other->elf != own->elf) files.push_back(other);
  }
  return files;
}

/// "PACKAGE.MODULE", or the file's name for a plug-in that Python does not import.
std::string import_name(const Root& root) {
  std::string name = root.file.import_path.substr(0, root.file.import_path.find('.'));
  std::ranges::replace(name, '/', '.');
  return name;
}

void report_order(Exam& exam, const Root& first, const Root& second, const Unresolved& failure,
                  const loader::LoadedFile& usurper) {
  const bool has_good_order = exam.importer.load_into(second.process, first).succeeded();
  const loader::LoadedFile* own = second.process.find(usurper.name());
  exam.report(
      load_order_conflict, first.limit(second.limit(Severity::warning)),
      fmt::format(
          "{} fails after {}, which loads {}. That copy lacks {}, which {} needs{}.{}",
          exam.named(second.file.path), exam.named(first.file.path), exam.named(usurper.path),
          failure.versions.empty() ? symbol_title(failure.symbols[0].reference->key)
                                   : fmt::format("version {}", failure.versions[0].version->name),
          shown(failure.by->path),
          own ? " and would otherwise get from " + exam.named(own->path) : "",
          has_good_order ? "" : " The other order fails too."),
      has_good_order
          ? fmt::format("import {} before {}", import_name(second), import_name(first))
          : fmt::format("use them in separate processes, or install builds of both for one {}",
                        usurper.name()));
}

}  // namespace

void check_load_order_conflict(Exam& exam) {
  std::vector<const Root*> healthy = exam.roots;
  std::erase_if(healthy, [](const Root* root) { return !root->succeeded(); });
  std::set<std::pair<const Root*, std::vector<const binary::ElfFile*>>> tried;
  std::set<std::pair<std::string, std::string>> reported;
  for (const Root* first : healthy) {
    for (const Root* second : healthy) {
      if (first == second) continue;
      const std::vector<const loader::LoadedFile*> files = usurpers(*first, *second);
      std::vector<const binary::ElfFile*> key;
      key.reserve(files.size());
      for (const loader::LoadedFile* file : files) key.push_back(file->elf);
      if (files.empty() || !tried.emplace(second, key).second) continue;
      const Root after = exam.importer.load_into(first->process, *second);
      const Failures failures = collect_failures({&after});
      if (after.succeeded() || failures.unresolved.empty()) continue;
      const Unresolved& failure = failures.unresolved[0];
      const loader::LoadedFile* lacking = failure.versions.empty()
                                              ? likely_provider(failure, failure.symbols[0])
                                              : failure.versions[0].provider;
      if (std::ranges::count(files, lacking) == 0) lacking = files[0];
      const std::string one = exam.build_of(first->file.path);
      const std::string other = exam.build_of(second->file.path);
      if (reported.emplace(std::min(one, other), std::max(one, other)).second) {
        report_order(exam, *first, *second, failure, *lacking);
      }
    }
  }
}

}  // namespace crosswarp::doctor
