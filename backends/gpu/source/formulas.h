// What an elementwise node computes for one element, as an expression of device code.
#pragma once

#include <string>
#include <vector>

#include "gpu/source/fusion.h"

namespace crosswarp::graph::gpu {

/// The axis that a GEN_INDEX node counts, among `rank` that end with its own.
size_t index_axis(const Node& node, size_t rank);

/// The expression is for neighbour `k` of the indices `at`, of which there are `rank`. It is not
/// yet rounded. `operands` has an expression for each input, in the order of the ports; for RNG,
/// its key. `nodes` are those of the chain, which show where integers are small.
std::string formula_of(const Node& node, const std::vector<std::string>& operands, size_t rank,
                       const Nodes& nodes);

}  // namespace crosswarp::graph::gpu
