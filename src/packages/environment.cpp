#include "packages/environment.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "packages/folders.h"
#include "packages/libraries.h"

namespace crosswarp::packages {
namespace {

constexpr int walk_depth_limit = 32;
constexpr size_t path_file_limit_bytes = size_t{1} << 20;

/// A source tree has build folders with stale modules in them, so only its packages are entered.
enum class Walk : uint8_t { everything, packages_only };

void walk_for_libraries(const fs::path& folder, const std::string& import_prefix, Walk walk,
                        std::vector<LibraryFile>& found, int depth = 0) {
  if (depth > walk_depth_limit) return;
  for (const FolderEntry& entry : list_folder(folder)) {
    const std::string& name = entry.name;
    if (entry.type != FolderEntry::Type::folder && is_library_name(name)) {
      if (entry.type == FolderEntry::Type::file || is_file(folder / name)) {
        found.push_back({folder / name, import_prefix + name});
      }
      continue;
    }
    // Nix and Spack link whole packages into place. A link further down may lead anywhere.
    const bool is_linked_package = entry.type == FolderEntry::Type::link && depth < 2 &&
                                   is_folder(folder / name) &&
                                   !is_within(real_path(folder), real_path(folder / name));
    if (entry.type != FolderEntry::Type::folder && !is_linked_package) continue;
    if (name == "__pycache__" || name.ends_with("-info") || name.starts_with('~')) continue;
    if (walk == Walk::packages_only && depth == 0 && !is_file(folder / name / "__init__.py"))
      continue;
    walk_for_libraries(folder / name, import_prefix + name + "/", walk, found, depth + 1);
  }
}

/// setuptools writes `MAPPING = {'name': '/the/source/name'}` into a finder.
void add_mapped_packages(std::string_view finder, std::vector<LibraryFile>& found) {
  for (const std::string_view line : split(finder, '\n')) {
    if (!line.starts_with("MAPPING")) continue;
    const std::vector<std::string_view> quoted = split(line, '\'');
    for (size_t i = 1; i + 2 < quoted.size(); i += 4) {
      walk_for_libraries(quoted[i + 2], std::string(quoted[i]) + "/", Walk::everything, found, 1);
    }
  }
}

void add_editable_installs(const fs::path& site, std::vector<LibraryFile>& found) {
  for (const FolderEntry& entry : list_folder(site)) {
    const bool is_finder = entry.name.starts_with("__editable__") && entry.name.ends_with(".py");
    if (!is_finder && !entry.name.ends_with(".pth")) continue;
    const Result<std::string> text = read_file(site / entry.name, path_file_limit_bytes);
    if (!text) continue;
    if (is_finder) {
      add_mapped_packages(*text, found);
      continue;
    }
    for (const std::string_view line : split(*text, '\n')) {
      if (trim(line).empty() || line.starts_with('#') || line.starts_with("import")) continue;
      const fs::path folder = real_path(site / trim(line));
      if (!is_within(folder, site)) walk_for_libraries(folder, "", Walk::packages_only, found);
    }
  }
}

/// A regular package hides those of its name in later folders; a namespace package does not.
bool is_hidden(const LibraryFile& file, std::span<const fs::path> earlier_sites) {
  const std::string top = file.import_path.substr(0, file.import_path.find('/'));
  return top != "nvidia" && std::ranges::any_of(earlier_sites, [&](const fs::path& site) {
           return is_file(site / top / "__init__.py");
         });
}

}  // namespace

std::vector<LibraryFile> find_libraries(const Layout& layout) {
  std::vector<LibraryFile> found;
  for (size_t i = 0; i < layout.site_packages.size(); ++i) {
    const size_t first = found.size();
    walk_for_libraries(layout.site_packages[i], "", Walk::everything, found);
    add_editable_installs(layout.site_packages[i], found);
    for (LibraryFile& file : std::span(found).subspan(first)) {
      if (is_hidden(file, std::span(layout.site_packages).first(i))) file.import_path.clear();
    }
  }
  if (!layout.prefix.empty()) {
    for (const FolderEntry& entry : list_folder(layout.prefix / "lib")) {
      const fs::path path = layout.prefix / "lib" / entry.name;
      if (is_library_name(entry.name) && is_file(path)) found.push_back({path, ""});
    }
  }
  return found;
}

Environment read_environment(const Layout& layout) {
  Environment environment{layout};
  const auto take = [&environment](PackageList list, const std::set<std::string>& hidden) {
    for (Package& package : list.packages) {
      if (hidden.contains(normalized_name(package.name))) continue;
      environment.packages.push_back(std::move(package));
    }
    std::ranges::move(list.unreadable, std::back_inserter(environment.unreadable));
  };
  for (const fs::path& site : layout.site_packages) {
    std::set<std::string> earlier;
    for (const Package& package : environment.packages)
      earlier.insert(normalized_name(package.name));
    take(read_python_packages(site), earlier);
  }
  if (!layout.prefix.empty()) take(read_conda_packages(layout.prefix), {});
  environment.libraries = find_libraries(layout);
  return environment;
}

const Package* Environment::package(std::string_view name) const {
  const std::string wanted = normalized_name(name);
  for (const Package& each : packages) {
    if (normalized_name(each.name) == wanted) return &each;
  }
  return nullptr;
}

std::vector<const LibraryFile*> Environment::matching(std::string_view pattern) const {
  std::vector<const LibraryFile*> found;
  for (const LibraryFile& file : libraries) {
    if (matches_import_path(pattern, file.import_path)) found.push_back(&file);
  }
  return found;
}

bool matches_import_path(std::string_view pattern, std::string_view import_path) {
  return fnmatch(std::string(pattern).c_str(), std::string(import_path).c_str(),
                 FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

}  // namespace crosswarp::packages
