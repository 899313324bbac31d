#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::packages {

/// A `Requires-Dist` value, as in `torch[extra] (>=2.1,<3); sys_platform == "linux"`.
struct Requirement {
  std::string name;
  std::vector<std::string> extras;
  std::string bounds;  ///< Without blanks or brackets: ">=2.1,<3".
  std::string marker;
};

std::optional<Requirement> parse_requirement(std::string_view text);

/// Whether `version` is within `bounds`, by PEP 440. Nothing if either cannot be read.
std::optional<bool> satisfies(std::string_view version, std::string_view bounds);

/// Whether a marker holds on this machine. One that cannot be judged does not.
bool marker_holds(std::string_view marker, std::string_view python_version, std::string_view extra);

}  // namespace crosswarp::packages
