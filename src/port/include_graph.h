#pragma once

#include <span>
#include <vector>

#include "port/file_context.h"

namespace crosswarp {

/// Which file of the tree includes which.
class IncludeGraph {
 public:
  explicit IncludeGraph(std::span<const FilePort> ports);

  bool is_included(FileId file) const { return !includers_[file].empty(); }

  /// `file` and all that it includes, directly or not, in the order found.
  std::vector<FileId> closure(FileId file) const;

  /// The files that share a translation unit with one of `files`, those included.
  std::vector<FileId> related(std::span<const FileId> files) const;
  std::vector<FileId> related(FileId file) const { return related({&file, 1}); }

  /// For each file, the union of `bits` over its related files.
  std::vector<uint32_t> spread(std::vector<uint32_t> bits) const;

  /// For each file, the union of `bits` over its closure.
  std::vector<uint32_t> gather(std::vector<uint32_t> bits) const;

  /// For each file, the union of `bits` over what it includes outside any #if.
  std::vector<uint32_t> gather_unconditional(std::vector<uint32_t> bits) const;

 private:
  using Edges = std::vector<std::vector<FileId>>;
  Edges included_;
  Edges includers_;
  Edges unconditional_includers_;
};

}  // namespace crosswarp
