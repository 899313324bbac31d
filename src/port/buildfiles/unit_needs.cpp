#include "port/buildfiles/unit_needs.h"

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/include_graph.h"

namespace crosswarp {

PortedUnits::PortedUnits(const Tree& tree, std::span<const FilePort> ports) {
  const Libraries modern =
      library_named("thrust") | library_named("cub") | library_named("libcudacxx");
  constexpr uint32_t for_headers = 1;
  constexpr uint32_t for_cxx14 = 2;
  std::vector<uint32_t> bits;
  bits.reserve(ports.size());
  for (const FilePort& port : ports) {
    bits.push_back((port.facts.includes_hip || !port.compat_headers.empty() ? for_headers : 0) |
                   ((port.facts.included_libraries & modern) != 0 ? for_cxx14 : 0));
  }
  bits = IncludeGraph(ports).gather(std::move(bits));
  for (FileId file = 0; file < ports.size(); ++file) {
    const std::string& path = tree.entries[file].path;
    const FileRole role = role_of(path);
    if (role == FileRole::other || role == FileRole::header) continue;
    by_path_[path] = {true, (bits[file] & for_headers) != 0, ports[file].is_device_unit,
                      (bits[file] & for_cxx14) != 0};
    paths_by_name_.emplace(last_part(path), path);
  }
}

UnitNeeds PortedUnits::named(std::string_view word, std::string_view folder) const {
  const std::string_view name = last_part(word);
  if (name.find_first_of("%*$)}") != std::string_view::npos)
    return below(folder, name.substr(std::min(name.rfind('.'), name.size())));
  UnitNeeds needs;
  size_t nearest = 0;
  for (auto [each, end] = paths_by_name_.equal_range(name); each != end; ++each) {
    const size_t shared = shared_folder_length(folder, each->second);
    if (shared > nearest) needs = {};
    nearest = std::max(nearest, shared);
    if (shared == nearest) needs.add(by_path_.at(each->second));
  }
  return needs;
}

UnitNeeds PortedUnits::below(std::string_view folder, std::string_view suffix) const {
  const std::string prefix = folder.empty() ? "" : std::string(folder) + '/';
  UnitNeeds needs;
  for (auto each = by_path_.lower_bound(prefix);
       each != by_path_.end() && each->first.starts_with(prefix); ++each) {
    if (each->first.ends_with(suffix)) needs.add(each->second);
  }
  return needs;
}

size_t shared_folder_length(std::string_view folder, std::string_view path) {
  while (!folder.empty() && !(path.starts_with(folder) && path.substr(folder.size(), 1) == "/"))
    folder = folder_of(folder);
  return folder.size();
}

}  // namespace crosswarp
