// Plays a module's import: the interpreter starts, the package takes its steps (see
// data/packages/habits.tsv), the module is opened, and the vendors' libraries open their own parts.
#include <algorithm>

#include "base/text.h"
#include "binary/gpu_code.h"
#include "doctor/root.h"
#include "packages/folders.h"
#include "packages/libraries.h"
#include "packages/places.h"

namespace crosswarp::doctor {
namespace {

using Action = packages::LoadStep::Action;

size_t place_in_wheel_order(const fs::path& file) {
  const auto* library = packages::find_wheel_library(file.filename().native());
  const auto all = packages::wheel_libraries();
  return library ? library - all.data() : all.size();
}

/// torch tries again only if the loader's message names one of the wheels' libraries.
bool calls_for_retry(const loader::Load& load, Action action) {
  const auto is_of_wheels = [](std::string_view name) {
    return packages::is_gpu_library(name) && !name.starts_with("libtorch") &&
           !name.starts_with("libc10");
  };
  for (const loader::Lookup& lookup : load.lookups) {
    if (!lookup.is_fatal()) continue;
    return lookup.outcome == loader::Lookup::Outcome::missing ||
           (action == Action::retry_if_failed && is_of_wheels(lookup.name));
  }
  if (action != Action::retry_if_failed) return false;
  if (!load.missing_versions.empty())
    return is_of_wheels(load.missing_versions[0].provider->name());
  return !load.missing_symbols.empty() && is_of_wheels(load.missing_symbols[0].by->name());
}

void open_siblings(Root& root) {
  std::vector<fs::path> siblings;
  for (const std::string& name : root.needed) {
    const fs::path path = root.file.path.parent_path() / name;
    if (!root.process.find(name) && packages::is_file(path)) siblings.push_back(path);
  }
  for (const fs::path& path : siblings) root.loads.push_back(&root.process.dlopen(path));
}

std::vector<std::string> opened_later(const Module& module) {
  std::vector<std::string> names;
  for (const packages::LoadStep& step : module.steps) {
    if (step.action != Action::then_opens) continue;
    for (const std::string_view name : split(step.argument, ' ')) names.emplace_back(name);
  }
  return names;
}

void note_vendors(Root& root) {
  const auto uses = [&root](GpuVendor vendor) {
    for (const loader::Load* load : root.loads) {
      for (const loader::Lookup& lookup : load->lookups) {
        if (is_runtime_of(vendor, fs::path(lookup.name).filename().native())) return true;
      }
    }
    return std::ranges::any_of(root.process.files(), [vendor](const loader::LoadedFile* file) {
      return binary::holds_gpu_code(*file->elf, vendor);
    });
  };
  root.uses_nvidia = uses(GpuVendor::nvidia);
  root.uses_amd = uses(GpuVendor::amd);
}

}  // namespace

const loader::LoadedFile* cudnn_front(const Root& root) {
  const auto part =
      std::ranges::find(root.opens, loader::KnownOpen::Kind::cudnn_part, &loader::KnownOpen::kind);
  return part == root.opens.end() ? nullptr : part->by;
}

Importer::Importer(loader::FileCache& files, const Host& host,
                   const packages::Environment& environment, const packages::Ownership& ownership)
    : files_(files), host_(host), environment_(environment), ownership_(ownership) {
  for (const packages::LibraryFile& file : environment.libraries) {
    if (packages::is_in_vendor_wheel(file)) wheel_files_.push_back(file.path);
  }
  std::ranges::stable_sort(wheel_files_, {}, place_in_wheel_order);
}

loader::Process Importer::start(const Module& module, loader::System system) const {
  if (module.kind == Module::Kind::program) {
    return loader::Process::start(files_, std::move(system), module.file.path);
  }
  if (module.kind == Module::Kind::library) {
    return loader::Process::start_host(files_, std::move(system));
  }
  system.assumed_symbol_prefixes = {"Py", "_Py"};
  const fs::path& python = environment_.python;
  const binary::ElfFile* elf = python.empty() ? nullptr : files_.probe(python).elf;
  if (elf && elf->is_dynamic) return loader::Process::start(files_, std::move(system), python);
  return loader::Process::start_host(files_, std::move(system), {"libm.so.6", "libc.so.6"});
}

void Importer::open_wheels(Root& root, const packages::LoadStep& step) const {
  const std::optional<unsigned> major = cuda_major_of(root.needed);
  const auto is_needed = [&root](const std::string& name) {
    return std::ranges::count(root.needed, name) > 0;
  };
  const auto is_listed = [&](const std::string& name) {
    const std::string_view stem = packages::library_stem(name);
    const auto* library = packages::find_wheel_library(name);
    if (!library || library->stem != stem) return false;
    if (major && std::ranges::count(packages::cuda_majors(name), *major) == 0) return false;
    return step.argument == "*" || std::ranges::count(split(step.argument, ' '), stem) > 0;
  };
  std::vector<fs::path> files = wheel_files_;
  if (step.action == Action::wheels_needed) {
    packages::KnownPlaces toolkits;
    for (const fs::path& folder : packages::named_toolkit_folders()) toolkits.add_folder(folder);
    for (const std::string& name : root.needed) {
      if (!packages::is_gpu_library(name)) continue;
      std::ranges::move(toolkits.copies(name), std::back_inserter(files));
    }
    std::ranges::stable_sort(files, {}, place_in_wheel_order);
  }
  std::vector<std::string> opened;
  // A second pass takes the libraries whose order the table does not know.
  for (const bool is_last_pass : {false, true}) {
    for (const fs::path& file : files) {
      const std::string name = file.filename();
      const bool is_wanted = step.action == Action::wheels
                                 ? is_listed(name)
                                 : is_needed(name) && !root.process.find(name);
      if (!is_wanted || std::ranges::count(opened, name) > 0) continue;
      loader::Process attempt = root.process;
      const loader::Load& load = attempt.dlopen(file);
      // A package shrugs off a failure here, which comes back when the library is needed.
      if (!load.succeeded() && !(is_last_pass && is_needed(name) && !root.process.find(name))) {
        continue;
      }
      root.process = std::move(attempt);
      root.loads.push_back(&load);
      opened.push_back(name);
      for (const loader::Lookup& lookup : load.lookups) {
        if (lookup.failed() && !is_needed(lookup.name)) root.needed.push_back(lookup.name);
      }
    }
  }
}

void Importer::take_steps(Root& root) const {
  for (auto step = root.steps.begin(); step != root.steps.end(); ++step) {
    if (step->action == Action::wheels || step->action == Action::wheels_needed) {
      open_wheels(root, *step);
    }
    if (step->action == Action::siblings) open_siblings(root);
    if (step->action != Action::global && step->action != Action::local) continue;
    const loader::OpenOptions options{.visibility = step->action == Action::global
                                                        ? loader::Visibility::global
                                                        : loader::Visibility::local};
    const std::vector<const packages::LibraryFile*> files = environment_.matching(step->argument);
    if (files.empty() || files[0]->path == root.file.path) continue;
    loader::Process attempt = root.process;
    const loader::Load& first = attempt.dlopen(files[0]->path, options);
    for (const loader::Lookup& lookup : first.lookups) root.needed.push_back(lookup.name);
    bool retries = false;
    for (auto next = step + 1; next != root.steps.end(); ++next) {
      if (next->action != Action::retry_if_absent && next->action != Action::retry_if_failed) break;
      retries |= calls_for_retry(first, next->action);
    }
    if (retries) {
      open_wheels(root, {Action::wheels, "*"});
      open_wheels(root, {Action::wheels_needed, "*"});
      root.loads.push_back(&root.process.dlopen(files[0]->path, options));
    } else {
      root.process = std::move(attempt);
      root.loads.push_back(&first);
    }
  }
}

Root Importer::load(const Module& module, const loader::System& system) const {
  return load_into(start(module, system), module);
}

Root Importer::load_into(loader::Process process, const Module& module) const {
  Root root{module, std::move(process)};
  root.loads.push_back(&root.process.startup());
  if (module.kind != Module::Kind::program) {
    const std::vector<std::string> later = opened_later(module);
    root.needed.insert(root.needed.end(), later.begin(), later.end());
    take_steps(root);
    const loader::Load& own = root.process.dlopen(module.file.path);
    root.loads.push_back(&own);
    for (const std::string& name : later) {
      if (!own.request->file) break;
      root.loads.push_back(&root.process.dlopen(name, {.by = own.request->file}));
    }
  }
  note_vendors(root);
  root.opens = loader::follow_known_opens(root.process, [this](const loader::LoadedFile& file) {
    return ownership_.library_version(file.path);
  });
  return root;
}

}  // namespace crosswarp::doctor
