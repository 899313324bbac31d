// The ROCm half of `crosswarp env`: a folder in the cache that build files take for ROCm.
#pragma once

#include <string>
#include <vector>

#include "env/variables.h"

namespace crosswarp {

/// The name of the target that stands for the emulator.
constexpr std::string_view emulated_target = "cpu";

constexpr const char* targets_variable = "CROSSWARP_ARCH";
constexpr const char* library_headers_variable = "CROSSWARP_LIBRARY_HEADERS";

/// What a build is for.
struct BuildTargets {
  std::vector<std::string> names;         ///< Such as gfx942, or `emulated_target` alone.
  unsigned wave_size = 64;                ///< Of the emulator.
  bool memcheck = false;                  ///< Whether emulated kernels check each access.
  std::vector<fs::path> library_headers;  ///< Folders with hipblas/, hipcub/ and so on.

  bool is_emulated() const { return names.size() == 1 && names.front() == emulated_target; }

  /// `names`, or for the emulator the GPU that it imitates.
  std::vector<std::string> gpu_names() const;
};

/// Checks `given`, and completes it from $CROSSWARP_ARCH (gfx942 without it), $CROSSWARP_WAVE and
/// $CROSSWARP_LIBRARY_HEADERS. A name may be a comma-separated list, and a wave size of 0 is unset.
/// With no argument, it gives the targets of the `crosswarp env` around this process.
Result<BuildTargets> choose_targets(const BuildTargets& given = {.wave_size = 0});

struct RocmSide {
  /// Holds bin/, include/ and lib/, where libamdhip64.so, libhipblas.so and the like can be linked.
  fs::path root;

  /// Takes clang's arguments, and needs none of `variables`. As ROCm's hipcc does, it compiles C++
  /// sources as HIP unless `-x c++` says otherwise, and links the HIP runtime. It builds for the
  /// targets unless `--offload-arch` names others. With `--device-link`, it links only the
  /// device code of `-fgpu-rdc` inputs, into an object that a host compiler can link beside them.
  /// With `--genco` or `--cuda-device-only` it makes a module, or with `-fgpu-rdc` bitcode.
  fs::path hipcc;

  Variables variables;
};

/// Makes the folder unless it is there. Any number of processes may ask at once.
Result<RocmSide> rocm_side(const BuildTargets& targets);

/// Where the stand-in ROCms are kept.
fs::path rocms_folder();

}  // namespace crosswarp
