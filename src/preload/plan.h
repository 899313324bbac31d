#pragma once

#include "preload/survey.h"

namespace crosswarp::preloading {

/// Chooses the stack, then a file for each library, such that the loader's model loads them all.
Result<PreloadReport> plan(const PreloadOptions& options, Survey& survey);

}  // namespace crosswarp::preloading
