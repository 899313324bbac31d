// The CUDA half of `crosswarp env`: a folder in the cache that build files take for the toolkit.
#pragma once

#include <string>
#include <string_view>

#include "env/rocm_side.h"

namespace crosswarp {

/// The variables that runtime/toolkit/cuda/redirect.c reads.
constexpr const char* redirect_cuda_variable = "CROSSWARP_REDIRECT_CUDA";
constexpr const char* redirect_programs_variable = "CROSSWARP_REDIRECT_PROGRAMS";
constexpr const char* overlay_variable = "CROSSWARP_OVERLAY";

/// In $NVCC_APPEND_FLAGS, this makes NVIDIA's nvcc fail, should a build reach it after all.
constexpr std::string_view nvidia_stopper =
    "--this-is-NVIDIAs-nvcc-but-under-crosswarp-env-the-build-must-call-the-one-on-PATH";

struct CudaSide {
  fs::path root;
  BuildTargets targets;
  RocmSide rocm;

  fs::path nvcc() const { return root / "bin/nvcc"; }
  fs::path include_folder() const { return root / "include"; }
  fs::path library_folder() const { return root / "lib64"; }

  /// The runtime that clang's OpenMP code needs. It may not exist.
  fs::path openmp_library() const { return root / "lib64/llvm/libomp.so"; }

  /// A shell script that runs `crosswarp ARGUMENTS...` for these targets, wherever it is called.
  std::string script_for(const std::vector<std::string>& arguments) const;

  /// Has programs load redirect.c.
  void preload_redirection(Variables& variables) const;
};

/// Makes the folder unless it is there. Any number of processes may ask at once.
Result<CudaSide> cuda_side(const BuildTargets& targets);

/// The release of CUDA that the toolkit claims, such as "12.0": the one that ported code sees.
std::string cuda_release();

/// Where the stand-in toolkits and the host compilers' wrappers are kept.
fs::path toolkits_folder();

enum class Redirection : uint8_t { off, on };

/// All that `crosswarp env` sets, for both toolkits.
Result<Variables> build_variables(const BuildTargets& targets, Redirection redirection);

}  // namespace crosswarp
