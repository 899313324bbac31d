// Reads *.dist-info and *.egg-info: what Python's installers record of each package.

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "packages/folders.h"
#include "packages/libraries.h"
#include "packages/package.h"

namespace crosswarp::packages {
namespace {

constexpr size_t python_record_limit_bytes = size_t{64} << 20;

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

bool is_header(std::string_view key, std::string_view name) {
  const auto lower = [](unsigned char each) { return std::tolower(each); };
  return std::ranges::equal(key, name, {}, lower, lower);
}

/// Removes one CSV field from the front of `line`.
std::string take_field(std::string_view& line) {
  if (!line.starts_with('"')) return std::string(take_until(line, ','));
  std::string field;
  line.remove_prefix(1);
  while (true) {
    field += take_until(line, '"');
    if (!line.starts_with('"')) break;
    field += '"';
    line.remove_prefix(1);
  }
  take_until(line, ',');
  return field;
}

Installer installer_of(const fs::path& record) {
  const Result<std::string> text = read_file(record / "INSTALLER", 4096);
  const std::string_view name = text ? trim(*text) : "";
  return name == "conda" ? Installer::conda : name == "uv" ? Installer::uv : Installer::pip;
}

Result<Package> read_python_package(const fs::path& record) {
  const bool is_egg = record.extension() == ".egg-info";
  const Result<std::string> metadata =
      read_file(record / (is_egg ? "PKG-INFO" : "METADATA"), python_record_limit_bytes);
  if (!metadata) return metadata.error();
  Package package{.installer = installer_of(record), .folder = record.parent_path()};
  parse_metadata(*metadata, package);
  if (package.name.empty()) {
    return Error{record.string() + " does not name its package", "reinstall the package"};
  }
  // The packages of Debian and conda may have no list of files.
  const fs::path list = record / (is_egg ? "installed-files.txt" : "RECORD");
  if (!is_present(list)) return package;
  const Result<std::string> files = read_file(list, python_record_limit_bytes);
  if (!files) return files.error();
  package.files = parse_record(*files, is_egg ? record : package.folder);
  return package;
}

}  // namespace

std::string normalized_name(std::string_view name) {
  std::string out;
  for (const char each : name) {
    if (each != '-' && each != '_' && each != '.') {
      out += static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
    } else if (!out.ends_with('-')) {
      out += '-';
    }
  }
  return out;
}

bool may_be_binary(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return is_library_name(name) || (!name.empty() && !contains(name, ".") && contains(path, "bin/"));
}

void parse_metadata(std::string_view text, Package& package) {
  text = without_bom(text);
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (line.empty() || line == "\r") break;
    const std::string_view key = take_until(line, ':');
    if (is_header(key, "Name")) package.name = trim(line);
    if (is_header(key, "Version")) package.version = trim(line);
    if (is_header(key, "Requires-Dist")) package.requirements.emplace_back(trim(line));
  }
}

std::vector<RecordedFile> parse_record(std::string_view text, const fs::path& folder) {
  std::vector<RecordedFile> files;
  text = without_bom(text);
  while (!text.empty()) {
    std::string_view line = trim(take_until(text, '\n'));
    const std::string path = take_field(line);
    if (!may_be_binary(path)) continue;
    const std::string hash = take_field(line);
    RecordedFile file{.path = (folder / path).lexically_normal()};
    if (constexpr std::string_view label = "sha256="; hash.starts_with(label)) {
      file.sha256 = hash.substr(label.size(), hash.find('=', label.size()) - label.size());
    }
    file.size_bytes = parse_unsigned(take_field(line));
    files.push_back(std::move(file));
  }
  return files;
}

PackageList read_python_packages(const fs::path& site_packages) {
  PackageList list;
  for (const FolderEntry& entry : list_folder(site_packages)) {
    if (!entry.name.ends_with(".dist-info") && !entry.name.ends_with(".egg-info")) continue;
    // pip renames a package to ~ame while it removes it, and may leave that behind.
    if (entry.name.starts_with('~') || !is_folder(site_packages / entry.name)) continue;
    if (Result<Package> package = read_python_package(site_packages / entry.name)) {
      list.packages.push_back(std::move(*package));
    } else {
      list.unreadable.push_back(package.error());
    }
  }
  return list;
}

}  // namespace crosswarp::packages
