#pragma once

#include <string>
#include <vector>

namespace crosswarp::hipify {

/// The patterns are fnmatch's, on the whole path, and `*` crosses folders.
struct FileFilter {
  std::vector<std::string> includes;
  std::vector<std::string> ignores;
  std::vector<std::string> extensions;

  /// Judged by the patterns alone.
  bool admits(const std::string& path) const;
  bool has_extension(const std::string& path) const;
};

enum class ProjectKind : uint8_t { extension, pytorch, pytorch_out_of_place };

/// A project's files, from the top down, in the order that the folders list them.
std::vector<std::string> matched_files(const std::string& root, const FileFilter& filter,
                                       ProjectKind kind);

/// The files at any depth that the filter takes.
std::vector<std::string> files_below(const std::string& folder, const FileFilter& filter);

}  // namespace crosswarp::hipify
