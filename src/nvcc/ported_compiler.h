#pragma once

#include <memory>

#include "env/cuda_side.h"
#include "nvcc/nvcc.h"
#include "nvcc/overlay.h"

namespace crosswarp {

/// The exit status after a finding of severity error.
constexpr int status_of_findings = 1;

/// Runs the tools of one command, with this process's streams.
struct ToolRunner {
  const Console& console;
  bool is_verbose = false;  ///< Each command is shown first, as nvcc shows its own.
  bool is_dry_run = false;

  /// Returns the exit status.
  Result<int> run(const Words& command, const Variables& variables = {}) const;
};

/// Takes the compilers' wrappers out of this process's environment, so that its tools are real.
void bypass_wrappers();

/// A compiler with its flags and sources, which reads their port.
class PortedCompiler {
 public:
  /// For hipcc, and one source.
  static Result<PortedCompiler> for_cuda(const CudaSide& side, const Words& flags,
                                         const std::string& source);

  /// For a C or C++ compiler. `flags` have no sources, outputs or phases.
  static Result<PortedCompiler> for_host(const CudaSide& side, const std::string& compiler,
                                         const Words& flags, const Words& sources);

  const Overlay& overlay() const { return *overlay_; }

  /// The whole command, for `arguments` that a build gave to the compiler.
  Words command(const Words& arguments) const;

  /// The same, with the flags and sources from above and then `more`.
  Words usual_command(const Words& more) const;

  enum class Findings : uint8_t { withheld, told };

  /// Runs one of those commands. Findings in the code that it compiles come first, and an error
  /// among them stops it. Those that name what the compiler will refuse are told only if it does.
  Result<int> run(const Words& command, const ToolRunner& runner, Findings findings) const;

 private:
  PortedCompiler(const CudaSide& side, std::string compiler, Words flags, Words sources);

  bool is_clang() const { return compiler_ == side_.rocm.hipcc; }
  Result<> port(bool is_cuda);
  Variables variables() const;
  Result<std::string> output_of(const Words& options) const;
  std::vector<Finding> compiled_findings(std::vector<Finding> findings) const;

  const CudaSide& side_;
  std::string compiler_;
  Words flags_;
  Words sources_;
  bool is_hip_ = false;
  std::unique_ptr<Overlay> overlay_;
};

}  // namespace crosswarp
