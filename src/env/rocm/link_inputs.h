// What the objects and archives of a link hold in the way of device code.
#pragma once

#include <set>

#include "env/rocm/side.h"

namespace crosswarp::stand_in_rocm {

/// An object that was compiled with -fgpu-rdc.
struct RelocatableUnit {
  std::string name;  ///< For people: "a.o" or "libb.a(b.o)".
  Words parts;       ///< The object itself; for the emulator, the bitcode in it.
  Words targets;     ///< The GPUs that it has code for.
};

struct LinkInputs {
  std::vector<RelocatableUnit> units;

  /// The symbols through which their host code finds the linked device code.
  std::set<std::string> hooks;
  bool has_undefined_hook = false;

  /// Some device code is in a form that only clang can link: LTO, or its new offloading driver's.
  bool needs_clang = false;
};

/// Reads the objects and archives that `line` names, also through -l and -Wl. What cannot be read
/// is left for the linker to report. Code for the other kind of target is an Error.
Result<LinkInputs> read_link_inputs(const ClangLine& line, const BuildTargets& targets);

}  // namespace crosswarp::stand_in_rocm
