#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"
#include "crosswarp/device.h"
#include "env/rocm_side.h"
#include "hip_cpu/api/protocol.h"

namespace crosswarp {
namespace {

constexpr std::string_view default_build_target = "gfx942";

/// What the compiler is to be told for "gfx942", "MI300X" or "native".
Result<std::vector<std::string>> build_targets_called(std::string_view name) {
  if (name == emulated_target) return std::vector{std::string(name)};
  if (name == "native") {
    const Result<Machine> machine = current_machine();
    if (!machine) return machine.error();
    return amd_targets(*machine);
  }
  const Result<std::string> target = amd_target(name);
  if (!target)
    return Error{target.error().message, target.error().help + "; `cpu` is the emulator"};
  return std::vector{*target};
}

Result<std::vector<std::string>> choose_target_names(std::vector<std::string> lists) {
  if (lists.empty()) {
    lists.push_back(environment_variable(targets_variable));
    if (lists[0].empty() && !environment_variable("CROSSWARP_MACHINE").empty()) lists[0] = "native";
  }
  std::vector<std::string> names;
  for (std::string& list : lists) {
    std::ranges::replace_if(list, [](char c) { return c == ';' || c == ' '; }, ',');
    for (const std::string_view name : split(list, ',')) {
      if (name.empty()) continue;
      const Result<std::vector<std::string>> targets = build_targets_called(name);
      if (!targets) return targets.error();
      for (const std::string& target : *targets) {
        if (std::ranges::count(names, target) == 0) names.push_back(target);
      }
    }
  }
  if (names.empty()) names.emplace_back(default_build_target);
  if (names.size() > 1 && std::ranges::find(names, emulated_target) != names.end()) {
    return Error{"one build cannot be for both the emulator and a GPU",
                 "build twice, once with `--arch cpu` alone"};
  }
  return names;
}

Result<unsigned> choose_wave_size(unsigned given) {
  const std::string lanes =
      given != 0 ? std::to_string(given) : environment_variable(hip_cpu::wave_variable);
  if (is_one_of(lanes, {"", "32", "64"})) return lanes == "32" ? 32U : 64U;
  return Error{fmt::format("no AMD GPU has waves of {} lanes", lanes),
               "give --wave, or CROSSWARP_WAVE, 32 or 64"};
}

Result<std::vector<fs::path>> choose_library_headers(std::vector<fs::path> named) {
  const std::string inherited = environment_variable(library_headers_variable);
  for (const std::string_view folder : split(inherited, ':')) {
    if (!folder.empty()) named.emplace_back(folder);
  }
  std::vector<fs::path> folders;
  for (const fs::path& each : named) {
    const fs::path folder = real_path(each);
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
      return Error{fmt::format("there is no folder of library headers at {}", each.native()),
                   "give --library-headers, or CROSSWARP_LIBRARY_HEADERS, the folder that holds "
                   "hipblas/, hipcub/ and so on"};
    }
    if (std::ranges::find(folders, folder) == folders.end()) folders.push_back(folder);
  }
  return folders;
}

}  // namespace

std::vector<std::string> BuildTargets::gpu_names() const {
  if (is_emulated()) return {std::string(hip_cpu::target_for(wave_size))};
  return names;
}

Result<BuildTargets> choose_targets(const BuildTargets& given) {
  Result<std::vector<std::string>> names = choose_target_names(given.names);
  if (!names) return names.error();
  const Result<unsigned> wave_size = choose_wave_size(given.wave_size);
  if (!wave_size) return wave_size.error();
  Result<std::vector<fs::path>> headers = choose_library_headers(given.library_headers);
  if (!headers) return headers.error();

  BuildTargets targets{.names = std::move(*names), .library_headers = std::move(*headers)};
  if (targets.is_emulated()) {
    targets.wave_size = *wave_size;
    targets.memcheck = given.memcheck || environment_variable(hip_cpu::memcheck_variable) == "1";
  } else if (given.memcheck) {
    return Error{"only the emulator checks memory accesses", "add `--arch cpu`"};
  }
  return targets;
}

}  // namespace crosswarp
