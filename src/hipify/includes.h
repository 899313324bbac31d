#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::hipify {

/// In the order in which PyTorch's hipify follows them.
enum class IncludeStyle : uint8_t { quotes, angles, generic_file };

struct IncludeLine {
  size_t offset;          ///< Of the name.
  std::string_view name;  ///< Without its quotes or brackets.
  IncludeStyle style;
};

/// Each `#include` and `#define THC_GENERIC_FILE`, in comments too.
std::vector<IncludeLine> find_includes(std::string_view text);

/// `text` after a first line that includes HIP's runtime header, unless it includes that already.
std::string with_runtime_header(std::string text);

}  // namespace crosswarp::hipify
