#pragma once

#include <cstdint>
#include <map>

#include "crosswarp/graph/enums.h"

namespace crosswarp::graph {

/// A setting of an engine. It takes min_value, min_value + stride and so on, up to max_value.
struct Knob {
  KnobType type;
  int64_t min_value;
  int64_t max_value;
  int64_t stride;
};

using KnobChoices = std::map<KnobType, int64_t>;

}  // namespace crosswarp::graph
