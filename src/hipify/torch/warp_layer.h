#pragma once

#include <map>
#include <string>
#include <vector>

#include "crosswarp/finding.h"
#include "hipify/torch/file_list.h"
#include "hipify/torch/sources.h"

namespace crosswarp::hipify {

enum class WarpLayer : uint8_t {
  off,
  as_needed,  ///< If the sources use warps or PTX, and do not allow for AMD's waves themselves.
  on,
};

struct PortedSources {
  std::vector<std::string> files;              ///< All that were ported, changed or not.
  std::map<std::string, std::string> texts;    ///< Of the files that changed, by path.
  std::map<std::string, std::string> headers;  ///< The compat headers that they need, likewise.
  std::vector<Finding> findings;
};

/// Ports `files` and the headers that they reach and `filter` admits. The compat headers go
/// to `root`/crosswarp/.
Result<PortedSources> port_sources(const std::vector<std::string>& files, Sources& sources,
                                   const FileFilter& filter, const std::string& root,
                                   WarpLayer layer);

}  // namespace crosswarp::hipify
