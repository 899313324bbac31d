#pragma once

#include <map>
#include <string>

namespace crosswarp {

/// The content of the stand-in toolkit's include folder, by relative path: the compat headers, and
/// one for each CUDA header with a twin, which defines CUDA's names as what a port makes of them.
std::map<std::string, std::string> cuda_headers();

}  // namespace crosswarp
