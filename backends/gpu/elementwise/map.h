// The launch that runs a body once at each index, for pointwise chains and copies alike.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/elementwise/nest.h"

namespace crosswarp::graph::gpu::elementwise {

/// Gives a type with `run<N, Axis>(a, at)`, from an accessor for each operand that has a tensor.
using BodyMaker = std::function<std::string(const std::vector<std::string>& accessors)>;

/// Threads follow the first operand's memory. It returns a description.
std::string add_map(Source& source, const Dims& dims, const Operands& operands, int64_t threads,
                    const BodyMaker& make_body);

}  // namespace crosswarp::graph::gpu::elementwise
