#include "packages/places.h"

#include <algorithm>

#include "base/process.h"
#include "packages/folders.h"
#include "packages/libraries.h"

namespace crosswarp::packages {
namespace {

std::vector<fs::path> named_prefixes() {
  std::vector<fs::path> prefixes;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "CONDA_PREFIX"}) {
    if (std::string value = environment_variable(name); !value.empty())
      prefixes.emplace_back(value);
  }
  return prefixes;
}

std::vector<fs::path> library_folders_under(const std::vector<fs::path>& prefixes) {
  std::vector<fs::path> folders;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& folder) {
    if (is_folder(folder) && seen.insert(real_path(folder)).second) folders.push_back(folder);
  };
  for (const fs::path& prefix : prefixes) {
    for (const char* lib : {"lib64", "lib", "extras/CUPTI/lib64", "nvvm/lib64"}) add(prefix / lib);
    for (const FolderEntry& target : list_folder(prefix / "targets")) {
      add(prefix / "targets" / target.name / "lib");
    }
  }
  return folders;
}

std::string_view name_before_so(std::string_view name) { return name.substr(0, name.find(".so")); }

}  // namespace

std::vector<fs::path> named_toolkit_folders() { return library_folders_under(named_prefixes()); }

std::vector<fs::path> toolkit_folders(const fs::path& root) {
  std::vector<fs::path> prefixes = named_prefixes();
  for (const auto& [parent, start] : {std::pair("usr/local", "cuda"), std::pair("opt", "rocm")}) {
    for (const FolderEntry& entry : list_folder(root / parent)) {
      if (entry.name.starts_with(start)) prefixes.push_back(root / parent / entry.name);
    }
  }
  return library_folders_under(prefixes);
}

bool is_in_stubs(const fs::path& file) {
  return real_path(file).parent_path().filename() == "stubs";
}

void KnownPlaces::add(const Environment& environment) {
  for (const LibraryFile& file : environment.libraries) add_file(file.path);
}

void KnownPlaces::add_folder(const fs::path& folder) {
  const fs::path real = real_path(folder.empty() ? "." : folder);
  if (!folders_.insert(real).second) return;
  // A search path's own spelling is kept for the user, unless it holds `..` or is relative.
  const bool is_plain = folder.is_absolute() && folder == folder.lexically_normal();
  for (const FolderEntry& entry : list_folder(real)) {
    if (is_library_name(entry.name)) add_file((is_plain ? folder : real) / entry.name);
  }
}

void KnownPlaces::add_file(const fs::path& file) {
  by_stem_[std::string(name_before_so(file.filename().native()))].push_back(file);
}

std::vector<fs::path> KnownPlaces::relatives(std::string_view name) const {
  std::vector<fs::path> files;
  const auto found = by_stem_.find(name_before_so(name));
  if (found == by_stem_.end()) return files;
  std::set<fs::path> seen;
  for (const fs::path& file : found->second) {
    if (!is_file(file) || is_in_stubs(file)) continue;
    if (seen.insert(real_path(file.parent_path()) / file.filename()).second) files.push_back(file);
  }
  return files;
}

std::vector<fs::path> KnownPlaces::copies(std::string_view name) const {
  std::vector<fs::path> files = relatives(name);
  std::erase_if(files, [name](const fs::path& file) { return file.filename() != name; });
  return files;
}

}  // namespace crosswarp::packages
