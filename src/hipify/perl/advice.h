#pragma once

#include <string>
#include <string_view>

namespace crosswarp::hipify {

/// Whole lines that say where `crosswarp port` does more for this file than renaming can.
std::string advise_port(std::string_view text, const std::string& path);

}  // namespace crosswarp::hipify
