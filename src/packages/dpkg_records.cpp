#include "base/text.h"
#include "packages/folders.h"
#include "packages/package.h"

namespace crosswarp::packages {
namespace {

constexpr size_t dpkg_file_limit_bytes = size_t{256} << 20;

/// Whether a list of files has `path`. Since /lib became a link to /usr/lib, it may have either.
bool lists_path(std::string_view list, std::string path) {
  if (path.starts_with("/usr/")) path.erase(0, 4);
  path += '\n';
  for (size_t at = list.find(path); at != std::string_view::npos; at = list.find(path, at + 1)) {
    const std::string_view before = list.substr(0, at);
    const std::string_view start = before.substr(before.rfind('\n') + 1);
    if (start.empty() || start == "/usr") return true;
  }
  return false;
}

std::string dpkg_version(const fs::path& folder, const std::string& name) {
  const Result<std::string> status = read_file(folder / "status", dpkg_file_limit_bytes);
  std::string_view text = status ? std::string_view(*status) : "";
  bool is_its_entry = false;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const std::string_view key = take_until(line, ':');
    if (key == "Package") is_its_entry = trim(line) == name;
    if (key == "Version" && is_its_entry) return std::string(trim(line));
  }
  return "";
}

}  // namespace

std::optional<Package> find_dpkg_owner(const fs::path& path, const fs::path& folder) {
  const std::string real = real_path(path);
  for (const FolderEntry& entry : list_folder(folder / "info")) {
    if (!entry.name.ends_with(".list")) continue;
    const Result<std::string> list = read_file(folder / "info" / entry.name, dpkg_file_limit_bytes);
    if (!list || !lists_path(*list, real)) continue;
    const std::string stem = fs::path(entry.name).stem();
    const std::string name = stem.substr(0, stem.find(':'));
    return Package{.name = name,
                   .version = dpkg_version(folder, name),
                   .installer = Installer::dpkg,
                   .is_python = false};
  }
  return std::nullopt;
}

}  // namespace crosswarp::packages
