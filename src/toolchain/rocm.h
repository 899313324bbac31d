#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace crosswarp {

/// A folder with HIP's headers under include/.
struct Rocm {
  fs::path root;
  uint64_t major_version = 0;
  uint64_t minor_version = 0;
  uint64_t patch_version = 0;

  std::string version() const;

  /// HIP 6.2 brought the `*_sync` warp intrinsics, on which ported code relies.
  bool is_too_old() const;

  /// Empty if it has none.
  fs::path compiler() const;
};

/// The file that marks a folder as the stand-in ROCm of `crosswarp env`.
constexpr std::string_view stand_in_record_name = ".crosswarp-rocm";

/// Nothing for a stand-in, which is made from a real one.
std::optional<Rocm> rocm_at(const fs::path& root);

/// The installation that `program` is part of.
std::optional<Rocm> rocm_around(const fs::path& program);

/// In order of preference: $ROCM_PATH, $HIP_PATH, /opt/rocm, /opt/rocm-* from the newest, and
/// those of hipcc and amdclang++ on PATH.
std::vector<Rocm> installed_rocms();

}  // namespace crosswarp
