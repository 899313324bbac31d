// Finds the GPU behind each back end's name.
#pragma once

#include "gpu/gpu.h"

namespace crosswarp::graph::gpu::runtime {

/// Equal requests give the same Gpu, while the same device is current. It is never destroyed.
Outcome<const Gpu*> open_gpu(const BackendRequest& request);

}  // namespace crosswarp::graph::gpu::runtime
