// The lib/ folder of a stand-in ROCm.
#pragma once

#include "env/rocm/side.h"

namespace crosswarp::stand_in_rocm {

/// A row of data/rocm_libraries.tsv.
struct RocmLibrary {
  std::string_view name;
  std::string_view version;
  std::string_view soname_number;
  std::string_view headers;
  std::string_view prefix;
  std::string_view emulator_part;
  std::string_view cmake_targets;
};

std::vector<RocmLibrary> rocm_libraries();

/// Gives each library that lib/ has no link for a libNAME.so. For a GPU that is a stub with the
/// real soname and symbol versions. For the emulator it is a linker script that leads to its
/// libraries. include/ must be complete.
Result<> write_libraries(const Side& side);

}  // namespace crosswarp::stand_in_rocm
