#pragma once

#include <span>

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/given_flags.h"
#include "port/buildfiles/unit_needs.h"

namespace crosswarp {

/// Judged by its name.
bool is_makefile(std::string_view path);

/// The names, without their folders, of the files that `text` includes.
std::vector<std::string_view> names_included_by_makefile(std::string_view text);

void port_makefiles(std::span<BuildFile* const> files, const PortedUnits& units, GivenFlags& given);

}  // namespace crosswarp
