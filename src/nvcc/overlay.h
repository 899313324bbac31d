#pragma once

#include <set>

#include "env/rocm_side.h"
#include "nvcc/invocation.h"

namespace crosswarp {

/// What a port needs to know of a compiler's command line.
struct UnitInputs {
  std::vector<fs::path> files;  ///< The sources, and then headers that no #include names.
  std::vector<fs::path> folders;
  Words defines;
  bool is_cuda = false;  ///< Whether the first of `files` is compiled as CUDA.
};

/// Reads -I, -D, -include and their like from `flags`, which are clang's or GCC's, and $CPATH.
UnitInputs unit_inputs(const Words& sources, const Words& flags);

/// `flags` without the include folders of a CUDA toolkit, whether NVIDIA's or a stand-in.
Words without_toolkits(const Words& flags);

/// The port of a unit's files. A compiler opens the user's own files and is given the ported text,
/// so its messages, __FILE__, dependency files and debug information all name the originals.
struct Overlay {
  TemporaryFolder folder;  ///< Laid out as runtime/toolkit/cuda/redirect.c expects.
  std::vector<std::pair<fs::path, fs::path>> replaced;  ///< The original, and its port.
  std::set<fs::path> traced;                            ///< All files that were read.
  Words flags;                                          ///< -D and -U, with CUDA's names ported.
  std::vector<Finding> findings;                        ///< With absolute paths, and no notes.
  Words hidden_dependencies;  ///< Inputs that a compiler's own list may lack.
  bool uses_cuda = false;
  bool has_device_code = false;  ///< Only a HIP compiler can take the first file.
  bool needs_clang = false;      ///< GCC cannot prefer the program's own overloads to HIP's.
  bool has_computed_includes = false;

  /// For clang, which needs no redirection.
  Words remapping_flags() const;
};

Result<Overlay> port_overlay(const UnitInputs& inputs, const BuildTargets& targets);

}  // namespace crosswarp
