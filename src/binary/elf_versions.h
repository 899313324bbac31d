#pragma once

#include <string_view>

#include "binary/elf_file.h"

namespace crosswarp::binary {

/// Each reads a chain that starts at the front of `table` into `file` and `tables.versions`.
/// False if the chain is damaged.
bool read_needed_versions(std::string_view table, ElfFile& file, DynamicTables& tables);
bool read_defined_versions(std::string_view table, ElfFile& file, DynamicTables& tables);

}  // namespace crosswarp::binary
