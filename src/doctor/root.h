#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "doctor/host.h"
#include "loader/known_opens.h"
#include "loader/process.h"
#include "packages/habits.h"
#include "packages/ownership.h"

namespace crosswarp::doctor {

/// What a user runs or imports: a program, an extension module, or a package's plug-in.
struct Module {
  enum class Kind : uint8_t { program, library, python };

  Kind kind = Kind::python;
  packages::LibraryFile file;
  const packages::Package* owner = nullptr;  ///< Null unless the environment's.
  std::string_view why_optional;             ///< Empty unless its package works without it.
  std::vector<packages::LoadStep> steps;     ///< What its package does first.
  std::vector<std::string> needed;           ///< By name, directly or not.
};

/// A module, loaded in a process of its own.
struct Root : Module {
  loader::Process process;

  /// Those that must succeed, in order.
  std::vector<const loader::Load*> loads;
  std::vector<loader::KnownOpen> opens;

  /// Whether the process needs that vendor's runtime or holds its code.
  bool uses(GpuVendor vendor) const { return vendor == GpuVendor::amd ? uses_amd : uses_nvidia; }
  bool uses_nvidia = false;
  bool uses_amd = false;

  bool succeeded() const { return std::ranges::all_of(loads, &loader::Load::succeeded); }

  /// The faults of an optional module are notes.
  Severity limit(Severity severity) const {
    return why_optional.empty() ? severity : Severity::note;
  }
};

/// Whether a library of this name is part of that vendor's runtime, or built on it.
bool is_runtime_of(GpuVendor vendor, std::string_view name);

/// Loads modules as their packages would. What it is given must outlive it and its results.
class Importer {
 public:
  Importer(loader::FileCache& files, const Host& host, const packages::Environment& environment,
           const packages::Ownership& ownership);

  /// The environment's modules that need a GPU library or hold GPU code, optional ones last.
  /// `unreadable` gets those that may be such modules, but are not ELF files that can be read.
  std::vector<Module> gpu_modules(std::vector<Module>& unreadable) const;

  Module module_of(const fs::path& path, const binary::ElfFile* elf) const;

  /// The process before `module` is opened in it, or as it starts if it is a program.
  loader::Process start(const Module& module, loader::System system) const;

  /// In a new process, under `system`.
  Root load(const Module& module, const loader::System& system) const;

  /// In a process that has loaded other things.
  Root load_into(loader::Process process, const Module& module) const;

 private:
  bool study(Module& module, loader::Process process) const;
  void take_steps(Root& root) const;
  void open_wheels(Root& root, const packages::LoadStep& step) const;

  loader::FileCache& files_;
  const Host& host_;
  const packages::Environment& environment_;
  const packages::Ownership& ownership_;
  std::vector<fs::path> wheel_files_;  ///< Each after those that it needs, as far as is known.
};

/// The libcudnn.so that opens the parts; null if the root has none.
const loader::LoadedFile* cudnn_front(const Root& root);

/// The CUDA major that these sonames settle, if they do.
std::optional<unsigned> cuda_major_of(const std::vector<std::string>& sonames);

}  // namespace crosswarp::doctor
