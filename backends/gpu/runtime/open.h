// Finds the GPU behind each back end's name.
#pragma once

#include <functional>
#include <optional>

#include "gpu/gpu.h"

namespace crosswarp::graph::gpu::runtime {

/// Equal requests give the same Gpu, while the same device is current. It is never destroyed.
Outcome<const Gpu*> open_gpu(const BackendRequest& request);

/// Each takes the GPU that was asked for, if one was.
Outcome<const Gpu*> open_cuda(const std::optional<Target>& wanted);
Outcome<const Gpu*> open_hip(const std::optional<Target>& wanted);
Outcome<const Gpu*> open_emulator(const std::optional<Target>& wanted);

/// Calls `make` once for each key, and remembers a failure too.
Outcome<const Gpu*> remembered(const std::string& key,
                               const std::function<Outcome<std::unique_ptr<Gpu>>()>& make);

}  // namespace crosswarp::graph::gpu::runtime
