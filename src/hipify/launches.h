#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/result.h"

namespace crosswarp::hipify {

enum class LaunchStyle : uint8_t {
  pytorch,  ///< hipLaunchKernelGGL((k<T>), dim3(g), dim3(b), 0, 0, x)
  perl,     ///< hipLaunchKernelGGL(HIP_KERNEL_NAME(k<T>), g, b, 0, 0, x)
};

struct RewrittenLaunches {
  std::string text;
  std::vector<std::string> heads;  ///< Each new call, up to the kernel's first argument.
  /// The lines of the launches that stay. HIP compilers take chevrons too.
  std::vector<uint32_t> lines_left;
  std::string fault;  ///< About the first launch that no compiler would take.
};

/// Turns the launches in code and macros into calls. Lines keep their numbers.
RewrittenLaunches rewrite_launches(std::string_view text, LaunchStyle style);

/// `<<<g, b, 0>>>` as `<<<dim3(g), dim3(b), 0>>>`.
Result<std::string> with_dim3(std::string_view configuration);

}  // namespace crosswarp::hipify
