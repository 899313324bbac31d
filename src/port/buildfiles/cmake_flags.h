// The words of CMake's commands: flags, libraries, languages, folders and nvcc itself.
#pragma once

#include "port/buildfiles/cmake_variables.h"
#include "port/buildfiles/word_port.h"

namespace crosswarp {

struct CMakeRules {
  const CMakeVariables& variables;
  WordRules words;
  /// Then options given to all languages reach the HIP compiler.
  bool has_cuda_language = false;
};

/// Adds to `packages` those whose targets the ported command names.
void port_cmake_words(BuildFile& file, const CMakeCommand& command, const CMakeRules& rules,
                      std::set<std::string_view>& packages);

}  // namespace crosswarp
