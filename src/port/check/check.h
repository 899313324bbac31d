#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "base/parallel.h"
#include "crosswarp/check.h"
#include "crosswarp/finding.h"
#include "toolchain/toolchain.h"

namespace crosswarp {

/// A ported file that a build would hand to the compiler.
struct CompileUnit {
  std::string file;  ///< Relative to both roots.
  /// Where the project's headers that it includes were found, relative to both roots.
  std::vector<std::string> include_folders;
  /// The macros that its Makefile or CMake files define, as NAME or NAME=VALUE.
  std::vector<std::string> defines;
  /// The UTF-16 files among it and its headers, which clang cannot read as they are.
  std::vector<std::string> utf16_files;
  /// It holds device code. The others only call the host API.
  bool is_device_code = true;
};

struct CheckRequest {
  fs::path source_root;  ///< Both roots come from `real_path`. In place, they are the same.
  fs::path ported_root;
  std::vector<CompileUnit> units;
  std::vector<std::string> archs;
  CheckOptions options;
};

struct CheckReport {
  std::vector<UnitCheck> units;
  std::vector<Finding> findings;  ///< At the user's lines, each reported once.
};

/// Compiles every unit to an object for every target.
Result<CheckReport> check_units(const CheckRequest& request, const Toolchain& toolchain,
                                const Workers& workers);

}  // namespace crosswarp
