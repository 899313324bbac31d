#pragma once

#include "base/files.h"
#include "crosswarp/port.h"
#include "crosswarp/run.h"

namespace crosswarp {

enum class Language : uint8_t { hip, cpp, c };

struct Unit {
  fs::path original;  ///< Absolute.
  std::string path;   ///< What to compile, from the ported root.
  Language language = Language::hip;
  std::vector<std::string> include_folders;
};

/// A program that is ready for a HIP compiler.
struct Sources {
  /// Mirrors the file system from "/", with only the program's own files in it. Compilers work in
  /// it with relative paths, so its name reaches no cache key.
  TemporaryFolder ported_root;
  std::vector<Unit> units;
  bool uses_openmp = false;
  bool compiles_code = false;  ///< Through the port of NVRTC.
  bool uses_cudnn = false;
  bool loads_modules = false;
  bool tests_for_assertion = false;  ///< It compares an error with that of a failed assert.
  std::vector<Finding> findings;     ///< Their files are relative to "/".
};

Result<Sources> port_sources(const RunOptions& options);

/// The port of `files`, and of what they reach through `folders`, into a mirror of "/" in `root`.
PortOptions mirror_options(const RunOptions& options, const std::vector<fs::path>& files,
                           const std::vector<fs::path>& folders, const fs::path& root);

}  // namespace crosswarp
