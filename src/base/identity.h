// Hashes that tell a cache when a tool or the machine has changed.
#pragma once

#include "base/files.h"

namespace crosswarp {

/// Changes when the file at `path` is replaced or edited, without reading it.
uint64_t file_identity(const fs::path& path, uint64_t seed = 0);

/// Lowered code uses all that this processor has, and a home folder may be shared between machines.
uint64_t processor_identity();

}  // namespace crosswarp
