// The main kernels of an attention node, queued on its source.
#pragma once

#include "gpu/attention/tiling.h"

namespace crosswarp::graph::gpu::attention {

/// Gives its words for `explain()`.
std::string launch_tiled(Problem& problem, const Tiling& tiling);

void launch_plain(Problem& problem);

}  // namespace crosswarp::graph::gpu::attention
