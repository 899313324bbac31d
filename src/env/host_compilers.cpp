#include "env/host_compilers.h"

#include <set>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "emulate/build_cache.h"

namespace crosswarp {
namespace {

/// A numbered clang is left alone, since HIP's compiler is one.
bool is_host_compiler_name(std::string_view name) {
  if (is_one_of(name, {"cc", "c++", "clang", "clang++"})) return true;
  const size_t dash = name.rfind('-');
  if (dash != std::string_view::npos && parse_unsigned(name.substr(dash + 1))) {
    name = name.substr(0, dash);
  }
  return is_one_of(name, {"gcc", "g++"}) || name.ends_with("-gnu-gcc") ||
         name.ends_with("-gnu-g++") || name.ends_with("-gnu-c++");
}

/// In the order in which a shell would find them.
std::vector<fs::path> find_host_compilers() {
  std::vector<fs::path> compilers;
  const fs::path cache = real_path(cache_folder());
  const auto add = [&](const fs::path& path) {
    if (path.is_absolute() && !is_within(path, cache) && !find_program(path).empty()) {
      compilers.push_back(path);
    }
  };
  const std::string folders = environment_variable("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    std::set<fs::path> found;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (is_host_compiler_name(entry.path().filename().native())) found.insert(entry.path());
    }
    for (const fs::path& path : found) add(path);
  }
  for (const char* variable : {"CC", "CXX"}) {
    const fs::path named = environment_variable(variable);
    if (is_host_compiler_name(named.filename().native())) add(named);
  }
  return compilers;
}

Result<> write_wrappers(const CudaSide& side, const std::vector<fs::path>& compilers,
                        const HostCompilers& wrappers) {
  std::set<fs::path> names;
  for (const fs::path& compiler : compilers) {
    const std::string script = side.script_for({std::string(host_compiler_command), compiler});
    std::vector<fs::path> places{wrappers.by_path / compiler.relative_path()};
    if (names.insert(compiler.filename()).second) {
      places.push_back(wrappers.by_name / compiler.filename());
    }
    for (const fs::path& place : places) {
      Result<> done = make_folders(place.parent_path());
      if (done) done = write_file(place, script, 0755);
      if (!done) return done;
    }
  }
  return {};
}

}  // namespace

Result<HostCompilers> wrap_host_compilers(const CudaSide& side) {
  const std::vector<fs::path> compilers = find_host_compilers();
  uint64_t key = 0;
  for (const fs::path& compiler : compilers) key = file_identity(compiler, key);
  const fs::path folder = side.root / "hosts" / to_hex(key);
  const HostCompilers wrappers{folder / "bin", folder / "root"};
  if (const Result<> made = make_folders(folder); !made) return made.error();
  const Result<Descriptor> lock = lock_folder(folder);
  if (!lock) return lock.error();

  std::error_code ignored;
  if (fs::exists(folder / "complete", ignored)) return wrappers;
  Result<> done = write_wrappers(side, compilers, wrappers);
  if (done) done = write_file(folder / "complete", "");
  if (!done) return done.error();
  return wrappers;
}

std::string path_without_wrappers() {
  const std::string folders = environment_variable("PATH");
  const fs::path toolkits = toolkits_folder();
  std::vector<std::string> kept;
  for (const std::string_view folder : split(folders, ':')) {
    if (!is_within(folder, toolkits) || !contains(folder, "/hosts/")) kept.emplace_back(folder);
  }
  return join(kept, ":");
}

}  // namespace crosswarp
