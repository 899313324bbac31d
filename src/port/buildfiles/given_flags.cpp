#include "port/buildfiles/given_flags.h"

#include "port/tree.h"

namespace crosswarp {

void GivenFlags::define(std::string path, std::string_view definition) {
  if (definition.empty() || definition.find_first_of("$\"'`\\@,") != std::string_view::npos) return;
  places_[std::move(path)].defines.emplace_back(definition);
}

void GivenFlags::start_build(std::string_view folder) {
  places_[std::string(folder)].starts_build = true;
}

std::vector<std::string> GivenFlags::defines_for(std::string_view path) const {
  std::vector<std::string> defines;
  for (bool is_last = false; !is_last; path = folder_of(path)) {
    const auto place = places_.find(path);
    is_last = path.empty();
    if (place == places_.end()) continue;
    defines.insert(defines.begin(), place->second.defines.begin(), place->second.defines.end());
    is_last |= place->second.starts_build;
  }
  return defines;
}

}  // namespace crosswarp
