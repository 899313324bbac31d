#pragma once

#include "port/buildfiles/make_commands.h"

namespace crosswarp {

constexpr std::string_view make_helper = "hip.mk";

/// Edits the files of `scope`.
void port_make_lines(const MakeScope& scope, const MakeCommands& commands,
                     const PortedUnits& units);

}  // namespace crosswarp
