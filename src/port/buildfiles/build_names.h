#pragma once

#include <optional>
#include <string_view>

namespace crosswarp {

/// The value of the row of data/build_names.tsv that has this kind and name.
std::optional<std::string_view> build_name(std::string_view kind, std::string_view name);

inline bool is_build_name(std::string_view kind, std::string_view name) {
  return build_name(kind, name).has_value();
}

/// A * at either end of `pattern` stands for any text.
bool matches_name(std::string_view pattern, std::string_view name);

/// What follows the last slash.
inline std::string_view last_part(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// Without one pair of quotes around it: "x", 'x' or \"x\".
std::string_view unquoted(std::string_view word);

/// Whether `word` is nvcc, or a path to it.
bool names_nvcc(std::string_view word);

}  // namespace crosswarp
