#include "packages/libraries.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp::packages {
namespace {

constexpr unsigned first_cuda_major = 11;

/// Where ".so" stands in a library's name.
size_t so_position(std::string_view name) {
  const size_t inner = name.find(".so.");
  return inner == std::string_view::npos && name.ends_with(".so") ? name.size() - 3 : inner;
}

const std::vector<std::pair<std::string_view, GpuFamily>>& gpu_prefixes() {
  static const auto prefixes = [] {
    std::vector<std::pair<std::string_view, GpuFamily>> rows;
    for_each_row(resource("data/packages/gpu_libraries.tsv"), [&](Row row) {
      rows.emplace_back(row[0], row[1] == "nvidia"   ? GpuFamily::nvidia
                                : row[1] == "amd"    ? GpuFamily::amd
                                : row[1] == "either" ? GpuFamily::either
                                                     : GpuFamily::none);
    });
    std::ranges::stable_sort(rows, std::greater(), [](auto& row) { return row.first.size(); });
    return rows;
  }();
  return prefixes;
}

}  // namespace

bool is_library_name(std::string_view name) {
  const size_t at = so_position(name);
  if (at == std::string_view::npos || at == 0) return false;
  return name.find_first_not_of("0123456789.", at + 3) == std::string_view::npos;
}

std::string_view library_stem(std::string_view name) {
  constexpr size_t hash_digits = 8;
  std::string_view stem = name.substr(0, so_position(name));
  const size_t mark = stem.find_last_not_of("0123456789abcdef");
  const bool is_renamed = mark != std::string_view::npos && stem.size() - mark == hash_digits + 1 &&
                          (stem[mark] == '-' || stem[mark] == '.');
  return is_renamed ? stem.substr(0, mark) : stem;
}

std::string_view library_suffix(std::string_view name) {
  const size_t at = name.find(".so.");
  return at == std::string_view::npos ? "" : name.substr(at + 4);
}

std::optional<unsigned> library_major(std::string_view name) {
  std::string_view suffix = library_suffix(name);
  return parse_unsigned(take_until(suffix, '.'));
}

GpuFamily gpu_family(std::string_view name) {
  for (const auto& [prefix, family] : gpu_prefixes()) {
    if (name.starts_with(prefix)) return family;
  }
  return GpuFamily::none;
}

std::span<const WheelLibrary> wheel_libraries() {
  static const auto libraries = [] {
    std::vector<WheelLibrary> rows;
    for_each_row(resource("data/packages/wheels.tsv"), [&](Row row) {
      rows.push_back({row[0], row[1], row[2] == "yes", row[3], {row[4], row[5], row[6]}});
    });
    return rows;
  }();
  return libraries;
}

const WheelLibrary* find_wheel_library(std::string_view soname) {
  std::string_view stem = library_stem(soname);
  if (stem.starts_with("libcudnn_")) stem = "libcudnn";
  const auto found = std::ranges::find(wheel_libraries(), stem, &WheelLibrary::stem);
  return found == wheel_libraries().end() ? nullptr : &*found;
}

std::vector<unsigned> cuda_majors(std::string_view soname) {
  std::vector<unsigned> majors;
  const WheelLibrary* library = find_wheel_library(soname);
  const std::optional<unsigned> number = library_major(soname);
  if (!library || !number) return majors;
  unsigned major = first_cuda_major;
  for (const std::string_view suffixes : library->suffix_by_major) {
    for (std::string_view suffix : split(suffixes, ' ')) {
      if (parse_unsigned(take_until(suffix, '.')) == *number) majors.push_back(major);
    }
    ++major;
  }
  return majors;
}

std::string wheel_requirement(std::string_view soname, std::optional<unsigned> cuda_major) {
  const std::vector<unsigned> majors = cuda_majors(soname);
  if (majors.empty()) return "";
  const WheelLibrary& library = *find_wheel_library(soname);
  constexpr unsigned commonest = 12;
  unsigned major = cuda_major.value_or(commonest);
  if (std::ranges::count(majors, major) == 0) major = majors.back();
  const bool has_suffix = major < 13 || library.keeps_suffix;
  std::string requirement(library.project);
  if (has_suffix) requirement += fmt::format("-cu{}", major);
  // Where the name alone leaves the soname open, the project's major is the library's.
  if (!has_suffix || contains(library.suffix_by_major[major - first_cuda_major], " ")) {
    requirement += fmt::format("=={}.*", library_major(soname).value_or(0));
  }
  return requirement;
}

bool is_in_vendor_wheel(const LibraryFile& file) {
  static const auto patterns = [] {
    std::vector<std::string_view> rows;
    for_each_row(resource("data/packages/wheel_folders.tsv"),
                 [&](Row row) { rows.push_back(row[0]); });
    return rows;
  }();
  return !contains(file.import_path, "/stubs/") &&
         std::ranges::any_of(patterns, [&](std::string_view pattern) {
           return matches_import_path(pattern, file.import_path);
         });
}

}  // namespace crosswarp::packages
