// Commands that compile nothing, or whose compiler is not known. `rule` is null outside a recipe.
#pragma once

#include "port/buildfiles/make_scope.h"

namespace crosswarp {

/// A question about NVIDIA's GPU or toolkit gets the answer that the ported sources assume. False
/// if `command` is not one.
bool port_make_probe(BuildFile& file, const ShellCommand& command, const MakeLine* rule);

/// Reports a .cu file that is given to a variable which the Makefiles never set.
void report_unknown_compiler(BuildFile& file, const MakeScope& scope, const ShellCommand& command,
                             const MakeLine* rule);

}  // namespace crosswarp
