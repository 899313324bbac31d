#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace crosswarp {

/// How to compile the ported units. Paths name the user's own tree, not the ported one.
struct CheckOptions {
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> defines;        ///< NAME or NAME=VALUE.
  std::filesystem::path compile_commands;  ///< A compile_commands.json, or its folder.
  std::vector<std::filesystem::path>
      library_headers;             ///< Folders with hipblas/, hipcub/ and so on.
  std::filesystem::path compiler;  ///< Found by `find_toolchain` if empty.
  unsigned timeout_seconds = 600;  ///< For one run of the compiler; 0 means no limit.
};

enum class CheckStatus : uint8_t { compiles, fails, not_checked };

/// The outcome of compiling one unit for one target.
struct UnitCheck {
  std::string file;  ///< Relative to the source root.
  std::string arch;
  CheckStatus status = CheckStatus::not_checked;
  std::string reason;  ///< Why it was not checked, or its first error.
  bool cached = false;
};

}  // namespace crosswarp
