// What the programs in a stand-in ROCm know of it. They read it from the folder, and so work
// outside `crosswarp env` too, as a configured CMake build needs.
#pragma once

#include "env/rocm/clang_line.h"
#include "env/rocm_side.h"

namespace crosswarp::stand_in_rocm {

struct Side {
  fs::path root;
  BuildTargets targets;  ///< The library headers are not stored: include/ has links to them.
  Words compiler;        ///< The real one, with what it needs to find its HIP.
  std::string run_path;  ///< Where programs look for ROCm's libraries; empty for the emulator.
  std::string stamp;     ///< Changes with anything from which the folder is made.
};

Result<Side> load_side(const fs::path& root);
Result<> store_side(const Side& side);

/// Writes a file of the folder, unless it holds `bytes` already: builds go by its timestamp.
Result<> keep_file(const fs::path& path, std::string_view bytes, mode_t mode = 0644);

}  // namespace crosswarp::stand_in_rocm
