#pragma once

#include <map>
#include <span>
#include <string_view>

#include "port/file_context.h"

namespace crosswarp {

/// What the ported sources that a build names ask of it.
struct UnitNeeds {
  bool is_found = false;
  bool headers = false;       ///< They include HIP's headers, or the compat headers.
  bool hip_compiler = false;  ///< They have device code, or use rocThrust.
  bool cxx14 = false;         ///< They use rocThrust, hipCUB or the compat libcu++.

  void add(const UnitNeeds& other) {
    is_found |= other.is_found;
    headers |= other.headers;
    hip_compiler |= other.hip_compiler;
    cxx14 |= other.cxx14;
  }
};

/// The tree's translation units.
class PortedUnits {
 public:
  PortedUnits(const Tree& tree, std::span<const FilePort> ports);

  /// Of the file that `word` names for a build in `folder`. A pattern, such as %.cpp or
  /// $(NAME).cpp, stands for all such files below `folder`.
  UnitNeeds named(std::string_view word, std::string_view folder) const;

  /// Of the units below `folder` whose names end in `suffix`.
  UnitNeeds below(std::string_view folder, std::string_view suffix = {}) const;

 private:
  std::map<std::string_view, UnitNeeds> by_path_;
  std::multimap<std::string_view, std::string_view> paths_by_name_;
};

/// The length of the longest folder that holds both `folder` and the file `path`.
size_t shared_folder_length(std::string_view folder, std::string_view path);

}  // namespace crosswarp
