// An include is looked for beside its file, then in the given folders, then anywhere in the tree,
// nearest first. That last guess may take a header away from CUDA only where a build plausibly
// would: one program's private cuda.h must not stop the port of all the others.
#include "port/include_search.h"

#include <unistd.h>

#include "base/text.h"
#include "port/cudnn/headers.h"

namespace crosswarp {
namespace {

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_below(std::string_view path, std::string_view folder) {
  return folder.empty() || (path.starts_with(folder) && path.substr(folder.size(), 1) == "/");
}

bool is_likely_on_include_path(std::string_view folder, std::string_view includer, bool is_quoted) {
  if (is_one_of(file_name_of(folder), {"include", "inc"})) {
    return is_below(includer, folder_of(folder));
  }
  return is_quoted && is_below(includer, folder);
}

size_t shared_folders(std::string_view a, std::string_view b) {
  const auto differs = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first;
  return std::count(a.begin(), differs, '/');
}

}  // namespace

bool is_system_header(std::string_view name) {
  if (name.starts_with("sys/") || name.find_first_of("./") == std::string_view::npos) return true;
  return is_one_of(name,
                   {"assert.h",  "complex.h", "ctype.h",    "errno.h",   "fcntl.h",  "fenv.h",
                    "float.h",   "getopt.h",  "inttypes.h", "limits.h",  "locale.h", "malloc.h",
                    "math.h",    "memory.h",  "omp.h",      "pthread.h", "signal.h", "stdarg.h",
                    "stdbool.h", "stddef.h",  "stdint.h",   "stdio.h",   "stdlib.h", "string.h",
                    "strings.h", "time.h",    "unistd.h",   "wchar.h",   "windows.h"});
}

IncludeSearch::IncludeSearch(const Tree& tree, const NameTable& names,
                             const std::vector<fs::path>& folders)
    : tree_(tree), names_(names) {
  for (const fs::path& folder : folders) {
    const fs::path real = real_path(folder);
    if (is_within(real, tree.root)) folders_.push_back(real.lexically_relative(tree.root));
  }
  for (FileId file = 0; file < tree.entries.size(); ++file) {
    const Entry& entry = tree.entries[file];
    if (entry.kind != EntryKind::folder) by_file_name_[file_name_of(entry.path)].push_back(file);
  }
}

FileId IncludeSearch::file_at(std::string_view folder, std::string_view name) const {
  std::string path =
      folder.empty() ? std::string(name) : std::string(folder) + '/' + std::string(name);
  if (contains(path, "./")) path = fs::path(path).lexically_normal();
  FileId file = tree_.find(path);
  // The tree does not list what lies behind a link, so the file system is asked.
  const bool maybe_linked = file == no_file
                                ? contains(name, "/") && by_file_name_.contains(file_name_of(name))
                                : tree_.entries[file].kind == EntryKind::symlink;
  if (maybe_linked && access((tree_.root / path).c_str(), F_OK) == 0) {
    file = tree_.find(real_path(tree_.root / path).lexically_relative(tree_.root).native());
  }
  return file != no_file && tree_.entries[file].kind == EntryKind::file ? file : no_file;
}

void IncludeSearch::search_everywhere(FileId includer, std::string_view name, bool is_quoted,
                                      IncludeTarget& target) const {
  const auto candidates = by_file_name_.find(file_name_of(name));
  if (candidates == by_file_name_.end()) return;
  const std::string_view from = tree_.entries[includer].path;
  const bool is_taken = (target.is_cuda && target.mapping.is_exact) || is_system_header(name);
  std::tuple<bool, bool, size_t, size_t> best;
  for (const FileId candidate : candidates->second) {
    const std::string_view path = tree_.entries[candidate].path;
    if (candidate == includer || !path.ends_with(name)) continue;
    const std::string_view prefix = path.substr(0, path.size() - name.size());
    if (!prefix.empty() && !prefix.ends_with('/')) continue;
    const std::string_view folder = folder_of(prefix);
    const bool is_likely = is_likely_on_include_path(folder, from, is_quoted);
    if (is_taken && !is_likely) continue;
    // A folder meant for sharing beats a neighbour's private file; then the nearest, then the
    // highest.
    const bool is_shared =
        is_likely || (is_below(from, folder_of(folder)) &&
                      is_one_of(file_name_of(folder),
                                {"common", "Common", "shared", "util", "utils", "lib", "src"}));
    const std::tuple score(true, is_shared, shared_folders(path, from),
                           SIZE_MAX - shared_folders(path, path));
    if (score <= best) continue;
    best = score;
    target.file = file_at(folder, name);
    target.folder = folder;
  }
}

IncludeTarget IncludeSearch::resolve(FileId includer, std::string_view spelled) const {
  const bool is_quoted = spelled.starts_with('"');
  std::string name(spelled.substr(1, spelled.size() - 2));
  std::replace(name.begin(), name.end(), '\\', '/');
  IncludeTarget target = locate(includer, name, is_quoted);
  if (!contains(name, "cudnn") && !contains(target.folder, "cudnn")) return target;

  // A copy of NVIDIA's header is not the project's own, by whatever path it is included.
  const fs::path found = target.file != no_file
                             ? fs::path(tree_.path_of(target.file))
                             : tree_.root / folder_of(tree_.entries[includer].path) / name;
  const bool is_absent = target.file == no_file && !target.is_beside;
  const bool is_copy = is_copy_of_cudnn(found);
  const std::string_view known = cudnn_header_name(is_copy ? found.native() : name);
  if (name.starts_with("crosswarp/") ||
      !(is_copy || (is_absent && known.starts_with("cudnn_frontend")))) {
    return target;
  }
  IncludeTarget nvidias;
  nvidias.is_cuda = names_.find_header(known, nvidias.mapping);
  return is_copy || nvidias.mapping.is_exact ? nvidias : target;
}

IncludeTarget IncludeSearch::locate(FileId includer, const std::string& name,
                                    bool is_quoted) const {
  if (is_quoted && !name.empty()) {
    const FileId file = file_at(folder_of(tree_.entries[includer].path), name);
    if (file != no_file) return {.file = file, .is_beside = true};
    std::error_code missing;
    if ((tree_.is_single_file || name.starts_with("../")) &&
        fs::is_regular_file(tree_.root / folder_of(tree_.entries[includer].path) / name, missing)) {
      return {.is_beside = true};
    }
  }
  for (const std::string& folder : folders_) {
    const FileId file = file_at(folder, name);
    if (file != no_file && file != includer) return {.file = file, .folder = folder};
  }
  IncludeTarget target;
  target.is_cuda = names_.find_header(name, target.mapping);
  search_everywhere(includer, name, is_quoted, target);
  target.is_cuda &= target.file == no_file;
  return target;
}

}  // namespace crosswarp
