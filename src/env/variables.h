#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace crosswarp {

/// Changes to this process's environment, for a command that it will start.
class Variables {
 public:
  void set(const std::string& name, std::string value);

  /// Puts `folder` first, or last, in a list such as PATH, which otherwise keeps what it has.
  void prepend(const std::string& name, const fs::path& folder);
  void append(const std::string& name, const fs::path& folder);

  /// Each changed variable, with its whole new value.
  const std::map<std::string, std::string>& changed() const { return changed_; }

  /// Makes the changes in this process. No other thread may be running.
  void apply() const;

 private:
  std::vector<std::string> list_without(const std::string& name, const fs::path& folder) const;

  std::map<std::string, std::string> changed_;
};

}  // namespace crosswarp
