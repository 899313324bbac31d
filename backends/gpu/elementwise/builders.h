// Each of these writes the kernels of one engine's claim, and returns their description.
#pragma once

#include <string>

#include "gpu/source/fusion.h"
#include "gpu/source/source.h"

namespace crosswarp::graph::gpu::elementwise {

struct Step {
  const Program& program;
  const Nodes& nodes;
  int64_t threads;  ///< In a block: a power of two, and at least a wave.
  int64_t splits;   ///< Of a reduction; 0 leaves it to the engine.
};

std::string add_pointwise(Source& source, const Step& step);
std::string add_copy(Source& source, const Step& step);
std::string add_reduction(Source& source, const Step& step);
std::string add_resample(Source& source, const Step& step);
std::string add_quantize(Source& source, const Step& step);

/// "float", unless the node computes in DOUBLE or has a tensor that floats cannot hold.
std::string real_type_of(const Node& node);

}  // namespace crosswarp::graph::gpu::elementwise
