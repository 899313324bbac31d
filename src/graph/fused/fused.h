// The operations from Op::SWIGLU on, which serve the fused APIs.
#pragma once

#include <span>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::fused {

/// Checks a node whose ports, attributes and types are in order, and gives its outputs the dims and
/// strides that they lack.
Outcome<> infer(Node& node);

/// As `reference::run`.
Outcome<> run(const Node& node, std::span<void* const> data);

}  // namespace crosswarp::graph::fused
