#include "base/missing_part.h"

#include <fmt/core.h>

namespace crosswarp {

bool reads_binaries() { return std::string_view(CROSSWARP_MISSING_PACKAGES).empty(); }

Error missing_binary_part(std::string_view part) {
  return {fmt::format("this crosswarp was built without `{}`", part),
          fmt::format("install {} (as Debian names them), then build or `pip install "
                      "--force-reinstall --no-cache-dir` crosswarp again",
                      CROSSWARP_MISSING_PACKAGES)};
}

}  // namespace crosswarp
