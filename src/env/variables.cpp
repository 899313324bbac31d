#include "env/variables.h"

#include <cstdlib>

#include "base/process.h"
#include "base/text.h"

namespace crosswarp {

void Variables::set(const std::string& name, std::string value) {
  changed_[name] = std::move(value);
}

std::vector<std::string> Variables::list_without(const std::string& name,
                                                 const fs::path& folder) const {
  const auto known = changed_.find(name);
  const std::string list =
      known != changed_.end() ? known->second : environment_variable(name.c_str());
  std::vector<std::string> kept;
  if (list.empty()) return kept;
  for (const std::string_view each : split(list, ':')) {
    if (each != folder.native()) kept.emplace_back(each);
  }
  return kept;
}

void Variables::prepend(const std::string& name, const fs::path& folder) {
  std::vector<std::string> list = list_without(name, folder);
  list.insert(list.begin(), folder);
  set(name, join(list, ":"));
}

void Variables::append(const std::string& name, const fs::path& folder) {
  std::vector<std::string> list = list_without(name, folder);
  list.push_back(folder);
  set(name, join(list, ":"));
}

void Variables::apply() const {
  for (const auto& [name, value] : changed_) setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace crosswarp
