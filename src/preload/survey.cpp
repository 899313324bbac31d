#include "preload/survey.h"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>

#include "base/text.h"
#include "packages/folders.h"
#include "packages/habits.h"
#include "packages/libraries.h"
#include "packages/places.h"

namespace crosswarp::preloading {
namespace {

bool holds_packages(const fs::path& folder) {
  return std::ranges::any_of(packages::list_folder(folder), [](const auto& entry) {
    return entry.name == "nvidia" || entry.name.ends_with(".dist-info");
  });
}

Result<packages::Layout> layout_for(const PreloadOptions& options) {
  std::optional<packages::Layout> layout;
  if (!options.environment.empty()) {
    if (packages::is_file(options.environment)) {
      layout = packages::layout_of_python(options.environment);
    }
    if (!layout) {
      Result<packages::Layout> named = packages::find_layout(options.environment);
      if (!named) return named;
      layout = std::move(*named);
    }
  }
  if (!layout && !options.targets.empty()) layout = packages::layout_around(options.targets[0]);
  if (!layout) layout = packages::active_layout();

  packages::Layout whole = layout.value_or(packages::Layout{});
  std::vector<fs::path> sites;
  const auto add = [&sites](const fs::path& site) {
    if (std::ranges::count(sites, site) == 0) sites.push_back(site);
  };
  for (const fs::path& folder : options.python_path) {
    if (!folder.empty() && holds_packages(folder)) add(real_path(folder));
  }
  std::ranges::for_each(whole.site_packages, add);
  whole.site_packages = std::move(sites);
  return whole;
}

loader::System system_with_driver() {
  loader::System system = loader::System::current();
  system.assume_driver();
  return system;
}

/// The major in a name such as nvidia-cudnn-cu12 or libcudnn9-cuda-13.
std::optional<GpuStack> stack_in_package_name(const std::string& name) {
  for (const GpuStack stack : every_stack) {
    const unsigned major = cuda_major(stack).value_or(0);
    if (name.ends_with(fmt::format("-cu{}", major)) ||
        name.ends_with(fmt::format("-cuda-{}", major))) {
      return stack;
    }
  }
  return std::nullopt;
}

/// Whether the module's package opens the wheels' libraries before it.
bool serves_itself(const packages::ModuleTraits& module, const packages::Environment& environment) {
  using Action = packages::LoadStep::Action;
  return std::ranges::any_of(packages::steps_before(module, environment), [](const auto& step) {
    return step.action != Action::global && step.action != Action::local &&
           step.action != Action::siblings;
  });
}

}  // namespace

std::string soname_of(const fs::path& file, const binary::ElfFile& elf) {
  return elf.soname.empty() ? file.filename().native() : std::string(elf.soname);
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

Survey::Survey(packages::Environment found)
    : environment(std::move(found)),
      ownership(environment),
      system(system_with_driver()),
      present(loader::Process::start_host(files, system)) {}

Result<std::unique_ptr<Survey>> Survey::take(const PreloadOptions& options,
                                             const std::vector<std::string>& loaded) {
  const Result<packages::Layout> layout = layout_for(options);
  if (!layout) return layout.error();
  auto survey = std::make_unique<Survey>(packages::read_environment(*layout));
  for (const std::string& path : loaded) {
    if (!is_vendor_library(fs::path(path).filename().native())) continue;
    survey->present.dlopen(path, {.binding = loader::Binding::lazy});
  }
  if (const Result<> found = survey->find_sources(options); !found) return found.error();
  for (const fs::path& target : options.targets) {
    if (const Result<> added = survey->add_target(target); !added) return added.error();
  }
  if (!options.targets.empty()) return survey;
  for (const packages::LibraryFile& file : survey->environment.libraries) {
    if (file.import_path.empty() || packages::is_in_vendor_wheel(file)) continue;
    const packages::ListedModule* listed = packages::find_listed_module(file.import_path);
    if (listed && listed->is_optional) continue;
    if (const binary::ElfFile* elf = survey->files.probe(file.path).elf) {
      survey->add_consumer(file.path, *elf, &file);
    }
  }
  return survey;
}

void Survey::add_source(std::string name, const std::vector<fs::path>& folders, bool is_shared) {
  Source source{std::move(name), {}, is_shared};
  for (const fs::path& folder : folders) {
    const fs::path real = real_path(folder);
    if (real.filename() == "stubs" || !folders_.insert(real).second) continue;
    for (const packages::FolderEntry& entry : packages::list_folder(real)) {
      if (!packages::is_library_name(entry.name) || !is_vendor_library(entry.name)) continue;
      if (!packages::is_in_stubs(real / entry.name)) source.files.push_back(real / entry.name);
    }
  }
  if (!source.files.empty()) sources.push_back(std::move(source));
}

Result<> Survey::find_sources(const PreloadOptions& options) {
  for (const fs::path& folder : options.folders) {
    if (!packages::is_folder(folder)) {
      return Error{fmt::format("{} is not a folder", folder.native()),
                   "give a folder that holds the libraries, or a toolkit's root"};
    }
    add_source("given folder", {folder, folder / "lib64", folder / "lib"});
  }
  std::vector<fs::path> wheels;
  std::vector<fs::path> bundled;
  for (const packages::LibraryFile& file : environment.libraries) {
    if (packages::is_in_vendor_wheel(file)) wheels.push_back(file.path.parent_path());
    if (file.import_path.starts_with("torch/lib/")) bundled.push_back(file.path.parent_path());
  }
  add_source("wheels", wheels);
  add_source("torch", bundled, true);
  if (packages::is_folder(environment.prefix / "conda-meta")) {
    add_source("conda", {environment.prefix / "lib"}, true);
  }
  if (options.search_system) find_system_sources();
  for (const loader::LoadedFile* file : present.files()) {
    if (is_vendor_library(file->name())) add_source("process", {file->origin}, true);
  }
  return {};
}

void Survey::find_system_sources() {
  for (const loader::SearchFolder& each : present.search_path(nullptr)) {
    if (each.rule == loader::Rule::library_path) add_source("LD_LIBRARY_PATH", {each.folder}, true);
  }
  for (const fs::path& folder : packages::toolkit_folders()) {
    add_source("toolkit", {folder}, packages::is_folder(folder.parent_path() / "conda-meta"));
  }
  for (const binary::CacheEntry& entry : *system.cache) {
    if (is_vendor_library(entry.name))
      add_source("system", {fs::path(entry.path).parent_path()}, true);
  }
  for (const std::string& folder : system.default_folders) add_source("system", {folder}, true);
}

void Survey::add_consumer(const std::string& path, const binary::ElfFile& elf,
                          const packages::LibraryFile* module) {
  Consumer consumer{fs::path(path).filename(), path, &elf, {}, {}, false};
  std::ranges::copy_if(elf.needed, std::back_inserter(consumer.needed), is_vendor_library);
  if (consumer.needed.empty() || elf.machine != system.machine) return;
  consumer.stacks = stacks_with_all(consumer.needed);
  consumer.is_stranded = std::ranges::any_of(
      consumer.needed, [&](std::string_view name) { return !search(present, &consumer, name); });
  if (module) {
    const packages::Package* owner = ownership.owner(path);
    consumer.name =
        owner ? owner->name : module->import_path.substr(0, module->import_path.find('/'));
    const std::vector<std::string> needed(elf.needed.begin(), elf.needed.end());
    if (consumer.is_stranded && serves_itself({module->import_path, owner, needed}, environment)) {
      consumer.is_stranded = false;
    }
  }
  consumers.push_back(std::move(consumer));
}

Result<> Survey::add_target(const fs::path& target) {
  const std::string path = fs::absolute(target);
  const Result<const binary::ElfFile*> elf = files.open(path);
  if (!elf) return elf.error();
  const bool is_program = (*elf)->type == binary::ElfType::executable;
  loader::Process process = is_program ? loader::Process::start(files, system, path) : present;
  const loader::Load& load = is_program ? process.startup() : process.dlopen(path);
  for (const loader::LoadedFile* file : load.group) {
    // What a vendor's library needs depends on which copy is chosen.
    if (file->elf == *elf || !is_vendor_library(file->name())) {
      add_consumer(file->path, *file->elf, nullptr);
    }
  }
  return {};
}

const binary::ElfFile* Survey::search(const loader::Process& process, const Consumer* consumer,
                                      std::string_view soname) {
  if (const loader::LoadedFile* loaded = process.find(soname)) return loaded->elf;
  loader::Search paths(files, process.system());
  if (process.program()) paths.set_program(*process.program(), false);
  loader::LoadedFile holder;
  loader::Lookup lookup{.name = std::string(soname), .by = process.program()};
  if (consumer) {
    const bool is_program = consumer->elf->type == binary::ElfType::executable;
    const fs::path path = is_program ? real_path(consumer->path) : fs::path(consumer->path);
    holder = {
        .path = path, .origin = path.parent_path(), .elf = consumer->elf, .loader = lookup.by};
    lookup.by = &holder;
  }
  return paths.find(lookup);
}

Stacks Survey::stacks_of(const fs::path& file, const binary::ElfFile& elf) const {
  const std::string soname = soname_of(file, elf);
  std::vector<std::string_view> names = {soname};
  std::ranges::copy_if(elf.needed, std::back_inserter(names), is_vendor_library);
  Stacks by_names = stacks_with_all(names);
  if (by_names.size() <= 1) return by_names;
  if (const packages::Package* owner = ownership.owner(file)) {
    if (const auto stack = stack_in_package_name(packages::normalized_name(owner->name))) {
      return {*stack};
    }
  }
  Stacks by_neighbours;
  const fs::path folder = real_path(file).parent_path();
  for (const GpuStack stack : by_names) {
    const bool is_its_wheel_folder =
        folder.parent_path().filename() == fmt::format("cu{}", cuda_major(stack).value_or(0));
    const std::vector<std::string> runtime = sonames_of("libcudart", stack);
    if (is_its_wheel_folder || (!runtime.empty() && packages::is_file(folder / runtime[0]))) {
      by_neighbours.insert(stack);
    }
  }
  return by_neighbours.empty() ? by_names : by_neighbours;
}

}  // namespace crosswarp::preloading
