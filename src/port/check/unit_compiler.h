#pragma once

#include <chrono>
#include <ctime>

#include "port/check/diagnostics.h"
#include "port/check/inputs.h"
#include "port/check/unit_flags.h"
#include "toolchain/compiler_probe.h"

namespace crosswarp {

/// What became of one unit on one target. Without errors or a breakdown, it compiled.
struct Compilation {
  std::vector<CompilerError> errors;
  std::string breakdown;   ///< Why the compiler gave no verdict.
  std::string rdc_symbol;  ///< A device symbol for whose sake it needed -fgpu-rdc.
  bool cached = false;
};

/// Runs the compiler in the ported root, or recalls what it said. Threads may share one.
class UnitCompiler {
 public:
  UnitCompiler(const Toolchain& toolchain, CompilerFacts facts, const fs::path& ported_root,
               std::chrono::seconds timeout);

  /// `arch` is ignored for a unit without device code. An Error means that no unit could compile.
  Result<Compilation> compile(const CompileUnit& unit, const UnitFlags& flags,
                              const std::string& arch);

 private:
  Result<Compilation> run_cached(const CompileUnit& unit, const UnitFlags& flags,
                                 const std::vector<std::string>& target_arguments);
  bool changed_during_check(const Inputs& inputs) const;

  const Toolchain& toolchain_;
  CompilerFacts facts_;
  fs::path root_;
  std::chrono::seconds timeout_;
  InputHasher hasher_;
  timespec started_{};
};

}  // namespace crosswarp
