// What CUDA's names become in output that may need nothing but ROCm.
#pragma once

#include <string>
#include <string_view>

#include "port/names.h"

namespace crosswarp::hipify {

/// The tables of data/, with no mappings of the user's.
const NameTable& built_in_names();

/// ROCm's own name, never a stand-in. Empty if there is none, or if a rename alone would be wrong.
std::string_view plain_twin(const Name& name);

/// The same for the path of a header.
std::string plain_header(std::string_view cuda);

/// Whether `port` gives this function CUDA's 32 lanes.
bool is_warp_intrinsic(const Name& name);

}  // namespace crosswarp::hipify
