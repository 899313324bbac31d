#pragma once

#include <string>
#include <string_view>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph {

/// `context`, `nodes`, `tensors` and `json_version`. The graph need not be valid. Equal graphs give
/// equal text.
std::string to_json(const Ir& ir);

/// The result still has to be validated.
Outcome<Ir> from_json(std::string_view text);

}  // namespace crosswarp::graph
