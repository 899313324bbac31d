// crosswarp's shared libraries, which lie in a build or an installation around this executable.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace crosswarp {

/// The folders that may hold them, the likeliest first.
std::vector<fs::path> own_library_folders();

/// libcrosswarp_graph.so, which serves the cuDNN frontend's API.
Result<fs::path> find_graph_library();

/// What a link needs, beyond its own `words`, if they name one of cuDNN's libraries.
std::vector<std::string> graph_link_flags(const std::vector<std::string>& words);

}  // namespace crosswarp
