#pragma once

#include <string_view>
#include <vector>

#include "port/file_context.h"

namespace crosswarp::hipify {

/// Something that `port` does, and that renaming cannot.
struct EditKind {
  std::string_view rule;
  bool is_for_warps_or_ptx;
  std::string_view advice;  ///< Follows "`crosswarp port` would".
};

/// Null if hipify would do as well. `edit` is one of `port`'s, to `text`.
const EditKind* kind_of(const Edit& edit, std::string_view text);

/// What `port` would do to this text if no other file were there.
FilePort port_alone(std::string_view text, const std::string& path);

/// Those that `port` has when it is given none.
std::vector<const Architecture*> default_targets();

/// The warp layer's findings. They are here so that the command, which lacks it, can explain them.
extern const FindingKind own_waves;
extern const FindingKind mixed_waves;
extern const FindingKind outside_header;

}  // namespace crosswarp::hipify
