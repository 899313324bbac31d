// Folders go on LD_LIBRARY_PATH, which costs a program that never opens the libraries nothing.
// A library goes in LD_PRELOAD only if the search would still miss it, or if its folder also holds
// libraries that would hide the system's.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "crosswarp/preload.h"
#include "preload/plan.h"

namespace crosswarp {
namespace {

using preloading::Survey;

/// The ELF file that runs when `program` does: itself, or the interpreter on its #! line.
fs::path executable_of(const fs::path& program) {
  std::string head(512, '\0');
  std::ifstream(program, std::ios::binary).read(head.data(), static_cast<int>(head.size()));
  std::string_view text = std::string_view(head).substr(0, head.find('\0'));
  if (!text.starts_with("#!")) return program;
  std::string_view line = trim(take_until(text, '\n').substr(2));
  // Where its path has a space, pip's script has the shell start Python from the second line.
  if (constexpr std::string_view restart = "'''exec' "; text.starts_with(restart)) {
    text.remove_prefix(restart.size());
    const char end = text.starts_with('"') || text.starts_with('\'') ? text.front() : ' ';
    if (end != ' ') text.remove_prefix(1);
    return take_until(text, end);
  }
  fs::path interpreter = take_until(line, ' ');
  if (interpreter.filename() != "env") return interpreter;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty() && !word.starts_with('-') && !contains(word, "=")) return find_program(word);
  }
  return {};
}

/// The loader's lists have no quoting, so a folder with a separator in it is reached by a link.
Result<fs::path> listable(const fs::path& folder) {
  constexpr std::string_view separators = " :;$";
  if (folder.native().find_first_of(separators) == std::string::npos) return folder;
  const fs::path links = cache_folder() / "folder-links-1";
  if (links.native().find_first_of(separators) != std::string::npos) {
    return Error{fmt::format("the loader cannot be given the path {}", folder.native()),
                 "set CROSSWARP_CACHE_DIR to a path with no space, colon, semicolon or $"};
  }
  const fs::path link = links / to_hex(hash_bytes(folder.native()));
  if (const Result<> made = make_folders(links); !made) return made.error();
  if (const Result<> made = write_symlink(link, folder); !made) return made.error();
  return link;
}

/// The planned libraries' folders that hold only vendors' libraries, in the order of the sources.
Result<std::vector<std::string>> folders_to_list(const Survey& survey,
                                                 const PreloadReport& report) {
  std::vector<std::string> folders;
  for (const preloading::Source& source : survey.sources) {
    for (const PreloadedLibrary& library : report.libraries) {
      const fs::path path = library.path;
      if (source.has_other_libraries || std::ranges::count(source.files, path) == 0) continue;
      const Result<fs::path> folder = listable(path.parent_path());
      if (!folder) return folder.error();
      if (std::ranges::count(folders, folder->native()) == 0) folders.push_back(*folder);
    }
  }
  return folders;
}

/// Whether the program, and each file that needs the library, would find the chosen copy.
bool is_found(Survey& survey, const loader::Process& process, const PreloadedLibrary& library) {
  const binary::ElfFile* chosen = survey.files.probe(library.path).elf;
  return survey.search(process, nullptr, library.name) == chosen &&
         std::ranges::all_of(survey.consumers, [&](const preloading::Consumer& consumer) {
           return std::ranges::count(consumer.needed, library.name) == 0 ||
                  survey.search(process, &consumer, library.name) == chosen;
         });
}

Result<> set_variables(Survey& survey, const fs::path& executable, PreloadReport& report) {
  Result<std::vector<std::string>> listed = folders_to_list(survey, report);
  if (!listed) return listed.error();
  std::vector<std::string>& folders = *listed;
  loader::System system = survey.system;
  if (!folders.empty()) {
    if (!system.library_path.empty()) folders.push_back(system.library_path);
    report.variables["LD_LIBRARY_PATH"] = system.library_path = join(folders, ":");
  }
  const loader::Process process = survey.files.probe(executable).elf
                                      ? loader::Process::start(survey.files, system, executable)
                                      : loader::Process::start_host(survey.files, system);
  // The user's come first, since a sanitizer's runtime must.
  std::vector<std::string> preloads;
  if (!system.preload.empty()) preloads.push_back(system.preload);
  for (const PreloadedLibrary& library : report.libraries) {
    if (library.status != PreloadedLibrary::Status::planned) continue;
    if (is_found(survey, process, library)) continue;
    const fs::path path = library.path;
    const Result<fs::path> folder = listable(path.parent_path());
    if (!folder) return folder.error();
    preloads.push_back(*folder / path.filename());
    report.variables["LD_PRELOAD"] = join(preloads, ":");
  }
  if (survey.files.probe(executable).is_set_id && !report.variables.empty()) {
    report.warnings.push_back(fmt::format(
        "{} is set-uid or set-gid, so the loader ignores these variables", executable.native()));
  }
  return {};
}

bool needs_vendor_libraries(const fs::path& executable) {
  loader::FileCache files;
  if (!files.probe(executable).elf) return false;
  const auto process = loader::Process::start(files, loader::System::current(), executable);
  return std::ranges::any_of(process.startup().lookups, [](const loader::Lookup& lookup) {
    return lookup.cause == loader::Cause::needed && preloading::is_vendor_library(lookup.name);
  });
}

}  // namespace

Result<PreloadReport> plan_launch(const fs::path& program, PreloadOptions options) {
  const fs::path found = find_program(program);
  if (found.empty()) {
    return Error{fmt::format("cannot run {}: there is no such program", program.native()),
                 "give its path, or a name that is on PATH"};
  }
  const fs::path executable = executable_of(found);
  if (executable.filename().native().starts_with("python")) {
    if (options.environment.empty() && packages::layout_of_python(executable)) {
      options.environment = executable;
    }
  } else if (needs_vendor_libraries(executable)) {
    options.targets.push_back(executable);
  }
  const std::string python_path = environment_variable("PYTHONPATH");
  for (const std::string_view folder : split(python_path, ':')) {
    options.python_path.emplace_back(folder);
  }

  const auto survey = Survey::take(options, {});
  if (!survey) return survey.error();
  Result<PreloadReport> report = preloading::plan(options, **survey);
  if (!report) return report;
  if (const Result<> set = set_variables(**survey, executable, *report); !set) return set.error();
  return report;
}

}  // namespace crosswarp
