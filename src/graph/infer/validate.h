#pragma once

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph {

/// Sorts the nodes so that each follows those that it reads from; checks them; and fills in every
/// default, dim, stride and type that is unset. A second call changes nothing. Once it has passed,
/// no shape can make a kernel leave a tensor's `span_bytes`: only ragged offsets and indices can.
Outcome<> validate(Ir& ir);

}  // namespace crosswarp::graph
