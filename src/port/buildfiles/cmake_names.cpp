#include "port/buildfiles/cmake_names.h"

#include <fmt/core.h>

#include <functional>

#include "base/text.h"
#include "port/buildfiles/build_names.h"

namespace crosswarp {
namespace {

using Rename = std::function<void(std::string_view, std::string)>;

/// Where a name stands.
enum class NamePlace : uint8_t { read, assigned };

std::string with_hip_for_cuda(std::string_view name) {
  const size_t at = std::min(name.find("CUDA"), name.find("cuda"));
  return std::string(name).replace(at, 4, name[at] == 'C' ? "HIP" : "hip");
}

/// Empty if it stays. Setting one of the answers, such as CMAKE_CUDA_COMPILER, must have no effect.
std::string ported_name(std::string_view name, NamePlace place) {
  if (is_build_name("cmake language", name)) return with_hip_for_cuda(name);
  if (place == NamePlace::assigned) return "";
  return std::string(build_name("cmake answer", name).value_or(""));
}

/// `$<COMPILE_LANGUAGE:CUDA>` and its like. Only the branches for nvcc are ported, so a test for
/// clang's CUDA stays false.
void rename_in_expressions(std::string_view text, const Rename& rename) {
  for (size_t at = text.find("$<"); at < text.size(); at = text.find("$<", at + 2)) {
    std::string_view rest = text.substr(at + 2);
    rest = rest.substr(0, rest.find_first_of("$>"));
    const std::string_view name = take_until(rest, ':');
    const std::vector<std::string_view> values = split(rest, ',');
    const auto nvidia = std::ranges::find(values, "NVIDIA");
    if (name.ends_with("_LANGUAGE")) {
      for (const std::string_view value : values) {
        if (value == "CUDA") rename(value, "HIP");
      }
    } else if (nvidia != values.end() && (name == "CUDA_COMPILER_ID" || values[0] == "CUDA")) {
      const std::string_view language = name == "CUDA_COMPILER_ID" ? name : values[0];
      rename(language, with_hip_for_cuda(language));
      rename(*nvidia, "Clang");
    } else if (name == "CUDA_COMPILER_VERSION" && values.empty()) {
      rename(text.substr(at, name.size() + 3), "${CROSSWARP_CUDA_VERSION}");
    }
  }
}

/// Calls `visit` for each name in `text` that has to do with CUDA.
void for_each_cuda_name(std::string_view text,
                        const std::function<void(std::string_view, bool is_reference)>& visit) {
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t start = at;
    while (at < text.size() && is_cmake_name_letter(text[at])) ++at;
    const std::string_view name = text.substr(start, at - start);
    const std::string_view before = text.substr(0, start);
    if (before.ends_with("$ENV{") && is_build_name("toolkit variable", name) && at < text.size()) {
      visit(text.substr(start - 5, name.size() + 6), true);
    } else if ((contains(name, "CUDA") || name.starts_with("cuda_")) && !before.ends_with("ENV{")) {
      visit(name, before.ends_with("${") || before.ends_with("@"));
    }
  }
}

void rename_references(std::string_view text, const Rename& rename) {
  rename_in_expressions(text, rename);
  for_each_cuda_name(text, [&](std::string_view name, bool is_reference) {
    if (name.starts_with('$')) return rename(name, "${ROCM_PATH}");
    std::string ported = is_reference ? ported_name(name, NamePlace::read) : "";
    if (!ported.empty()) rename(name, std::move(ported));
  });
}

bool is_assigned(const CMakeCommand& command, size_t index) {
  return (index == 0 && (is_one_of(command.name, {"set", "unset", "option"}) ||
                         command.name.starts_with("find_") || command.name.starts_with("get_"))) ||
         command.name == "mark_as_advanced" ||
         (command.name == "set_property" && command.has("CACHE"));
}

/// NVIDIA's architectures give way to the GPUs that hip.cmake has chosen.
void port_architectures(BuildFile& file, const CMakeCommand& command) {
  const size_t count = command.arguments.size();
  size_t name = count;
  size_t end = count;
  if (command.name == "set" && command.argument(0) == "CMAKE_CUDA_ARCHITECTURES") {
    name = 0;
    end = std::min(command.find("CACHE"), command.find("PARENT_SCOPE"));
  } else if (command.name.starts_with("set_") && !command.has("APPEND")) {
    name = command.find("CUDA_ARCHITECTURES");
    if (command.name != "set_property") end = std::min(name + 2, count);
  }
  if (name + 1 >= end) return;
  file.replace(command.argument(name), with_hip_for_cuda(command.argument(name)));
  file.replace(from_to(command.arguments[name + 1].whole, command.arguments[end - 1].whole),
               "\"${GPU_TARGETS}\"");
}

void port_bare_name(BuildFile& file, const CMakeCommand& command, size_t index) {
  const std::string_view name = command.argument(index);
  if (contains(command.name, "propert") && is_build_name("cmake property", name))
    return file.replace(name, with_hip_for_cuda(name));
  if (name == "CUDA" && command.argument(index + 1) == "IN_LIST" &&
      contains(command.argument(index + 2), "LANG")) {
    return file.replace(name, "HIP");
  }
  if (is_build_name("cmake module property", name) ||
      (name.starts_with("CMAKE_") && is_build_name("cmake module property", name.substr(6)))) {
    return file.report(build_step_kind, name, fmt::format("CMake's HIP language has no {}", name),
                       "make the module in a custom command, with ${CROSSWARP_HIPCC} "
                       "${CROSSWARP_FLAGS} --genco");
  }
  const std::string ported =
      ported_name(name, is_assigned(command, index) ? NamePlace::assigned : NamePlace::read);
  if (!ported.empty()) file.replace(name, ported);
}

}  // namespace

void port_cmake_names(BuildFile& file, const CMakeCommand& command) {
  if (!contains(command.whole, "CUDA") && !contains(command.whole, "cuda_")) return;
  port_architectures(file, command);
  for (size_t i = 0; i < command.arguments.size(); ++i) {
    const std::string_view text = command.argument(i);
    rename_references(text, [&](std::string_view name, std::string ported) {
      file.replace(name, std::move(ported));
    });
    if (command.name != "message") port_bare_name(file, command, i);
  }
}

std::string with_ported_names(std::string_view reference) {
  std::vector<Edit> edits;
  rename_references(reference, [&](std::string_view name, std::string ported) {
    edits.push_back(
        Edit::replace(name.data() - reference.data(), name.size(), std::move(ported), ""));
  });
  const Result<std::string> ported = apply_edits(reference, std::move(edits));
  return ported ? *ported : std::string(reference);
}

}  // namespace crosswarp
