// The folder's path depends on what it is for, so configured builds keep finding it. Its stamp
// depends on what it is made from, and when that changes it is brought up to date in place.
#include "env/rocm_side.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "emulate/build_cache.h"
#include "emulate/steps.h"
#include "env/rocm/folder.h"
#include "hip_cpu/api/protocol.h"
#include "toolchain/compiler_probe.h"

namespace crosswarp {
namespace {

using stand_in_rocm::Side;

Result<Rocm> hip_of(const Toolchain& toolchain) {
  if (std::optional<Rocm> hip = rocm_around(toolchain.compiler)) return std::move(*hip);
  const Result<CompilerFacts> facts = probe_compiler(toolchain);
  if (!facts) return facts.error();
  for (const fs::path& folder : facts->system_folders) {
    if (std::optional<Rocm> hip = rocm_at(real_path(folder).parent_path())) return std::move(*hip);
  }
  return Error{fmt::format("there are no HIP headers beside {}", toolchain.compiler.native()),
               "name ROCm's own compiler in CROSSWARP_HIPCXX, or unset that and run `crosswarp "
               "toolchain install`"};
}

std::string header_list(const BuildTargets& targets) {
  const std::vector<std::string> folders(targets.library_headers.begin(),
                                         targets.library_headers.end());
  return join(folders, ":");
}

Result<fs::path> root_for(const BuildTargets& targets, const Toolchain& toolchain) {
  const std::string purpose = fmt::format(
      "{}\n{}\n{} {} {}\n{}", own_program().native(), toolchain.compiler.native(),
      join(targets.names, ","), targets.wave_size, targets.memcheck, header_list(targets));
  const uint64_t key = hash_bytes(purpose, targets.is_emulated() ? processor_identity() : 0);
  fs::path root = rocms_folder() / to_hex(key);
  if (root.native().find_first_of(":;,\"\\\n") == std::string::npos) return root;
  return Error{fmt::format("PATH, CMake and linkers cannot all name {}", root.native()),
               "set CROSSWARP_CACHE_DIR to a folder with none of : ; , \" \\ in its path"};
}

Result<std::string> stamp_for(const BuildTargets& targets, const Toolchain& toolchain,
                              const Rocm& hip) {
  Result<std::vector<fs::path>> sources = stand_in_rocm::header_folders(targets, hip);
  if (!sources) return sources.error();
  sources->insert(sources->end(), {own_program(), toolchain.compiler, hip.root / "bin/clang++",
                                   stand_in_rocm::installed_library_folder(hip)});
  if (const Result<Emulator> emulator = find_emulator(); emulator && targets.is_emulated()) {
    sources->insert(sources->end(),
                    {emulator->lower, emulator->runtime, emulator->prelude, emulator->blas});
  }
  uint64_t stamp = 0;
  for (const fs::path& source : *sources) stamp = file_identity(source, stamp);
  return to_hex(stamp);
}

std::string run_path_for(const BuildTargets& targets, const fs::path& root, const Rocm& hip) {
  if (targets.is_emulated()) return "";
  const fs::path installed = stand_in_rocm::installed_library_folder(hip);
  return fmt::format("{}:{}", installed.empty() ? "/opt/rocm/lib" : installed.native(),
                     (root / "lib").native());
}

Result<> bring_up_to_date(const Side& side, const Rocm& hip) {
  const auto is_current = [&] {
    const Result<Side> stored = stand_in_rocm::load_side(side.root);
    return stored && stored->stamp == side.stamp;
  };
  if (is_current()) return {};
  if (Result<> made = make_folders(side.root); !made) return made;
  const Result<Descriptor> lock = lock_folder(side.root);
  if (!lock) return lock.error();
  // Whoever held the lock may have done the work.
  return is_current() ? Result<>() : stand_in_rocm::fill_folder(side, hip);
}

Variables variables_for(const Side& side, const Rocm& hip) {
  const BuildTargets& targets = side.targets;
  Variables variables;
  variables.set(targets_variable, join(targets.names, ","));
  variables.set(library_headers_variable, header_list(targets));
  // ROCM_PATH may have been how the real compiler was found.
  variables.set("CROSSWARP_HIPCXX", side.compiler.front());
  if (targets.is_emulated()) {
    variables.set(hip_cpu::wave_variable, std::to_string(targets.wave_size));
    if (targets.memcheck) variables.set(hip_cpu::memcheck_variable, "1");
  }

  for (const char* name : {"ROCM_PATH", "ROCM_HOME", "HIP_PATH"}) variables.set(name, side.root);
  variables.set("HIP_PLATFORM", "amd");
  variables.set("HIP_CLANG_PATH", side.root / "llvm/bin");
  variables.set("HIPCXX", side.root / "llvm/bin/clang++");
  variables.set("HCC_AMDGPU_TARGET", join(targets.gpu_names(), ","));
  for (const char* name : {"GPU_TARGETS", "PYTORCH_ROCM_ARCH"}) {
    variables.set(name, join(targets.gpu_names(), ";"));
  }
  variables.prepend("PATH", side.root / "bin");
  variables.prepend("LIBRARY_PATH", side.root / stand_in_rocm::searched_libraries);
  variables.prepend("CMAKE_PREFIX_PATH", side.root);
  if (!targets.is_emulated() && !stand_in_rocm::installed_library_folder(hip).empty()) {
    variables.append("CMAKE_PREFIX_PATH", hip.root);
  }
  return variables;
}

}  // namespace

fs::path rocms_folder() { return real_path(cache_folder()) / "rocm-1"; }

Result<RocmSide> rocm_side(const BuildTargets& targets) {
  const Result<Toolchain> toolchain = find_toolchain();
  if (!toolchain) return toolchain.error();
  const Result<Rocm> hip = hip_of(*toolchain);
  if (!hip) return hip.error();
  const Result<fs::path> root = root_for(targets, *toolchain);
  if (!root) return root.error();
  Result<std::string> stamp = stamp_for(targets, *toolchain, *hip);
  if (!stamp) return stamp.error();

  const Side side{*root, targets, toolchain->command(), run_path_for(targets, *root, *hip),
                  std::move(*stamp)};
  if (const Result<> ready = bring_up_to_date(side, *hip); !ready) return ready.error();
  return RocmSide{*root, *root / "bin/hipcc", variables_for(side, *hip)};
}

}  // namespace crosswarp
