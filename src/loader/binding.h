#pragma once

#include "loader/load.h"
#include "loader/process.h"

namespace crosswarp::loader {

/// Fills in the versions and symbols that the new files of `load` miss, given its scope.
void check_bindings(Load& load, const Process& process, Binding binding);

}  // namespace crosswarp::loader
