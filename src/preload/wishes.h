// Which libraries to open, and where they may come from.
#pragma once

#include "preload/survey.h"

namespace crosswarp::preloading {

/// A library to open, under the first of its sonames that can be had.
struct Wish {
  std::vector<std::string> sonames;
  std::string needed_by;
};

/// All of them for CUDA. ROCm's libraries are released together and do not mix, so it has one: that
/// of a loaded runtime, or else the first with the most of what is needed.
std::vector<const Source*> sources_for(const Survey& survey, GpuStack stack);

/// In the order of opening.
Result<std::vector<Wish>> wishes_for(const PreloadOptions& options, Survey& survey, GpuStack stack,
                                     const std::vector<const Source*>& sources);

}  // namespace crosswarp::preloading
