// nvcc's front: its variables, and the answers that build systems recognise it by.
#include "nvcc/nvcc.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"
#include "crosswarp/release.h"
#include "nvcc/driver.h"
#include "port/branches.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

constexpr std::string_view nvcc_help = R"(Usage: crosswarp nvcc [OPTIONS] FILE...

Takes nvcc's command line, ports the sources and their headers without changing them, and builds
for AMD GPUs. NVIDIA's architectures, in -arch and -gencode, are passed over.

  -arch=gfx90a, --offload-arch=A   The targets. The default is that of `crosswarp env`,
                                   or $CROSSWARP_ARCH, or gfx942; cpu is the emulator.
  -c, -dc, -dlink, -lib, -run      What to make, as for nvcc.
  -ptx, -cubin, -fatbin            A module for the ported driver API to load.
  -E, -M, -MM, -MD, -MMD           Preprocessed text, and dependency files.
  -v, --dryrun                     Show the commands.

To build a whole project, use `crosswarp env -- make`.
)";

/// Build systems look for the first line's start, and for "release X.Y, VX.Y.Z".
std::string version_text() {
  return fmt::format(
      "nvcc: NVIDIA (R) Cuda compiler driver stand-in, from crosswarp, which builds for AMD GPUs\n"
      "This is not NVIDIA's software.\n"
      "It answers as release {0}, V{0}.0\n"
      "Build cuda_{0}.r{0}/crosswarp_{1}\n",
      cuda_release(), version());
}

/// CMake reads from nvcc's -v the toolkit's folders, the default architecture, and the command
/// with which to link. That is the host compiler's, which ends with the LIBRARIES.
std::string settings_text(const Invocation& call, const CudaSide& side, const fs::path& linker) {
  const std::string libraries = fmt::format("\"-L{}\"", side.library_folder().native());
  std::string text = fmt::format(
      "#$ TOP={0}\n#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n#$ PATH={1}\n"
      "#$ INCLUDES=\"-I{2}\"\n#$ LIBRARIES= {3}\n#$ : as for -arch compute_{4}\n",
      side.root.native(), environment_variable("PATH"), side.include_folder().native(), libraries,
      AssumedCuda().arch / 10);
  if (call.phase == Phase::link) {
    text += fmt::format("#$ \"{}\" {} -lcudart_static -lrt -lpthread -ldl\n", linker.native(),
                        libraries);
  }
  return text;
}

Result<Words> whole_command_line(const Words& arguments) {
  Result<Words> words = split_words(environment_variable("NVCC_PREPEND_FLAGS"));
  const Result<Words> last = split_words(environment_variable("NVCC_APPEND_FLAGS"));
  if (!words || !last) {
    return Error{"a quote in $NVCC_PREPEND_FLAGS or $NVCC_APPEND_FLAGS is never closed",
                 "close it"};
  }
  add_words(*words, arguments);
  add_words(*words, *last);
  return expand_response_files(*words, FlagDialect::nvcc, {});
}

}  // namespace

Result<int> run_nvcc(const Words& arguments, const Console& console) {
  const Result<Words> words = whole_command_line(arguments);
  if (!words) return words.error();
  const Result<Invocation> call = parse_invocation(*words);
  if (!call) return call.error();
  if (call->phase >= Phase::list_targets) {
    const bool lists_code =
        std::ranges::any_of(*words, [](auto& word) { return contains(word, "code"); });
    console.result(
        call->phase == Phase::help ? std::string(nvcc_help)
        : call->phase == Phase::version
            ? version_text()
            : fmt::format("{}_{}\n", lists_code ? "sm" : "compute", AssumedCuda().arch / 10));
    return 0;
  }

  const Result<BuildTargets> targets = choose_targets({.names = call->amd_targets, .wave_size = 0});
  if (!targets) return targets.error();
  const Result<CudaSide> side = cuda_side(*targets);
  if (!side) return side.error();
  if (call->is_verbose) {
    const fs::path linker = find_program(host_compiler_of(*call, SourceLanguage::cpp));
    console.diagnostic(settings_text(*call, *side, linker));
  }
  bypass_wrappers();
  return drive(*call, *side, console);
}

}  // namespace crosswarp
