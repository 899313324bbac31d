#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "packages/environment.h"

namespace crosswarp::packages {

/// One thing that a package does before it loads a module. See data/packages/habits.tsv.
struct LoadStep {
  enum class Action : uint8_t {
    global,           ///< Opens the files that match `argument`, with RTLD_GLOBAL.
    local,            ///< The same with RTLD_LOCAL.
    retry_if_absent,  ///< If the last step missed a library, opens the wheels and tries it again.
    retry_if_failed,  ///< The same after any failure.
    wheels,           ///< Opens by full path the wheels' libraries whose stems `argument` lists.
    wheels_needed,    ///< Opens by full path those that the module needs, or a toolkit's.
    siblings,         ///< Opens the libraries that the module needs and that lie beside it.
    then_opens,       ///< Once loaded, the module opens the sonames that `argument` lists.
  };

  Action action;
  std::string_view argument;
};

/// What is known of a module when its habit is looked up.
struct ModuleTraits {
  std::string_view import_path;
  const Package* owner = nullptr;
  std::span<const std::string> needed;  ///< The sonames that it needs, directly or not.
};

/// What runs before the module loads, in order. Empty for a package that is not listed.
std::vector<LoadStep> steps_before(const ModuleTraits& module, const Environment& environment);

/// A row of data/packages/modules.tsv.
struct ListedModule {
  std::string_view pattern;
  bool is_optional;         ///< Its package works without it, so its faults are notes.
  std::string_view reason;  ///< Why it is optional.
};

/// Null if the file is not listed. One that is counts as a module though it has no `PyInit_*`.
const ListedModule* find_listed_module(std::string_view import_path);

/// Whether an `__init__.py` above the module calls CDLL, and so may load libraries first.
bool loads_with_ctypes(const LibraryFile& module);

/// The local part of a package's version, such as "cu128" or "rocm6.2": from its metadata, or
/// else from its version.py. Empty if it has none.
std::string build_tag(const Package& package);

}  // namespace crosswarp::packages
