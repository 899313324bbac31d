#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/gpu_target.h"
#include "doctor/exam.h"

namespace crosswarp::doctor {

/// A loaded file with kernels that one GPU cannot run.
struct CodeGap {
  const Root* root = nullptr;
  const loader::LoadedFile* file = nullptr;
  const binary::GpuTarget* gpu = nullptr;   ///< Null if no GPU could run them with this driver.
  std::vector<binary::CodeTarget> targets;  ///< All that the file has for that vendor.

  /// The oldest PTX that suits the GPU, if there is any. The driver is too old for it.
  std::optional<binary::CodeTarget> ptx;

  /// Whether the file is a root or in a root's package, and not a library that `root` brings.
  bool is_own = false;
  Severity severity = Severity::error;
  std::string excuse;  ///< Why it is less than an error.
};

/// The gaps that one other build would mend, those in the build's own files first.
using CodeGaps = std::vector<CodeGap>;

void report_gpu_code_missing(Exam& exam, const CodeGaps& gaps);
void report_ptx_too_new(Exam& exam, const CodeGaps& gaps);

/// Reports `message`, with the files that have the same gap and the root that loads them.
void report_gaps(Exam& exam, const FindingKind& kind, const CodeGaps& gaps, std::string message,
                 std::string fix);

/// "sm_80, sm_90 and compute_90".
std::string target_names(const CodeGap& gap);

/// How to get machine code for the GPU: another build, or the compiler's flag.
std::string build_step(const Exam& exam, const CodeGaps& gaps);

/// Sets HSA_OVERRIDE_GFX_VERSION to one of the `present` processors whose code `gpu` can run.
/// Empty if there is none.
std::string override_command(const binary::GpuTarget& gpu, const std::vector<std::string>& present);

}  // namespace crosswarp::doctor
