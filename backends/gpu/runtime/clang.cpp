// The compilers that are programs: clang for an AMD GPU, and clang or the port for the emulator.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/identity.h"
#include "base/process.h"
#include "base/text.h"
#include "gpu/runtime/compiler.h"
#include "gpu/runtime/target.h"
#include "hip_cpu/api/fields.h"
#include "toolchain/toolchain.h"

namespace crosswarp::graph::gpu::runtime {
namespace programs {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Failure failure_of(const Error& error) {
  return {ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED,
          error.help.empty() ? error.message : error.message + ": " + error.help};
}

/// A folder that holds one unit, and the tools that run in it. After a failure they do nothing.
class Workbench {
 public:
  Workbench(const Unit& unit, std::string_view name) : folder_(TemporaryFolder::create()) {
    if (accept(folder_)) accept(write_unit(unit, folder_->path(), name));
  }

  /// Returns what it printed.
  std::string run(const Words& command) {
    if (failure_) return "";
    Result<ProcessOutcome> outcome = run_process({command, folder_->path()});
    if (!accept(outcome)) return "";
    if (outcome->succeeded()) return std::move(outcome->output);
    failure_ = compile_failure(command.front(),
                               outcome->output.empty() ? outcome->ending() : outcome->output);
    return "";
  }

  std::string read(std::string_view name) {
    if (failure_) return "";
    Result<std::string> bytes = read_file(folder_->path() / name);
    return accept(bytes) ? std::move(*bytes) : "";
  }

  void write(std::string_view name, std::string_view bytes) {
    if (!failure_) accept(write_file(folder_->path() / name, bytes, 0644, Placement::direct));
  }

  Outcome<Code> finish(Code code) const {
    return failure_ ? Outcome<Code>(*failure_) : std::move(code);
  }

 private:
  template <class T>
  bool accept(const Result<T>& result) {
    if (!result) failure_ = failure_of(result.error());
    return static_cast<bool>(result);
  }

  Result<TemporaryFolder> folder_;
  std::optional<Failure> failure_;
};

/// Without HIP's headers, which would take ten times as long as a kernel.
Words device_pass(const Toolchain& toolchain, const Target& target) {
  return toolchain.command() + Words{"-x",
                                     "hip",
                                     "--offload-arch=" + target.arch,
                                     "--cuda-device-only",
                                     "--no-gpu-bundle-output",
                                     "-nogpuinc",
                                     "-std=c++17",
                                     "-O3",
                                     "-cuid=graph",
                                     "-mcode-object-version=5",
                                     "-w",
                                     "-fno-color-diagnostics",
                                     "-fno-crash-diagnostics"};
}

/// The assembled toolchain's compiler is a script, beside a link to clang.
std::string identity_of(const Toolchain& toolchain) {
  return fmt::format("{} {} {} {}", toolchain.description, file_identity(toolchain.compiler),
                     file_identity(toolchain.compiler.parent_path() / "clang++"),
                     environment_variable("CCC_OVERRIDE_OPTIONS"));
}

/// The first starts in a third of lld's time.
fs::path find_linker(const Toolchain& toolchain) {
  for (const fs::path& name : {fs::path("ld.bfd"), toolchain.compiler.parent_path() / "ld.lld",
                               fs::path("ld.lld-19"), fs::path("ld")}) {
    if (fs::path found = find_program(name); !found.empty()) return found;
  }
  return "ld.lld";
}

}  // namespace
}  // namespace programs

Outcome<Compiler> clang_compiler(const Target& target) {
  using namespace programs;
  const Result<Toolchain> toolchain = find_toolchain();
  if (!toolchain) return declined(failure_of(toolchain.error()).message);
  const Words command =
      device_pass(*toolchain, target) +
      Words{"-Rpass-analysis=kernel-resource-usage", "-fno-caret-diagnostics", "kernel.hip"};
  const Words assemble = toolchain->command() + Words{"--target=amdgcn-amd-amdhsa",
                                                      "-mcpu=" + target.arch,
                                                      "-mcode-object-version=5",
                                                      "-w",
                                                      "-x",
                                                      "assembler",
                                                      "kernel.s"};
  return Compiler{toolchain->description,
                  fmt::format("{} {}", identity_of(*toolchain), fmt::join(command, " ")),
                  [=](const Unit& unit) {
                    Workbench bench(unit, "kernel.hip");
                    Code code;
                    if (unit.wants_assembly) {
                      code.report = bench.run(command + Words{"-S", "-o", "kernel.s"});
                      code.assembly = bench.read("kernel.s");
                      bench.run(assemble + Words{"-o", "image"});
                    } else {
                      code.report = bench.run(command + Words{"-c", "-o", "image"});
                    }
                    code.image = bench.read("image");
                    return bench.finish(std::move(code));
                  }};
}

std::string disassemble(const std::string& image, const fs::path& folder) {
  for (const fs::path& name :
       {folder / "llvm/bin/llvm-objdump", fs::path("llvm-objdump-19"), fs::path("llvm-objdump")}) {
    const fs::path program = find_program(name);
    if (program.empty()) continue;
    programs::Workbench bench({image}, "image");
    return bench.run({program, "--disassemble", "image"});
  }
  return "";
}

Outcome<Compiler> emulator_compiler(const Target& target, const fs::path& program,
                                    const Emulator& emulator, Memcheck memcheck) {
  using namespace programs;
  const Result<Toolchain> toolchain = find_toolchain();
  if (!toolchain) return declined(failure_of(toolchain.error()).message);
  const bool is_ported = !target.is_amd;
  const Words compile =
      is_ported ? Words{program, "module", "kernel.cu", "-o", "module"}
                : device_pass(*toolchain, target) +
                      Words{"-emit-llvm", "-gline-tables-only", "-ffile-compilation-dir=.",
                            "-c",         "kernel.hip",         "-o",
                            "kernel.bc"};
  Words lower{emulator.lower,
              "kernel.bc",
              "-o",
              "kernel.o",
              "--id",
              emulated_module_id,
              "--shared-limit",
              std::to_string(static_shared_bytes(target))};
  if (memcheck == Memcheck::on) lower.emplace_back("--memcheck");
  const Words link{
      find_linker(*toolchain), "-shared", "--eh-frame-hdr", "-z", "noexecstack", "kernel.o",
      emulator.runtime,        "-o",      "image"};
  static const uint64_t processor = processor_identity();
  return Compiler{
      toolchain->description,
      fmt::format("{} {} {} {} {} {}", target.arch, identity_of(*toolchain),
                  file_identity(emulator.lower, processor), is_ported ? file_identity(program) : 0,
                  fmt::join(compile, " "), fmt::join(lower, " ")),
      [=](const Unit& unit) {
        Workbench bench(unit, is_ported ? "kernel.cu" : "kernel.hip");
        Code code{.report = bench.run(compile)};
        if (is_ported) {
          const std::optional<hip_cpu::Fields> parts = hip_cpu::unpack(bench.read("module"));
          bench.write("kernel.bc", parts && !parts->empty() ? parts->front() : "");
        }
        bench.run(lower);
        bench.run(link);
        code.image = bench.read("image");
        return bench.finish(std::move(code));
      }};
}

}  // namespace crosswarp::graph::gpu::runtime
