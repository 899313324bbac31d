// The compilers that a CUDA build calls under `crosswarp env`. Each ports the sources that it is
// given, and the headers that they reach, and has a real compiler read the port in their place.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/finding.h"

namespace crosswarp {

/// Where our own output goes. The real compilers write to this process's streams.
struct Console {
  std::function<void(std::string_view)> result;
  std::function<void(std::string_view)> diagnostic;
  std::function<void(const Finding&)> finding;
};

/// Takes nvcc's arguments, and returns an exit status. It changes this process's environment.
Result<int> run_nvcc(const std::vector<std::string>& arguments, const Console& console);

/// Likewise for a C or C++ compiler, which is the first of `command`. A command that has nothing to
/// do with CUDA runs as it is.
Result<int> run_host_compiler(const std::vector<std::string>& command, const Console& console);

}  // namespace crosswarp
