#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "crosswarp/finding.h"
#include "port/names.h"

namespace crosswarp {

struct Suppression {
  std::string id;
  std::string path = "**";
};

/// The content of a crosswarp.toml.
struct Config {
  std::vector<std::string> exclude;  ///< Mirrored, but not ported.
  std::vector<std::string> omit;     ///< Left out of the output.
  Mappings names;
  Mappings headers;
  std::vector<Suppression> suppressions;

  bool excludes(std::string_view path) const;

  /// Whether this file, or a `crosswarp: ignore[ID]` comment on its line, silences the finding.
  bool suppresses(const Finding& finding) const;
};

/// `path` names the file in errors.
Result<Config> parse_config(std::string bytes, const std::string& path);

/// The crosswarp.toml in the closest folder above `file`, which is absolute; empty if there is
/// none.
fs::path nearest_config(fs::path file);

Result<Config> load_config(const std::string& path);

}  // namespace crosswarp
