#include "doctor/exam.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "binary/driver_floors.h"
#include "doctor/wording.h"
#include "packages/libraries.h"
#include "packages/requirement.h"

namespace crosswarp::doctor {
namespace {

bool owns_gpu_file(const packages::Package& package) {
  return std::ranges::any_of(package.files, [&](const packages::RecordedFile& file) {
    const fs::path path = file.path;
    const std::string name = path.filename();
    return (packages::is_library_name(name) && packages::is_gpu_library(name)) ||
           packages::find_listed_module(path.lexically_relative(package.folder).native());
  });
}

/// The names of the files that a root loads or looks for.
std::set<std::string> names_sought(const Root& root) {
  std::set<std::string> names;
  for (const auto& load : root.process.loads()) {
    for (const loader::Lookup& lookup : load->lookups) {
      names.insert(fs::path(lookup.name).filename());
    }
  }
  return names;
}

}  // namespace

Exam::Exam(loader::FileCache& file_cache, const Host& machine, packages::Environment installed,
           const fs::path& file)
    : files(file_cache),
      host(machine),
      environment(std::move(installed)),
      ownership(environment),
      importer(files, host, environment, ownership),
      is_of_one_file(!file.empty()) {
  const auto load = [this](const Module& module) {
    roots.push_back(&loaded_.emplace_back(importer.load(module, host.system)));
  };
  if (file.empty()) {
    std::ranges::for_each(importer.gpu_modules(unreadable_modules), load);
  } else {
    load(importer.module_of(file, files.probe(file).elf));
  }
  find_gpu_packages();
  // A damaged module cannot say what it needs, so its package speaks for it.
  const auto is_gpu_package = [this](const packages::Package* package) {
    return std::ranges::count(gpu_packages, package) > 0;
  };
  const auto is_for_gpus = [&](const Module& module) {
    const auto requires_gpu_package = [&](const std::string& text) {
      const auto requirement = packages::parse_requirement(text);
      return requirement && requirement->marker.empty() &&
             is_gpu_package(environment.package(requirement->name));
    };
    return module.owner && (is_gpu_package(module.owner) ||
                            std::ranges::any_of(module.owner->requirements, requires_gpu_package));
  };
  std::ranges::for_each(take_if(unreadable_modules, is_for_gpus), load);
  failures = collect_failures(roots);
}

void Exam::find_gpu_packages() {
  const std::set<std::string> sought =
      is_of_one_file ? names_sought(*roots[0]) : std::set<std::string>();
  const auto is_sought = [&sought](const packages::RecordedFile& file) {
    return sought.contains(fs::path(file.path).filename());
  };
  for (const packages::Package& package : environment.packages) {
    if (is_of_one_file && std::ranges::none_of(package.files, is_sought)) continue;
    if (owns_gpu_file(package) || std::ranges::count(roots, &package, &Root::owner) > 0) {
      gpu_packages.push_back(&package);
    }
  }
}

const packages::KnownPlaces& Exam::places() const {
  if (places_) return *places_;
  packages::KnownPlaces& places = places_.emplace();
  places.add(environment);
  std::set<const binary::ElfFile*> seen;
  for (const Root& root : loaded_) {
    for (const loader::LoadedFile* file : root.process.files()) {
      if (!seen.insert(file->elf).second) continue;
      for (const auto& each : root.process.search_path(file)) places.add_folder(each.folder);
    }
  }
  for (const binary::CacheEntry& entry : *host.system.cache) places.add_file(entry.path);
  for (const fs::path& folder : packages::toolkit_folders(host.root.empty() ? "/" : host.root)) {
    places.add_folder(folder);
  }
  return places;
}

std::vector<Copy> Exam::usable_copies(std::string_view name) const {
  std::vector<Copy> copies;
  for (const fs::path& path : places().copies(name)) {
    const binary::ElfFile* elf = files.probe(path).elf;
    if (elf && elf->machine == host.system.machine) copies.push_back({path, elf});
  }
  return copies;
}

bool Exam::concerns(GpuVendor vendor) const {
  if (is_of_machine && loaded_.empty()) return true;
  return std::ranges::any_of(roots, [vendor](const Root* root) { return root->uses(vendor); });
}

const loader::LoadedFile* Exam::driver_library(const Root& root) const {
  const loader::Lookup* lookup = driver_lookup(root);
  if (!lookup || !lookup->file) return nullptr;
  const loader::Rule rule = lookup->file->found->where.rule;
  const bool is_this_machines = rule == loader::Rule::cache || rule == loader::Rule::system;
  return host.is_stood_in && is_this_machines ? nullptr : lookup->file;
}

std::string Exam::driver_for(const Root& root) const {
  const loader::LoadedFile* library = driver_library(root);
  if (host.driver.empty() || !library) return host.driver;
  const std::string version = driver_library_version(*library);
  return binary::compare_dotted(version, host.driver) > 0 ? version : host.driver;
}

void Exam::report(const FindingKind& kind, Severity severity, std::string message,
                  std::string fix) {
  add_once(findings, Diagnosis{std::string(kind.id), severity, std::move(message), std::move(fix)});
}

void Exam::report(const FindingKind& kind, const Failure& where, std::string message,
                  std::string fix) {
  if (!where.root->why_optional.empty()) {
    message += fmt::format(" This may not matter: {}.", where.root->why_optional);
  }
  report(kind, where.root->limit(where.severity), std::move(message), std::move(fix));
}

void Exam::not_checked(std::string message, std::string fix) {
  // The catalogue has this id already, from `port --check`.
  add_once(findings, Diagnosis{"not-checked", Severity::note, std::move(message), std::move(fix)});
}

void Exam::dismiss(const std::vector<const Root*>& explained) {
  std::erase_if(roots, [&](const Root* root) { return std::ranges::count(explained, root) > 0; });
  failures = collect_failures(roots);
}

void Exam::blame(const fs::path& path) {
  if (!blamed_.insert(real_path(path)).second) return;
  std::erase_if(failures.unloaded, [&](const Unloaded& failure) {
    const loader::Lookup& lookup = *failure.lookup;
    if (lookup.by && is_blamed(lookup.by->path)) return true;
    if (lookup.outcome == loader::Lookup::Outcome::corrupt) return is_blamed(lookup.path);
    return fs::path(lookup.name).filename() == path.filename() && !files.probe(path).elf;
  });
  std::erase_if(failures.unresolved, [&](Unresolved& failure) {
    if (is_blamed(failure.by->path)) return true;
    std::erase_if(failure.versions, [&](auto& each) { return is_blamed(each.provider->path); });
    const auto is_blamed_file = [&](const loader::LoadedFile* file) {
      return file && is_blamed(file->path);
    };
    if (failure.symbols.empty() || std::ranges::none_of(failure.load->scope, is_blamed_file)) {
      return failure.is_empty();
    }
    const loader::LoadedFile* provider = likely_provider(failure, failure.symbols[0]);
    if (provider ? is_blamed_file(provider)
                 : std::ranges::any_of(failure.by->needed, is_blamed_file, &loader::Lookup::file)) {
      failure.symbols.clear();
    }
    return failure.is_empty();
  });
}

bool Exam::is_blamed(const fs::path& path) const {
  return !blamed_.empty() && blamed_.contains(real_path(path));
}

std::string Exam::named(const fs::path& path) const {
  const packages::Package* owner = ownership.owner(path);
  return owner ? fmt::format("{} ({})", shown(path), titled(*owner)) : shown(path);
}

const packages::Package* Exam::package_of(const fs::path& path) const {
  return ownership.claims(path).empty() ? nullptr : ownership.owner(path);
}

std::string Exam::build_of(const fs::path& path) const {
  const packages::Package* package = package_of(path);
  return package ? package->name : real_path(path).string();
}

std::optional<std::string> Exam::requirement_on(const packages::Package& user,
                                                const packages::Package& other) const {
  return dependencies.bounds(user, other.name);
}

bool Exam::is_required(const packages::Package& package, const packages::Package* except) const {
  return std::ranges::any_of(gpu_packages, [&](const packages::Package* user) {
    return user != except && requirement_on(*user, package);
  });
}

const loader::Lookup* driver_lookup(const Root& root, std::string_view soname) {
  const loader::Lookup* found = nullptr;
  for (const auto& load : root.process.loads()) {
    for (const loader::Lookup& lookup : load->lookups) {
      if (lookup.file && lookup.file->name() == soname) return &lookup;
      if (!found && lookup.name == soname) found = &lookup;
    }
  }
  return found;
}

std::string driver_library_version(const loader::LoadedFile& file) {
  const std::string version = loader::version_in_file_name(file.path);
  // WSL's and Jetson's is libcuda.so.1.1.
  return binary::compare_dotted(version, "100") > 0 ? version : "";
}

}  // namespace crosswarp::doctor
