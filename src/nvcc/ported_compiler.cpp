#include "nvcc/ported_compiler.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/text.h"
#include "emulate/execute.h"
#include "env/host_compilers.h"
#include "nvcc/compiled_lines.h"
#include "nvcc/dependency_file.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

/// Each round finds the headers that those of the last one name through macros.
constexpr int most_include_rounds = 4;

Result<int> run_tool(const Words& command, const Variables& variables, int output = -1) {
  const fs::path program = find_program(command.front());
  if (program.empty()) {
    return Error{fmt::format("cannot run {}: there is no such executable", command.front()),
                 "install it, or check its path and permissions"};
  }
  const Result<ProcessOutcome> outcome =
      execute({program, command, variables.changed(), -1, output});
  if (!outcome) return outcome.error();
  return outcome->signal != 0 ? 128 + outcome->signal : outcome->exit_status;
}

/// What these are about stays in the text, and no compiler takes it unless it goes unused.
bool is_refused_by_compiler(const Finding& finding) {
  return is_one_of(finding.kind->id, {"no-hip-twin", "signature-differs", "inline-ptx",
                                      "overloads-merge", "device-library", "cudnn-older-api"});
}

/// False if any is an error.
bool tell_findings(std::vector<Finding> findings, const Console& console) {
  const auto key = [](const Finding& f) { return std::tie(f.file, f.line, f.column, f.message); };
  std::ranges::sort(findings, {}, key);
  findings.erase(std::ranges::unique(findings, {}, key).begin(), findings.end());
  const fs::path here = real_path(".");
  bool is_sound = true;
  for (Finding& finding : findings) {
    const fs::path file = finding.file;
    if (is_within(file, here)) finding.file = file.lexically_relative(here);
    is_sound &= finding.kind->severity != Severity::error;
    console.finding(finding);
  }
  return is_sound;
}

std::string shown_word(const std::string& word) {
  return word.find_first_of(" \t\n\"'\\$;&|<>()*?#") == std::string::npos ? word : quote_word(word);
}

}  // namespace

Result<int> ToolRunner::run(const Words& command, const Variables& variables) const {
  if (is_verbose) {
    std::string line = "#$";
    for (const std::string& word : command) line += " " + shown_word(word);
    console.diagnostic(line + "\n");
  }
  return is_dry_run ? 0 : run_tool(command, variables);
}

void bypass_wrappers() {
  Variables variables;
  variables.set("PATH", path_without_wrappers());
  variables.set(redirect_programs_variable, "");
  variables.apply();
}

PortedCompiler::PortedCompiler(const CudaSide& side, std::string compiler, Words flags,
                               Words sources)
    : side_(side),
      compiler_(std::move(compiler)),
      flags_(std::move(flags)),
      sources_(std::move(sources)) {}

Result<PortedCompiler> PortedCompiler::for_cuda(const CudaSide& side, const Words& flags,
                                                const std::string& source) {
  PortedCompiler compiler(side, side.rocm.hipcc, flags, {source});
  compiler.is_hip_ = true;
  if (const Result<> ported = compiler.port(true); !ported) return ported.error();
  return compiler;
}

Result<PortedCompiler> PortedCompiler::for_host(const CudaSide& side, const std::string& compiler,
                                                const Words& flags, const Words& sources) {
  PortedCompiler host(side, compiler, flags, sources);
  if (const Result<> ported = host.port(false); !ported) return ported.error();
  return host;
}

Result<> PortedCompiler::port(bool is_cuda) {
  UnitInputs inputs = unit_inputs(sources_, flags_);
  inputs.is_cuda = is_cuda;
  std::vector<fs::path> own_folders = inputs.folders;
  for (const fs::path& file : inputs.files) own_folders.push_back(real_path(file.parent_path()));
  for (int round = 0; round < most_include_rounds; ++round) {
    Result<Overlay> overlay = port_overlay(inputs, side_.targets);
    if (!overlay) return overlay.error();
    overlay_ = std::make_unique<Overlay>(std::move(*overlay));
    if (!overlay_->uses_cuda || !overlay_->has_computed_includes) break;

    // Only a preprocessor can tell which file `#include MACRO` names.
    const size_t known = inputs.files.size();
    const Result<std::string> listed = output_of({"-M", "-MG"});
    for (const std::string& name : listed ? read_dependencies(*listed) : Words()) {
      const fs::path file = real_path(fs::path(name).parent_path()) / fs::path(name).filename();
      const bool is_own =
          !is_within(file, real_path(cache_folder())) &&
          (!name.starts_with('/') || std::ranges::any_of(own_folders, [&](const fs::path& folder) {
            return name.starts_with(folder.native()) || is_within(file, folder);
          }));
      std::error_code ignored;
      if (is_own && !overlay_->traced.contains(file) && fs::is_regular_file(file, ignored)) {
        inputs.files.push_back(file);
      }
    }
    if (inputs.files.size() == known) break;
  }
  return {};
}

Words PortedCompiler::command(const Words& arguments) const {
  Words words{compiler_};
  if (is_hip_) add_words(words, {"-include", "crosswarp/nvcc.h"});
  add_words(words, {"-isystem", side_.include_folder()});
  add_words(words, without_toolkits(arguments));
  add_words(words, overlay_->flags);
  if (is_clang()) add_words(words, overlay_->remapping_flags());
  if (!overlay_->uses_cuda) return words;
  // HIP marks every status as one that must be read, and its names draw other warnings than CUDA's.
  add_words(words, {is_clang() ? "-Wno-unused-value" : "-Wno-unused-result", "-Wno-error",
                    "-D__HIP_PLATFORM_AMD__"});
  return words;
}

Words PortedCompiler::usual_command(const Words& more) const {
  Words arguments = flags_;
  add_words(arguments, sources_);
  add_words(arguments, more);
  return command(arguments);
}

Variables PortedCompiler::variables() const {
  Variables variables;
  if (is_clang() || !overlay_->uses_cuda || overlay_->replaced.empty()) return variables;
  side_.preload_redirection(variables);
  variables.set(overlay_variable, overlay_->folder.path());
  return variables;
}

/// What the preprocessor writes with `options`, for the host and then for the device.
Result<std::string> PortedCompiler::output_of(const Words& options) const {
  const fs::path file = overlay_->folder.path() / "preprocessed";
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  std::vector<Words> passes;
  for (const std::string& source : sources_) passes.push_back({source});
  if (is_hip_) passes = {{sources_[0], "--cuda-host-only"}, {sources_[0], "--cuda-device-only"}};
  std::string output;
  for (const Words& pass : passes) {
    Words arguments = flags_;
    add_words(arguments, pass);
    add_words(arguments, options);
    add_words(arguments, {"-o", file});
    const Result<int> status = run_tool(command(arguments), variables(), nowhere.get());
    if (!status) return status.error();
    if (*status != 0) return Error{"the preprocessor failed", "see the compiler's messages"};
    const Result<std::string> text = read_file(file);
    if (!text) return text.error();
    output += *text;
  }
  return output;
}

std::vector<Finding> PortedCompiler::compiled_findings(std::vector<Finding> findings) const {
  if (findings.empty()) return findings;
  const Result<std::string> preprocessed = output_of({"-E", "-dD", "-dI"});
  if (!preprocessed) return findings;
  CompiledLines lines;
  lines.add(*preprocessed);
  std::erase_if(findings, [&](const Finding& finding) { return !lines.holds(finding); });
  return findings;
}

Result<int> PortedCompiler::run(const Words& command, const ToolRunner& runner,
                                Findings findings) const {
  std::vector<Finding> first;
  std::vector<Finding> after_failure;
  if (overlay_->uses_cuda && !runner.is_dry_run) {
    for (const Finding& finding : overlay_->findings) {
      const bool waits = findings == Findings::withheld || is_refused_by_compiler(finding);
      (waits ? after_failure : first).push_back(finding);
    }
  }
  if (!tell_findings(compiled_findings(first), runner.console)) {
    tell_findings(compiled_findings(after_failure), runner.console);
    return status_of_findings;
  }
  Result<int> status = runner.run(command, variables());
  if (status && *status != 0) tell_findings(compiled_findings(after_failure), runner.console);
  return status;
}

}  // namespace crosswarp
