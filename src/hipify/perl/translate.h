#pragma once

#include <map>
#include <string>
#include <string_view>

#include "hipify/perl/options.h"

namespace crosswarp::hipify {

struct PerlStatistics {
  struct Rename {
    std::string hip;
    size_t count = 0;
  };

  size_t converted = 0;  ///< Names, launches, and once each, the device functions that HIP has.
  size_t lines = 0;
  size_t warnings = 0;
  std::map<std::string, Rename, std::less<>> renames;

  void add(const PerlStatistics& other);
  std::string report(std::string_view file) const;
};

struct PerlTranslation {
  std::string text;
  std::string warnings;  ///< Whole lines.
  PerlStatistics statistics;
};

/// `path` names the file in warnings, and tells where the project's own headers would be.
PerlTranslation translate_like_perl(std::string_view text, const std::string& path,
                                    const PerlOptions& options);

}  // namespace crosswarp::hipify
