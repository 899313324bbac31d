// What single CMake commands mean for the port.
#pragma once

#include "port/buildfiles/cmake_variables.h"
#include "port/buildfiles/given_flags.h"

namespace crosswarp {

/// Whether `command` enables `language`.
bool names_language(const CMakeCommand& command, std::string_view language,
                    const CMakeVariables& variables);

/// Whether `command` starts a project without C++.
bool lacks_cxx(const CMakeCommand& command, const CMakeVariables& variables);

/// Reports a command that cannot be ported.
void report_cmake_steps(BuildFile& file, const CMakeCommand& command);

/// Whether all that a command added has been taken out of it, as in `list(APPEND FLAGS)`.
bool has_no_effect(std::string_view text);

void note_cmake_defines(const CMakeFile& cmake, const CMakeCommand& command, GivenFlags& given);

}  // namespace crosswarp
