// The engines of the generated back ends, in the order in which they are offered nodes.
#pragma once

#include <memory>
#include <vector>

#include "gpu/gpu.h"

namespace crosswarp::graph::gpu {

using Engines = std::vector<std::unique_ptr<Engine>>;

void add_attention_engines(const Gpu& gpu, Engines& engines);
void add_fused_api_engines(const Gpu& gpu, Engines& engines);
void add_library_engines(const Gpu& gpu, Engines& engines);
void add_product_engines(const Gpu& gpu, Engines& engines);
void add_norm_engines(const Gpu& gpu, Engines& engines);
void add_elementwise_engines(const Gpu& gpu, Engines& engines);

}  // namespace crosswarp::graph::gpu
