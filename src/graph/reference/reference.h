// The reference interpreter: plain loops in double precision, for any layout and type.
#pragma once

#include <span>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::reference {

/// Runs a node of a Program. `data` has the address of each of its inputs and outputs, by slot. It
/// allocates the tensors inside regions itself.
Outcome<> run(const Node& node, std::span<void* const> data);

}  // namespace crosswarp::graph::reference
