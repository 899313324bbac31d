#pragma once

#include <string_view>

namespace crosswarp {

/// The release, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace crosswarp
