// For each target: read its environment, load its roots in simulated processes, and run the checks.
#include <fmt/core.h>

#include <algorithm>

#include "doctor/checks.h"
#include "doctor/summary.h"
#include "doctor/wording.h"
#include "packages/folders.h"

namespace crosswarp {
namespace doctor {
namespace {

struct Target {
  packages::Layout layout;
  fs::path file;  ///< Empty for a whole environment.
};

Result<Target> file_target(const fs::path& path, loader::FileCache& files, const Host& host) {
  const loader::Probe& probe = files.probe(path);
  const std::string what_fits = "give a program, a shared library or a Python environment";
  if (probe.state == loader::Probe::State::corrupt && !probe.machine) {
    return Error{probe.error.message, what_fits};
  }
  if (!probe.elf && probe.state != loader::Probe::State::corrupt) return probe.error;
  const bool can_start =
      probe.elf && !probe.elf->interpreter.empty() && packages::is_file(probe.elf->interpreter);
  if (probe.machine && *probe.machine != host.system.machine && !can_start) {
    return Error{fmt::format("{} is for {}, and this machine is {}", path.string(),
                             probe.machine->name(), host.system.machine.name()),
                 "examine it on a machine of its kind, or install a build for this one"};
  }
  if (probe.elf && probe.elf->type != binary::ElfType::executable &&
      probe.elf->type != binary::ElfType::library) {
    return Error{fmt::format("{} is an ELF file, but not one that can be loaded", path.string()),
                 what_fits + "; `crosswarp inspect` lists the GPU code in any file"};
  }
  return Target{packages::layout_around(path).value_or(packages::Layout()), fs::absolute(path)};
}

/// A package's folder stands for its environment. One that holds environments is not one itself.
Result<Target> folder_target(const fs::path& path) {
  const Result<packages::Layout> layout = packages::find_layout(path);
  if (!layout) return layout.error();
  if (!layout->prefix.empty()) return Target{*layout};
  const packages::Layout around = packages::layout_around(path / "").value_or(*layout);
  for (const fs::path& site : around.site_packages) {
    if (site.native().ends_with("-packages") && is_within(real_path(path), site)) {
      return Target{around};
    }
  }
  for (const packages::FolderEntry& entry : packages::list_folder(path)) {
    const fs::path inner = path / entry.name;
    if (packages::is_file(inner / "pyvenv.cfg") || packages::is_folder(inner / "conda-meta")) {
      return Error{fmt::format("{} is not an environment, but it holds one", path.string()),
                   fmt::format("give {}, or the files to examine", inner.string())};
    }
  }
  return Target{*layout};
}

/// An interpreter stands for its environment.
Result<Target> target_at(const fs::path& path, loader::FileCache& files, const Host& host) {
  if (packages::is_folder(path)) return folder_target(path);
  const std::string name = path.filename();
  const bool is_python =
      name.starts_with("python") && name.find_first_not_of("0123456789.t", 6) == std::string::npos;
  if (const auto layout = is_python ? packages::layout_of_python(path) : std::nullopt) {
    return Target{*layout};
  }
  return file_target(path, files, host);
}

Result<std::vector<Target>> find_targets(const DoctorOptions& options, loader::FileCache& files,
                                         const Host& host) {
  std::vector<Target> targets;
  for (const fs::path& path : options.targets) {
    const Result<Target> target = target_at(path, files, host);
    if (!target) return target.error();
    targets.push_back(*target);
  }
  if (targets.empty()) {
    const std::optional<packages::Layout> layout = options.python.empty()
                                                       ? packages::active_layout()
                                                       : packages::layout_of_python(options.python);
    targets.push_back({layout.value_or(packages::Layout())});
  }
  return targets;
}

}  // namespace
}  // namespace doctor

size_t DoctorReport::count(Severity severity) const {
  return std::ranges::count(findings, severity, &Diagnosis::severity);
}

Result<DoctorReport> diagnose(const DoctorOptions& options) {
  using namespace doctor;
  const Result<Host> host = find_host(options);
  if (!host) return host.error();
  loader::FileCache files;
  const Result<std::vector<Target>> targets = find_targets(options, files, *host);
  if (!targets) return targets.error();
  DoctorReport report{.summary = summarize(*host)};
  for (const Target& target : *targets) {
    Exam exam(files, *host, packages::read_environment(target.layout), target.file);
    exam.is_of_machine = options.targets.empty();
    for (const auto check : checks) check(exam);
    if (exam.is_of_machine && target.layout.site_packages.empty()) {
      exam.not_checked("No Python environment is active, so only the machine was examined.",
                       "activate one, or name a program or an environment");
    }
    for (const Root& root : exam.all_roots()) add_once(report.examined, shown(root.file.path));
    for (Diagnosis& finding : exam.findings) add_once(report.findings, std::move(finding));
    std::ranges::move(summarize(exam), std::back_inserter(report.summary));
  }
  std::ranges::stable_sort(report.findings, std::greater(), &Diagnosis::severity);
  return report;
}

}  // namespace crosswarp
