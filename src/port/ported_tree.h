#pragma once

#include <map>
#include <string>
#include <vector>

#include "port/file_context.h"

namespace crosswarp {

/// A tree and all its edits: what the writers and the diff are views of.
struct PortedTree {
  const Tree& tree;
  std::vector<FilePort> ports;
  /// The text of each file of runtime/build/ that the ported build files include, by its name.
  std::map<std::string_view, std::string> build_helpers;

  bool is_changed(FileId file) const { return !ports[file].edits.empty(); }

  /// The bytes of a changed file, in its own encoding.
  Result<std::string> ported_bytes(FileId file) const;

  /// The compat headers and the build files' helpers in use, as paths from the root.
  std::vector<std::string> compat_paths() const;

  /// The content of one of `compat_paths`.
  std::string shipped_bytes(std::string_view path) const;
};

/// The content of a compat header among `compat_paths`.
std::string_view compat_bytes(std::string_view path);

}  // namespace crosswarp
