#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp {

/// The macros that the build files define in every build, for `--check`.
class GivenFlags {
 public:
  /// For the units at or below `path`. A definition that holds a variable or a quote is left out.
  void define(std::string path, std::string_view definition);

  /// Says that `folder` has a Makefile of its own, so that those above it do not count.
  void start_build(std::string_view folder);

  /// As NAME or NAME=VALUE, from the outermost folder in.
  std::vector<std::string> defines_for(std::string_view path) const;

 private:
  struct Place {
    std::vector<std::string> defines;
    bool starts_build = false;
  };
  std::map<std::string, Place, std::less<>> places_;
};

}  // namespace crosswarp
