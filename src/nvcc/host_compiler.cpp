// A C or C++ compiler of the build keeps its command line. If its sources reach a CUDA header, it
// reads their port, so that they agree with the CUDA units in every type and value.
#include "base/process.h"
#include "base/text.h"
#include "nvcc/driver.h"
#include "toolchain/own_libraries.h"

namespace crosswarp {
namespace {

/// A command line of GCC or clang.
struct HostCommand {
  Words sources;
  Words flags;  ///< Without files, phases and outputs.
  bool links = true;
  bool only_preprocesses = false;
  bool has_phase_of_nvcc = true;
  bool is_for_gpu = false;
};

HostCommand read_host_command(const Words& words) {
  HostCommand command;
  bool is_c_family = false;
  for (const NvccFlag& flag : match_flags(words, FlagDialect::host)) {
    const std::string_view name = flag.option != nullptr ? flag.option->name : flag.word;
    if (name == "-x") is_c_family = is_one_of(flag.value, {"c", "c++", "c-header", "c++-header"});
    command.is_for_gpu |= name.starts_with("-cc1") || name.starts_with("--offload-arch") ||
                          name == "-xhip" ||
                          (name == "-x" && is_one_of(flag.value, {"hip", "cuda"}));
    command.only_preprocesses |= is_one_of(name, {"-E", "-M", "-MM"});
    const bool is_phase = is_one_of(name, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"});
    command.links &= !is_phase;
    command.has_phase_of_nvcc &= !is_one_of(name, {"-S", "-fsyntax-only"}) &&
                                 !(name == "-x" && flag.value.ends_with("-header"));
    std::error_code ignored;
    if (!name.starts_with('-')) {
      const SourceLanguage language = language_of(name);
      const bool is_source =
          is_c_family || language == SourceLanguage::c || language == SourceLanguage::cpp;
      if (is_source && fs::is_regular_file(name, ignored)) command.sources.emplace_back(name);
    } else if (!is_phase && name != "-o" && !name.starts_with("-M") &&
               !name.starts_with("-Wp,-M")) {
      command.flags.emplace_back(flag.word);
      if (flag.uses_next) command.flags.emplace_back(flag.next);
    }
  }
  return command;
}

bool links_cuda_library(const Words& words) {
  return std::ranges::any_of(words, [](std::string_view word) {
    return word.starts_with("-lcu") || word.starts_with("-lnv") || contains(word, "/libcu");
  });
}

/// What goes before the build's own arguments, so that it is found first.
Words link_prefix(const Words& words, const CudaSide& side) {
  Words prefix{"-L" + side.library_folder().native()};
  add_words(prefix, graph_link_flags(words));
  const Result<std::string> run_path = read_file(side.rocm.root / "lib/run_path");
  if (run_path && !run_path->empty())
    add_words(prefix, {"-Xlinker", "-rpath", "-Xlinker", *run_path});
  const bool uses_openmp = std::ranges::any_of(words, [](std::string_view word) {
    return word == "-fopenmp" || word == "-lgomp" || contains(word, "/libgomp.");
  });
  std::error_code missing;
  const fs::path openmp = fs::canonical(side.openmp_library(), missing);
  if (!uses_openmp || missing) return prefix;
  // CUDA units need clang's OpenMP runtime. It serves GCC's code too, and two would not share
  // threads.
  add_words(prefix, {"-Wl,--push-state,--no-as-needed", "-Xlinker", openmp, "-Wl,--pop-state",
                     "-Xlinker", "-rpath", "-Xlinker", openmp.parent_path()});
  return prefix;
}

}  // namespace

Result<int> run_host_compiler(const Words& command, const Console& console) {
  if (command.empty()) return Error{"no compiler is named", "use `crosswarp env -- COMMAND`"};
  bypass_wrappers();
  const ToolRunner runner{console};
  Result<Words> words = expand_response_files(std::span(command).subspan(1), FlagDialect::host, {});
  // With an overlay, the caller has done the port already.
  if (!words || !environment_variable(overlay_variable).empty()) return runner.run(command);
  const HostCommand host = read_host_command(*words);
  const bool links_cuda = host.links && links_cuda_library(*words);
  if (host.is_for_gpu || (host.sources.empty() && !links_cuda)) return runner.run(command);

  const Result<BuildTargets> targets = choose_targets();
  if (!targets) return targets.error();
  const Result<CudaSide> side = cuda_side(*targets);
  if (!side) return side.error();
  const Words prefix = links_cuda ? link_prefix(*words, *side) : Words();
  Words unported = command;
  unported.insert(unported.begin() + 1, prefix.begin(), prefix.end());
  if (host.sources.empty()) return runner.run(unported);

  const Result<PortedCompiler> compiler =
      PortedCompiler::for_host(*side, command.front(), host.flags, host.sources);
  if (!compiler) return compiler.error();
  if (!compiler->overlay().uses_cuda) {
    add_words(unported, compiler->overlay().flags);
    return runner.run(unported);
  }
  const Overlay& overlay = compiler->overlay();
  if ((overlay.has_device_code || overlay.needs_clang) && host.has_phase_of_nvcc) {
    const Result<Invocation> call = parse_invocation(*words, FlagDialect::host);
    return call ? drive(*call, *side, console) : call.error();
  }
  words->insert(words->begin(), prefix.begin(), prefix.end());
  return compiler->run(
      compiler->command(*words), runner,
      host.only_preprocesses ? PortedCompiler::Findings::withheld : PortedCompiler::Findings::told);
}

}  // namespace crosswarp
