// Build systems whose files are not ported: those of data/build_systems.tsv.
#pragma once

#include "port/buildfiles/build_file.h"

namespace crosswarp {

/// Judged by its name.
bool is_of_other_system(std::string_view path);

/// Adds a finding if the file builds CUDA code.
void report_other_system(BuildFile& file);

}  // namespace crosswarp
