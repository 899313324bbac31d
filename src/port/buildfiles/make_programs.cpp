#include "port/buildfiles/make_programs.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/word_port.h"

namespace crosswarp {

bool port_make_probe(BuildFile& file, const ShellCommand& command, const MakeLine* rule) {
  const std::string_view text = from_to(command.name(), command.words.back());
  const std::string_view name = last_part(command.name());
  const bool is_nvcc = command.compilers.nvcc && !command.compilers.host;
  const auto asks = [&](std::string_view flag) {
    return is_nvcc && rule == nullptr &&
           std::ranges::any_of(command.arguments(),
                               [&](std::string_view word) { return flag_name(word) == flag; });
  };
  std::string_view answer;
  if (asks("-V")) answer = "$(CROSSWARP_CUDA_RELEASE)";
  if (asks("-arch-ls")) answer = "echo compute_$(subst .,,$(CROSSWARP_CAPABILITY))";
  if (asks("-code-ls")) answer = "echo sm_$(subst .,,$(CROSSWARP_CAPABILITY))";
  if (name == "__nvcc_device_query") answer = "echo $(subst .,,$(CROSSWARP_CAPABILITY))";
  if (name == "nvidia-smi" && contains(text, "=compute_cap ")) {
    answer = contains(text, "noheader") ? "echo $(CROSSWARP_CAPABILITY)"
                                        : "printf 'compute_cap\\n$(CROSSWARP_CAPABILITY)\\n'";
  }
  if (answer.empty()) return false;
  file.report(build_probe_kind, command.name(), "this now gets a fixed answer");
  file.replace(text, std::string(answer));
  return true;
}

void report_unknown_compiler(BuildFile& file, const MakeScope& scope, const ShellCommand& command,
                             const MakeLine* rule) {
  const std::string_view variable = sole_make_variable(command.words[0]);
  if (variable.empty() || scope.is_defined(variable) || variable == "HIPCC" ||
      std::ranges::count(command.words, "-o") + std::ranges::count(command.words, "-c") == 0) {
    return;
  }
  const auto is_cuda = [](std::string_view word) { return word.ends_with(".cu"); };
  const std::string_view text = from_to(command.words.front(), command.words.back());
  if (contains(text, "CROSSWARP_") || std::ranges::none_of(scope.expand(text, rule), is_cuda))
    return;
  file.report(build_step_kind, command.words[0],
              fmt::format("no Makefile of this build sets {}, which is given a .cu file", variable),
              "if it is nvcc, set it so in the Makefile and port again");
}

}  // namespace crosswarp
