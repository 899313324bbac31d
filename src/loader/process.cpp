// A load asks for one file, then for the dependencies of its group, breadth first, and then checks
// the versions and symbols of the files that are new.
#include "loader/process.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "loader/binding.h"

namespace crosswarp::loader {
namespace {

using FileList = std::vector<const LoadedFile*>;

bool is_listed(const FileList& files, const LoadedFile* file) {
  return std::ranges::find(files, file) != files.end();
}

void list_once(FileList& files, const LoadedFile* file) {
  if (file != nullptr && !is_listed(files, file)) files.push_back(file);
}

LoadedFile* new_file_of(Load& load, const LoadedFile* file) {
  const auto found =
      std::ranges::find_if(load.files, [&](const LoadedFile& each) { return &each == file; });
  return found == load.files.end() ? nullptr : &*found;
}

std::string folder_as_found(const std::string& path) {
  std::error_code ignored;
  const std::string full = fs::absolute(path, ignored);
  return full.substr(0, std::max<size_t>(full.rfind('/'), 1));
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, at);
    words.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return words;
}

/// The files of a failed load that are at fault themselves.
FileList culprits_of(const Load& load) {
  FileList culprits = load.refused_stacks;
  for (const Lookup& lookup : load.lookups) {
    if (lookup.failed() && lookup.cause == Cause::needed) list_once(culprits, lookup.by);
  }
  for (const MissingVersion& missing : load.missing_versions) list_once(culprits, missing.by);
  for (const MissingSymbol& missing : load.missing_symbols) {
    if (!missing.is_lazy) list_once(culprits, missing.by);
  }
  return culprits;
}

}  // namespace

Process::Process(FileCache& files, System system) : search_(files, std::move(system)) {}

const LoadedFile* Process::find(std::string_view name) const {
  const auto found = std::ranges::find(names_, name, &Name::text);
  return found == names_.end() ? nullptr : found->file;
}

void Process::admit(Load& load, Lookup& lookup, const binary::ElfFile& elf) {
  // A dlopen searches the RPATHs of its caller, but what it opens does not inherit them.
  const LoadedFile* loader = lookup.cause == Cause::dlopen ? nullptr : lookup.by;
  const LoadedFile& file = load.files.emplace_back(
      LoadedFile{lookup.path, folder_as_found(lookup.path), &elf, &lookup, loader});
  lookup.outcome = Lookup::Outcome::loaded;
  lookup.file = &file;
  files_.push_back(&file);
  if (!elf.soname.empty()) names_.push_back({elf.soname, &file});
  if (lookup.cause == Cause::program) return;
  names_.push_back({lookup.name, &file});
  names_.push_back({file.path, &file});
}

Lookup& Process::request(Load& load, std::string_view name, Cause cause, const LoadedFile* by) {
  Lookup& lookup = load.lookups.emplace_back(Lookup{std::string(name), cause, by});
  if (cause == Cause::needed) lookup.name = search_.expand(name, by).value_or(lookup.name);
  if (const LoadedFile* loaded = lookup.name.empty() ? program() : find(lookup.name)) {
    lookup.outcome = Lookup::Outcome::reused;
    lookup.file = loaded;
    lookup.path = loaded->path;
    lookup.where.rule = Rule::already_loaded;
    return lookup;
  }
  const binary::ElfFile* elf = search_.find(lookup);
  if (elf == nullptr) {
    if (lookup.outcome == Lookup::Outcome::missing &&
        std::ranges::count(system().assumed_libraries, lookup.name) > 0) {
      lookup.outcome = Lookup::Outcome::assumed;
    }
    return lookup;
  }
  const auto same = std::ranges::find(files_, elf, &LoadedFile::elf);
  const bool is_opening = load.lookups.front().cause == Cause::dlopen;
  if (same != files_.end() && *same != program()) {
    lookup.outcome = Lookup::Outcome::reused;
    lookup.file = *same;
    // The name outlives a dlopen that fails, if the real loader gets this far.
    if (new_file_of(load, *same) != nullptr ||
        std::ranges::none_of(load.lookups, &Lookup::is_fatal)) {
      names_.push_back({lookup.name, *same});
    }
  } else if (!elf->refusal.empty() || (is_opening && elf->refuses_dlopen)) {
    lookup.outcome = Lookup::Outcome::corrupt;
    lookup.error = {
        fmt::format("{} cannot be loaded: {}", lookup.path,
                    elf->refusal.empty() ? "it was linked with -z nodlopen" : elf->refusal),
        "replace it with a shared library that can be"};
  } else {
    admit(load, lookup, *elf);
  }
  return lookup;
}

void Process::load_dependencies(Load& load) {
  for (size_t i = 0; i < load.group.size(); ++i) {
    const LoadedFile* file = load.group[i];
    LoadedFile* fresh = new_file_of(load, file);
    if (fresh != nullptr) {
      for (const std::string_view name : file->elf->needed) {
        fresh->needed.push_back(&request(load, name, Cause::needed, file));
      }
    }
    for (const Lookup* needed : file->needed) list_once(load.group, needed->file);
  }
}

void Process::conclude(Load& load, Binding binding) {
  load_dependencies(load);
  load.scope = global_;
  for (const LoadedFile* file : load.group) {
    list_once(load.scope, file);
    if (is_listed(broken_, file)) load.needs_broken_file = true;
  }
  check_bindings(load, *this, binding);
}

void Process::finish_start(Load& load, const std::vector<std::string>& host_libraries) {
  const std::string_view interpreter =
      program() == nullptr ? system().interpreter : program()->elf->interpreter;
  if (!interpreter.empty()) {
    request(load, interpreter, Cause::interpreter, program());
    const auto preload = [&](std::string_view list, std::string_view separators, Cause cause) {
      for (const std::string_view name : words_of(list, separators)) {
        list_once(load.group, request(load, name, cause, program()).file);
      }
    };
    if (!search_.is_secure()) preload(system().preload, " :", Cause::ld_preload);
    for (std::string_view line : split(system().preload_file, '\n')) {
      preload(take_until(line, '#'), " \t:", Cause::preload_file);
    }
  }
  for (const std::string& name : host_libraries) {
    list_once(load.group, request(load, name, Cause::needed, nullptr).file);
  }
  conclude(load, Binding::lazy);
  global_ = load.group;
}

Process Process::start(FileCache& files, System system, const std::string& program) {
  Process process(files, std::move(system));
  const auto load = std::make_shared<Load>();
  process.loads_.push_back(load);
  Lookup& lookup = load->lookups.emplace_back(Lookup{program, Cause::program});
  load->request = &lookup;
  const Probe& probe = files.probe(program);
  lookup.error = probe.error;
  if (probe.state == Probe::State::absent) return process;
  lookup.path = program;
  lookup.outcome = Lookup::Outcome::corrupt;
  if (probe.elf == nullptr) return process;
  process.admit(*load, lookup, *probe.elf);
  LoadedFile& file = load->files.front();
  file.origin = real_path(program).parent_path();
  process.search_.set_program(file, probe.is_set_id);
  load->group.push_back(&file);
  process.finish_start(*load, {});
  return process;
}

Process Process::start_host(FileCache& files, System system,
                            const std::vector<std::string>& libraries) {
  Process process(files, std::move(system));
  const auto load = std::make_shared<Load>();
  process.loads_.push_back(load);
  process.finish_start(*load, libraries);
  return process;
}

bool Process::refuses_executable_stacks() const {
  return system().glibc_minor >= 41 && !system().forces_executable_stack &&
         std::ranges::none_of(startup().files, [](const LoadedFile& file) {
           return file.elf->wants_executable_stack;
         });
}

void Process::unload(const Load& load) {
  files_.resize(files_.size() - load.files.size());
  std::erase_if(names_, [&](const Name& name) { return !is_listed(files_, name.file); });
}

const Load& Process::dlopen(const std::string& name, const OpenOptions& options) {
  const auto load = std::make_shared<Load>();
  loads_.push_back(load);
  load->request =
      &request(*load, name, Cause::dlopen, options.by == nullptr ? program() : options.by);
  list_once(load->group, load->request->file);
  conclude(*load, options.binding);
  if (refuses_executable_stacks()) {
    for (const LoadedFile& file : load->files) {
      if (file.elf->wants_executable_stack) load->refused_stacks.push_back(&file);
    }
  }
  if (!load->succeeded()) {
    if (options.on_failure == OnFailure::unload) {
      unload(*load);
      return *load;
    }
    for (const LoadedFile* file : culprits_of(*load)) list_once(broken_, file);
  }
  if (options.visibility == Visibility::global) {
    for (const LoadedFile* file : load->group) list_once(global_, file);
  }
  return *load;
}

}  // namespace crosswarp::loader
