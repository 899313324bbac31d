// Which files of an environment are worth loading, and what their packages do before that.
#include <algorithm>

#include "base/text.h"
#include "binary/gpu_code.h"
#include "doctor/root.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

bool is_extension(const binary::ElfFile& elf, const std::string& file_name) {
  const std::string entry = "PyInit_" + file_name.substr(0, file_name.find('.'));
  if (elf.symbols().defines(binary::SymbolKey(entry))) return true;
  // A search by prefix reads the whole table, which is megabytes in a framework's libraries.
  return !file_name.starts_with("lib") && elf.symbols().defines_prefix("PyInit");
}

bool is_named_as_extension(std::string_view name) {
  return name.ends_with(".so") && !name.starts_with("lib");
}

}  // namespace

std::optional<unsigned> cuda_major_of(const std::vector<std::string>& sonames) {
  for (const std::string& soname : sonames) {
    const std::vector<unsigned> majors = packages::cuda_majors(soname);
    if (majors.size() == 1) return majors[0];
  }
  return std::nullopt;
}

bool is_runtime_of(GpuVendor vendor, std::string_view name) {
  const packages::GpuFamily family = packages::gpu_family(name);
  if (vendor == GpuVendor::amd) return family == packages::GpuFamily::amd;
  // Many a libcu* and libnv* has nothing to do with CUDA.
  return family == packages::GpuFamily::nvidia &&
         (contains(name, "cuda") || packages::find_wheel_library(name) != nullptr);
}

bool Importer::study(Module& module, loader::Process process) const {
  const loader::Load& load = process.dlopen(module.file.path);
  for (const loader::Lookup& lookup : load.lookups) {
    if (&lookup != load.request && std::ranges::count(module.needed, lookup.name) == 0) {
      module.needed.push_back(lookup.name);
    }
  }
  const std::vector<packages::Claim> claims = ownership_.claims(module.file.path);
  if (!claims.empty()) module.owner = ownership_.owner(module.file.path);
  const auto holds_code = [](const loader::LoadedFile& file) {
    return binary::holds_gpu_code(*file.elf, GpuVendor::nvidia) ||
           binary::holds_gpu_code(*file.elf, GpuVendor::amd);
  };
  if (const auto* listed = packages::find_listed_module(module.file.import_path)) {
    module.why_optional = listed->reason;
  }
  const bool is_for_gpus = std::ranges::any_of(module.needed, packages::is_gpu_library) ||
                           std::ranges::any_of(load.files, holds_code);
  if (is_for_gpus) {
    module.steps = packages::steps_before({module.file.import_path, module.owner, module.needed},
                                          environment_);
  }
  return is_for_gpus;
}

std::vector<Module> Importer::gpu_modules(std::vector<Module>& unreadable) const {
  std::vector<Module> modules;
  const loader::Process python = start({}, host_.system);
  for (const packages::LibraryFile& file : environment_.libraries) {
    if (file.import_path.empty()) continue;
    const std::string name = file.path.filename();
    const bool is_listed = packages::find_listed_module(file.import_path) != nullptr;
    if (!is_listed && !name.ends_with(".so")) continue;
    const loader::Probe& probe = files_.probe(file.path);
    if (probe.machine && *probe.machine != host_.system.machine) continue;
    if (!probe.elf && !is_listed && !is_named_as_extension(name)) continue;
    if (probe.elf && !is_listed && !is_extension(*probe.elf, name)) continue;
    Module module{.file = file};
    if (study(module, python) || (!probe.elf && is_listed)) {
      modules.push_back(std::move(module));
    } else if (!probe.elf) {
      unreadable.push_back(std::move(module));
    }
  }
  // A failure is told of the first root that meets it, which for torch's own should be torch.
  std::ranges::stable_sort(modules, {}, [](const Module& module) {
    return std::pair(!module.why_optional.empty(), !module.file.import_path.starts_with("torch/"));
  });
  return modules;
}

Module Importer::module_of(const fs::path& path, const binary::ElfFile* elf) const {
  Module module{.kind = Module::Kind::library, .file = {fs::absolute(path)}};
  const fs::path spelling = real_path(module.file.path.parent_path()) / path.filename();
  const auto known =
      std::ranges::find(environment_.libraries, spelling, &packages::LibraryFile::path);
  if (known != environment_.libraries.end()) module.file.import_path = known->import_path;
  if (elf && elf->type == binary::ElfType::executable) {
    module.kind = Module::Kind::program;
    if (!ownership_.claims(path).empty()) module.owner = ownership_.owner(path);
    return module;
  }
  if (!module.file.import_path.empty() || (elf && is_extension(*elf, path.filename()))) {
    module.kind = Module::Kind::python;
  }
  study(module, start(module, host_.system));
  module.why_optional = {};  // The user asked about this very file.
  return module;
}

}  // namespace crosswarp::doctor
