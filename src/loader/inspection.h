// What `crosswarp inspect` tells of one file, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binary/gpu_code.h"
#include "loader/load.h"
#include "loader/system.h"

namespace crosswarp::loader {

/// One request for a library.
struct Dependency {
  size_t depth = 0;  ///< 0 for what the file itself asks for, and for preloads.
  std::string name;
  std::string by;  ///< The path of the file that asks.
  Cause cause = Cause::needed;
  Lookup::Outcome outcome = Lookup::Outcome::missing;
  std::string path;
  Rule rule = Rule::path;
  std::string reason;      ///< The rule with its entry, or what is wrong with the file.
  bool is_repeat = false;  ///< Another request stands for this one, and has its dependencies.
  std::vector<Skipped> skipped;
};

/// A version or a symbol that a file needs and does not get.
struct Unresolved {
  std::string by;
  std::string symbol;  ///< Empty where a whole version is missing.
  std::string version;
  std::string provider;  ///< The file that lacks the version.
  bool is_lazy = false;
};

struct Inspection {
  std::string path;
  std::string kind;  ///< "shared library", "program", "fatbin".
  std::string machine;
  std::string soname;
  binary::GpuCode gpu_code;

  std::optional<bool> loads;             ///< Nothing for a file that the loader never sees.
  std::vector<Dependency> dependencies;  ///< The tree, depth first.
  std::vector<Unresolved> unresolved;
  std::vector<std::string> notes;
};

/// A library is opened with RTLD_NOW by `program`, or by a bare one if that is empty.
Result<Inspection> inspect(const std::string& path, const std::string& program, System system);

/// `brief` leaves out repeated libraries, and cuts a long list of symbols short.
enum class Detail : uint8_t { brief, full };

std::string inspection_text(const Inspection& inspection, Detail detail);
std::string inspection_json(const Inspection& inspection);

}  // namespace crosswarp::loader
