// The facts of a GPU that is named, and not asked.
#pragma once

#include <optional>

#include "gpu/gpu.h"

namespace crosswarp::graph::gpu::runtime {

/// From the GPU database, for a name such as "sm_90" or "MI300X".
Outcome<Target> named_target(std::string_view name);

/// The GPU that the device properties describe, or else $CROSSWARP_GRAPH_ARCH, if either does.
Outcome<std::optional<Target>> requested_target(std::string_view device_properties);

/// The most that a kernel may declare. The rest of `Target::shared_bytes` must be dynamic.
int64_t static_shared_bytes(const Target& target);

/// 90 for sm_90.
int sm_version(const Target& target);

}  // namespace crosswarp::graph::gpu::runtime
