#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "port/names.h"
#include "port/tree.h"

namespace crosswarp {

/// What one #include names.
struct IncludeTarget {
  FileId file = no_file;  ///< If it is a file of the tree.
  /// The folder that must be on the include path to find that file, unless `is_beside`.
  std::string folder;
  bool is_beside = false;  ///< Found relative to the including file, perhaps outside the tree.
  bool is_cuda = false;
  HeaderMapping mapping;  ///< If `is_cuda`.
};

/// Finds a tree's headers without knowing its build's include path.
class IncludeSearch {
 public:
  IncludeSearch(const Tree& tree, const NameTable& names, const std::vector<fs::path>& folders);

  /// `spelled` has its quotes or angle brackets.
  IncludeTarget resolve(FileId includer, std::string_view spelled) const;

 private:
  IncludeTarget locate(FileId includer, const std::string& name, bool is_quoted) const;
  FileId file_at(std::string_view folder, std::string_view name) const;
  void search_everywhere(FileId includer, std::string_view name, bool is_quoted,
                         IncludeTarget& target) const;

  const Tree& tree_;
  const NameTable& names_;
  std::vector<std::string> folders_;
  std::unordered_map<std::string_view, std::vector<FileId>> by_file_name_;
};

/// Whether this is a header of the C or C++ library, or of POSIX.
bool is_system_header(std::string_view name);

}  // namespace crosswarp
