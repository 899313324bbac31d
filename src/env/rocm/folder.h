#pragma once

#include "env/rocm/side.h"
#include "toolchain/rocm.h"

namespace crosswarp::stand_in_rocm {

/// Links to the files of lib/, for LIBRARY_PATH. CMake gives no -L for a folder that it has seen
/// there, and the build would then fail outside `crosswarp env`.
constexpr const char* searched_libraries = "lib/by-name";

/// The folders whose headers include/ offers, in order of preference.
Result<std::vector<fs::path>> header_folders(const BuildTargets& targets, const Rocm& hip);

/// Where `hip` has libamdhip64.so; empty if it has none.
fs::path installed_library_folder(const Rocm& hip);

/// Writes every file of a stand-in ROCm, each in one step, and its record last.
Result<> fill_folder(const Side& side, const Rocm& hip);

}  // namespace crosswarp::stand_in_rocm
