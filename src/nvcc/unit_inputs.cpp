#include <map>

#include "base/process.h"
#include "base/text.h"
#include "env/rocm_side.h"
#include "nvcc/overlay.h"

namespace crosswarp {
namespace {

bool is_folder_option(const NvccFlag& flag) {
  return flag.option != nullptr &&
         is_one_of(flag.option->name, {"-I", "-isystem", "-iquote", "-idirafter"});
}

bool names_toolkit(std::string_view folder) {
  std::error_code ignored;
  return is_toolkit_folder(fs::absolute(folder, ignored).lexically_normal()) ||
         is_toolkit_folder(real_path(folder));
}

/// The C library's headers are nobody's CUDA code, though they do test for nvcc. Nor are those of
/// the stand-in ROCm, which a ported build names.
bool is_traced(std::string_view folder) {
  if (folder.empty() || names_toolkit(folder)) return false;
  const fs::path real = real_path(folder);
  return real != "/usr/include" && !is_within(real, rocms_folder());
}

fs::path find_forced_include(std::string_view name, const std::vector<fs::path>& folders) {
  std::error_code ignored;
  if (fs::is_regular_file(name, ignored)) return fs::absolute(name, ignored);
  for (const fs::path& folder : folders) {
    if (fs::is_regular_file(folder / name, ignored)) return folder / name;
  }
  return {};
}

}  // namespace

UnitInputs unit_inputs(const Words& sources, const Words& flags) {
  UnitInputs inputs;
  std::error_code ignored;
  for (const std::string& source : sources) inputs.files.push_back(fs::absolute(source, ignored));

  std::map<std::string_view, Words> values;
  for (const NvccFlag& flag : match_flags(flags, FlagDialect::host)) {
    if (flag.option == nullptr) continue;
    values[flag.option->name].emplace_back(flag.value);
    if (flag.option->name != "-U") continue;
    std::erase_if(values["-D"],
                  [&](std::string_view define) { return take_until(define, '=') == flag.value; });
  }
  inputs.defines = values["-D"];
  for (const std::string_view place : {"-iquote", "-I", "CPATH", "-isystem", "CPLUS_INCLUDE_PATH",
                                       "C_INCLUDE_PATH", "/usr/local/include", "-idirafter"}) {
    const std::string list = place.starts_with('/')
                                 ? std::string(place)
                                 : environment_variable(std::string(place).c_str());
    for (const std::string_view folder : split(list, ':')) values[place].emplace_back(folder);
    for (const std::string& folder : values[place]) {
      if (is_traced(folder)) inputs.folders.push_back(real_path(folder));
    }
  }
  for (const std::string_view option : {"-include", "-imacros"}) {
    for (const std::string& name : values[option]) {
      fs::path file = find_forced_include(name, inputs.folders);
      if (!file.empty()) inputs.files.push_back(std::move(file));
    }
  }
  return inputs;
}

Words without_toolkits(const Words& flags) {
  Words kept;
  for (const NvccFlag& flag : match_flags(flags, FlagDialect::host)) {
    if (is_folder_option(flag) && names_toolkit(flag.value)) {
      // conda keeps the toolkit's headers in one folder with those of every other package.
      std::error_code ignored;
      if (fs::exists(fs::path(flag.value) / "../conda-meta", ignored)) {
        add_words(kept, {"-idirafter", std::string(flag.value)});
      }
      continue;
    }
    kept.emplace_back(flag.word);
    if (flag.uses_next) kept.emplace_back(flag.next);
  }
  return kept;
}

}  // namespace crosswarp
