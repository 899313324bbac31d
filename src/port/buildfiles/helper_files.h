#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "port/file_context.h"

namespace crosswarp {

/// The files of runtime/build/ that `ports` include, by names such as "hip.mk", with this port's
/// targets and versions filled in.
std::map<std::string_view, std::string> build_helpers_for(std::span<const FilePort> ports,
                                                          const PortSettings& settings);

}  // namespace crosswarp
