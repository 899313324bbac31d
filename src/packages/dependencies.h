#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "packages/environment.h"
#include "packages/requirement.h"

namespace crosswarp::packages {

/// What an environment's packages require on this machine. The environment must outlive it.
class Dependencies {
 public:
  explicit Dependencies(const Environment& environment) : environment_(environment) {}

  /// The bounds, perhaps empty, that `user` states for the project `name`; nothing if it does not
  /// require it. That may be through an extra that is installed, or through a package with no
  /// libraries, as torch does with cuda-toolkit[cublas].
  std::optional<std::string> bounds(const Package& user, std::string_view name) const;

 private:
  std::vector<Requirement> requirements(const Package& package, std::string_view extra) const;
  bool is_installed(const Package& package, const std::string& extra) const;

  const Environment& environment_;
  mutable std::map<const Package*, std::vector<Requirement>> in_force_;
};

}  // namespace crosswarp::packages
