#pragma once

#include "hipify/perl/translate.h"

namespace crosswarp::hipify {

/// Replaces each of CUDA's names and headers, in comments and strings too, and warns about those
/// that are old or have no twin.
PerlTranslation rename_words(std::string_view text, const std::string& path,
                             const PerlOptions& options);

bool has_device_code(std::string_view text);

/// Without its line break.
std::string_view line_around(std::string_view text, size_t offset);

}  // namespace crosswarp::hipify
