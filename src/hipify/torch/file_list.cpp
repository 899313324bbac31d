#include "hipify/torch/file_list.h"

#include <dirent.h>
#include <fnmatch.h>

#include <functional>
#include <memory>

#include "base/files.h"
#include "base/text.h"
#include "hipify/torch/paths.h"

namespace crosswarp::hipify {
namespace {

bool matches_any(const std::string& path, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    // Callers put a folder before `*` without escaping its brackets.
    const std::string_view folder = std::string_view(pattern).substr(0, pattern.size() - 1);
    return pattern == path || (pattern.ends_with('*') && path.starts_with(folder)) ||
           fnmatch(pattern.c_str(), path.c_str(), FNM_NOESCAPE) == 0;
  });
}

std::string as_prefix(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + '/';
}

/// Visits the files of `prefix`, and returns its folders. Links to folders are neither.
std::vector<std::string> list_folder(const std::string& prefix,
                                     const std::function<void(std::string)>& visit) {
  std::vector<std::string> folders;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(prefix.c_str()), closedir);
  while (const dirent* item = stream ? readdir(stream.get()) : nullptr) {
    if (is_one_of(item->d_name, {".", ".."})) continue;
    std::string path = prefix + item->d_name;
    std::error_code broken;
    if (item->d_type == DT_REG || (item->d_type != DT_DIR && fs::is_regular_file(path, broken))) {
      visit(std::move(path));
    } else if (item->d_type == DT_DIR || fs::is_directory(fs::symlink_status(path, broken))) {
      folders.push_back(path + '/');
    }
  }
  return folders;
}

void walk_folders(std::vector<std::string> folders, const std::function<void(std::string)>& visit) {
  std::ranges::reverse(folders);
  while (!folders.empty()) {
    const std::vector<std::string> inner = list_folder(folders.back(), visit);
    folders.pop_back();
    folders.insert(folders.end(), inner.rbegin(), inner.rend());
  }
}

}  // namespace

bool FileFilter::admits(const std::string& path) const {
  return matches_any(path, includes) && !matches_any(path, ignores);
}

bool FileFilter::has_extension(const std::string& path) const {
  return std::ranges::any_of(extensions,
                             [&](const std::string& end) { return path.ends_with(end); });
}

std::vector<std::string> matched_files(const std::string& root, const FileFilter& filter,
                                       ProjectKind kind) {
  if (root.empty()) return {};
  const std::string prefix = as_prefix(root);
  std::vector<std::string> files;
  const auto visit = [&](std::string path) {
    if (!filter.has_extension(path) && std::ranges::count(filter.includes, path) == 0) return;
    const std::string_view relative = std::string_view(path).substr(prefix.size());
    const bool is_wanted = kind == ProjectKind::extension ||
                           ((is_pytorch_file(relative) || is_caffe2_gpu_file(relative)) &&
                            (kind == ProjectKind::pytorch || is_out_of_place(relative)));
    if (is_wanted && filter.admits(path)) files.push_back(std::move(path));
  };
  std::vector<std::string> folders = list_folder(prefix, visit);
  std::erase_if(folders, [&](std::string_view folder) {
    return is_one_of(folder.substr(prefix.size()), {".git/", "build/", "third_party/"});
  });
  folders.push_back(prefix + "third_party/nvfuser/");
  walk_folders(std::move(folders), visit);
  return files;
}

std::vector<std::string> files_below(const std::string& folder, const FileFilter& filter) {
  std::vector<std::string> files;
  walk_folders({as_prefix(folder)}, [&](std::string path) {
    if (filter.has_extension(path) && filter.admits(path)) files.push_back(std::move(path));
  });
  return files;
}

}  // namespace crosswarp::hipify
