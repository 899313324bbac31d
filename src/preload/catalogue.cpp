#include "preload/catalogue.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/resources.h"
#include "base/text.h"
#include "packages/libraries.h"

namespace crosswarp {
namespace {

constexpr unsigned oldest_cuda_major = 11;

}  // namespace

std::string_view to_string(GpuStack stack) {
  constexpr std::string_view names[] = {"cuda11", "cuda12", "cuda13", "rocm"};
  return names[static_cast<size_t>(stack)];
}

Result<GpuStack> parse_gpu_stack(std::string_view name) {
  const std::string lower = lower_case(trim(name));
  if (is_one_of(lower, {"rocm", "hip", "amd"})) return GpuStack::rocm;
  std::string_view version = lower;
  for (const std::string_view start : {"cuda", "cu", "-", "_", " "}) {
    if (version.starts_with(start)) version.remove_prefix(start.size());
  }
  // PyTorch writes CUDA 12.8 as cu128.
  const std::optional<uint64_t> major = parse_unsigned(take_until(version, '.').substr(0, 2));
  if (const auto stack = preloading::cuda_stack(major.value_or(0))) return *stack;
  return Error{fmt::format("there is no stack called '{}'", name),
               "choose cuda11, cuda12, cuda13 or rocm"};
}

namespace preloading {

std::optional<unsigned> cuda_major(GpuStack stack) {
  if (stack == GpuStack::rocm) return std::nullopt;
  return oldest_cuda_major + static_cast<unsigned>(stack);
}

std::optional<GpuStack> cuda_stack(unsigned major) {
  for (const GpuStack stack : every_stack) {
    if (cuda_major(stack) == major) return stack;
  }
  return std::nullopt;
}

std::string title(GpuStack stack) {
  const std::optional<unsigned> major = cuda_major(stack);
  return major ? fmt::format("CUDA {}", *major) : "ROCm";
}

bool UsualLibrary::matches(std::string_view name) const {
  if (stem.ends_with('*')) return name.starts_with(stem.substr(0, stem.size() - 1));
  return packages::library_stem(name) == stem;
}

std::span<const UsualLibrary> usual_libraries() {
  static const auto libraries = [] {
    std::vector<UsualLibrary> rows;
    for_each_row(resource("data/preload/libraries.tsv"), [&](Row row) {
      rows.push_back({row[0] == "amd", row[1], row[2], row[3] == "part"});
    });
    return rows;
  }();
  return libraries;
}

std::string_view family_of(std::string_view name) {
  for (const UsualLibrary& library : usual_libraries()) {
    if (library.matches(name)) return library.family;
  }
  return {};
}

bool is_vendor_library(std::string_view name) {
  const std::string_view stem = packages::library_stem(name);
  // The driver's libraries must match the kernel module, so they are the system's to find.
  if (is_one_of(stem, {"libcuda", "libnvcuvid", "libnvoptix"})) return false;
  for (const std::string_view start : {"libnvidia-", "libtorch", "libc10"}) {
    if (stem.starts_with(start)) return false;
  }
  return packages::is_gpu_library(name);
}

Stacks stacks_with(std::string_view soname) {
  Stacks stacks;
  for (const unsigned major : packages::cuda_majors(soname)) {
    if (const auto stack = cuda_stack(major)) stacks.insert(*stack);
  }
  if (!stacks.empty()) return stacks;
  const packages::GpuFamily family = packages::gpu_family(soname);
  if (family == packages::GpuFamily::amd) return {GpuStack::rocm};
  stacks = every_stack;
  if (family == packages::GpuFamily::nvidia) stacks.erase(GpuStack::rocm);
  return stacks;
}

Stacks stacks_with_all(std::span<const std::string_view> sonames) {
  Stacks common = every_stack;
  for (const std::string_view soname : sonames) {
    const Stacks stacks = stacks_with(soname);
    std::erase_if(common, [&](GpuStack stack) { return !stacks.contains(stack); });
  }
  return common;
}

std::vector<std::string> sonames_of(std::string_view stem, GpuStack stack) {
  std::vector<std::string> sonames;
  const std::optional<unsigned> major = cuda_major(stack);
  for (const packages::WheelLibrary& library : packages::wheel_libraries()) {
    if (!major || library.stem != stem) continue;
    for (const std::string_view suffix :
         split(library.suffix_by_major[*major - oldest_cuda_major], ' ')) {
      if (suffix != "-") sonames.insert(sonames.begin(), fmt::format("{}.so.{}", stem, suffix));
    }
  }
  return sonames;
}

Result<std::vector<std::string>> stems_named(std::string_view word, GpuStack stack) {
  const bool is_amd = stack == GpuStack::rocm;
  const std::string name = lower_case(word.starts_with("lib") ? word.substr(3) : word);
  std::vector<std::string> stems;
  std::vector<std::string_view> known;
  const auto consider = [&](std::string_view stem, std::string_view family) {
    known.push_back(stem.substr(3));
    const bool is_named = name == family || name == lower_case(stem.substr(3));
    if (is_named && std::ranges::count(stems, stem) == 0) stems.emplace_back(stem);
  };
  for (const UsualLibrary& library : usual_libraries()) {
    if (library.is_amd == is_amd && !library.is_part) consider(library.stem, library.family);
  }
  for (const packages::WheelLibrary& library : packages::wheel_libraries()) {
    if (!is_amd) consider(library.stem, {});
  }
  if (is_amd) consider("librccl", {});
  if (!stems.empty() && !name.empty()) return stems;
  const std::string_view near = nearest(name, known);
  return Error{fmt::format("{} has no library called '{}'", title(stack), word),
               near.empty() ? "give its whole soname, such as libcudnn.so.9"
                            : fmt::format("did you mean '{}'?", near)};
}

}  // namespace preloading
}  // namespace crosswarp
