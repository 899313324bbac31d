#include <fmt/core.h>

#include <memory>

#include "base/process.h"
#include "commands.h"
#include "env/cuda_side.h"
#include "machine_option.h"
#include "terminal.h"
#include "toolchain/words.h"

namespace crosswarp::cli {
namespace {

struct EnvRequest {
  BuildTargets targets{.wave_size = 0};
  MachineOption machine;
  bool keeps_paths = false;
  std::vector<std::string> command;
};

int become_command(std::vector<std::string> command) {
  const fs::path program = find_program(command.front());
  if (program.empty()) {
    return fail({fmt::format("cannot run {}: there is no such executable", command.front()),
                 "install it, or check its path and permissions"});
  }
  return fail(replace_process(program, std::move(command)));
}

int run_in_env(EnvRequest request, bool has_machine_option) {
  if (has_machine_option && request.targets.names.empty()) {
    const Result<std::vector<std::string>> names = request.machine.amd_targets({});
    if (!names) return fail(names.error());
    request.targets.names = *names;
  }
  const Result<BuildTargets> targets = choose_targets(request.targets);
  if (!targets) return fail(targets.error());
  const Result<Variables> variables =
      build_variables(*targets, request.keeps_paths ? Redirection::off : Redirection::on);
  if (!variables) return fail(variables.error());
  if (!request.command.empty()) {
    variables->apply();
    return become_command(request.command);
  }
  for (const auto& [name, value] : variables->changed()) {
    print_result(fmt::format("export {}={}\n", name, quote_word(value)));
  }
  return exit_done;
}

void add_env_command(CLI::App& app, int& status) {
  const auto request = std::make_shared<EnvRequest>();
  request->command = arguments_after_dashes();
  CLI::App& command = *app.add_subcommand("env", "Run an unchanged CUDA build, for AMD GPUs");
  command.footer(
      "The build follows --, as in `crosswarp env --arch gfx90a -- make -j8`.\n"
      "Without one, the variables are printed, for a shell to evaluate.");
  command
      .add_option("--arch", request->targets.names,
                  "The targets (default gfx942), or cpu for the emulator")
      ->type_name("A")
      ->allow_extra_args(false);
  command.add_option("--wave", request->targets.wave_size, "Lanes in an emulated wave: 64 or 32")
      ->type_name("N");
  command.add_flag("--memcheck", request->targets.memcheck,
                   "Have emulated kernels stop at an out-of-bounds access");
  command
      .add_option("--library-headers", request->targets.library_headers,
                  "A folder with hipblas/, hipcub/ and the like")
      ->type_name("DIR")
      ->allow_extra_args(false);
  command.add_flag("--no-redirect", request->keeps_paths,
                   "Leave alone /usr/local/cuda, and compilers named by their whole path");
  const CLI::Option* machine = request->machine.add_to(command);
  command.callback(
      [request, machine, &status] { status = run_in_env(*request, machine->count() != 0); });
}

const Subcommand env_subcommand("env", add_env_command, Subcommand::Rest::set_aside);

}  // namespace
}  // namespace crosswarp::cli
