#pragma once

#include "preload/survey.h"

namespace crosswarp::preloading {

/// Fills in the report's `stack` and `why`, and warns of what that stack leaves unserved.
void choose_stack(const PreloadOptions& options, const Survey& survey, PreloadReport& report);

}  // namespace crosswarp::preloading
