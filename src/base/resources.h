#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace crosswarp {

/// A file of data/, runtime/compat/ or runtime/toolkit/, compiled in so that it is never missing.
struct Resource {
  std::string_view path;  ///< From the root of the repository.
  std::string_view bytes;
};

std::span<const Resource> resources();

/// The bytes of an embedded file; empty if there is none.
std::string_view resource(std::string_view path);

/// The cells of one line of a tab-separated table. Those past its end are empty.
using Row = std::span<const std::string_view, 8>;

/// Visits each line of `table` that is neither blank nor a # comment.
void for_each_row(std::string_view table, const std::function<void(Row)>& visit);

}  // namespace crosswarp
