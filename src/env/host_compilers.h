#pragma once

#include "env/cuda_side.h"

namespace crosswarp {

/// The hidden command that a wrapper calls, with its compiler as the first argument.
constexpr std::string_view host_compiler_command = "host-compiler";

/// Scripts that take the place of the C and C++ compilers, so that host code is ported too.
struct HostCompilers {
  fs::path by_name;  ///< For the front of PATH.
  fs::path by_path;  ///< Mirrors "/".
};

/// Wraps those on PATH, and those that $CC and $CXX name.
Result<HostCompilers> wrap_host_compilers(const CudaSide& side);

/// This process's PATH without any wrappers.
std::string path_without_wrappers();

}  // namespace crosswarp
