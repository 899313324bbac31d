#pragma once

#include <string_view>

#include "crosswarp/result.h"

namespace crosswarp {

/// Whether this build has doctor, inspect and preload, which need libelf and three decompressors.
bool reads_binaries();

/// What to say when `part` is called in a build that does not.
Error missing_binary_part(std::string_view part);

}  // namespace crosswarp
