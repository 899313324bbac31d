// How much the C++ tests try: all of it under `scripts/test --thorough`, and otherwise a part.
#pragma once

#include "base/process.h"

namespace crosswarp {

inline bool is_thorough() { return environment_variable("CROSSWARP_THOROUGH") == "1"; }

/// Of a seeded test's `all` rounds, the number to run.
inline unsigned rounds(unsigned all) { return is_thorough() ? all : all / 3; }

}  // namespace crosswarp
