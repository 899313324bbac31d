#pragma once

#include <map>
#include <set>
#include <string_view>

#include "base/files.h"
#include "crosswarp/finding.h"

namespace crosswarp {

/// Which parts of which files a build really compiles. A port covers every #if branch, and its
/// findings in the others are of no concern to this build.
class CompiledLines {
 public:
  /// Takes the output of `-E -dD -dI`.
  void add(std::string_view preprocessed);

  /// Whether the finding's branch is compiled. In doubt, it is.
  bool holds(const Finding& finding) const;

 private:
  std::map<fs::path, std::set<uint32_t>> lines_;  ///< Those that gave any output, by real path.
};

}  // namespace crosswarp
