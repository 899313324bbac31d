#pragma once

#include <span>

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/given_flags.h"
#include "port/buildfiles/unit_needs.h"

namespace crosswarp {

/// Judged by its name. A project's copy of one of CMake's own CUDA modules is not used by a port.
bool is_cmake_file(std::string_view path);

void port_cmake_files(std::span<BuildFile* const> files, const PortedUnits& units,
                      GivenFlags& given);

}  // namespace crosswarp
