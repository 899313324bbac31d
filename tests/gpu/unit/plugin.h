// Calls the GPU plug-in as the planner would.
#pragma once

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::test {

Outcome<const Backend*> open_backend(const std::string& name,
                                     const std::string& device_properties = "");

}  // namespace crosswarp::graph::test
