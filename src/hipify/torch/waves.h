// What an extension's source shows about the number of lanes that it expects.
#pragma once

#include <string_view>

#include "port/branches.h"

namespace crosswarp::hipify {

/// The macros of a build by torch.utils.cpp_extension that choose between back ends.
const Defines& pytorch_defines();

/// A quick test, which errs towards yes.
bool may_use_warps_or_ptx(std::string_view text);

/// The first word of `text` that shows it to count the lanes of AMD's waves; or empty.
std::string_view sign_of_waves(std::string_view text);

}  // namespace crosswarp::hipify
