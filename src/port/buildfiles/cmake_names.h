// CMake's variables, properties and generator expressions that are about CUDA.
#pragma once

#include <string>

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/cmake_syntax.h"

namespace crosswarp {

void port_cmake_names(BuildFile& file, const CMakeCommand& command);

/// The same for a reference within text that another rule rewrites.
std::string with_ported_names(std::string_view reference);

}  // namespace crosswarp
