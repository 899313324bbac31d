// Finds the back end that graphs are planned for.
#pragma once

#include <string>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::plan {

struct ChosenBackend {
  std::string name;
  const Backend* plugin = nullptr;  ///< Null for the reference interpreter.
  bool is_forced = false;
  std::string fallback_reason;  ///< Why a better back end is not in use.
};

/// The one that CROSSWARP_BACKEND names, or else the best for the GPU that `device_properties`
/// describes, or else the best for this machine.
Outcome<ChosenBackend> choose_backend(const std::string& device_properties = "");

}  // namespace crosswarp::graph::plan
