#include <algorithm>
#include <memory>

#include "commands.h"
#include "crosswarp/run.h"
#include "machine_option.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

constexpr unsigned most_emulated_devices = 16;

/// The described machine gives the wave size and the number of GPUs, unless an option does.
Result<> emulate_machine(const MachineOption& option, const CLI::App& command,
                         RunOptions& options) {
  if (!option.is_given()) return {};
  const Result<Machine> machine = option.machine();
  if (!machine) return machine.error();
  const std::vector<const Gpu*> gpus = machine->visible(Vendor::amd);
  if (command.count("--wave") == 0) {
    if (gpus.empty() || gpus.front()->lanes == 0) {
      return Error{"the machine has no visible AMD GPU whose wave size is known",
                   "`crosswarp device` shows its GPUs; or give --wave"};
    }
    options.wave_size = gpus.front()->lanes;
  }
  if (command.count("--devices") == 0)
    options.devices = std::clamp<size_t>(gpus.size(), 1, most_emulated_devices);
  return {};
}

int run_program(RunOptions options) {
  options.on_finding = [](const Finding& finding) {
    print_diagnostic(render(finding, "", diagnostic_colour()));
  };
  const Result<RunReport> report = run(options);
  if (!report) return fail(report.error());
  if (!report->summary.empty()) print_diagnostic(report->summary + '\n');
  return report->exit_status;
}

void add_run_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<RunOptions>();
  options->arguments = arguments_after_dashes();
  CLI::App& command =
      *app.add_subcommand("run", "Port a program and run it on an emulated AMD GPU");
  command.footer("Whatever follows -- goes to the program.");
  command.add_option("FILE", options->files, "The program's .cu, .hip, .cpp and .c files")
      ->required()
      ->type_name("");
  command.add_option("--wave", options->wave_size, "Lanes in a wave: 64 (gfx942) or 32 (gfx1100)")
      ->type_name("N");
  const auto add_list = [&](const char* name, auto& values, const char* type, const char* help) {
    command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  add_list("-I", options->include_folders, "DIR", "A folder on the include path");
  add_list("-D", options->defines, "NAME[=VALUE]", "A macro to define");
  add_list("-l", options->libraries, "NAME", "A host library to link");
  add_list("-L", options->library_folders, "DIR", "A folder with such libraries");
  add_list("--library-headers", options->library_headers, "DIR",
           "A folder with hipblas/, hipcub/ and the like");
  command.add_option("-O", options->optimisation, "The optimisation level (default 3)")
      ->type_name("LEVEL")
      ->take_last();
  command.add_option("--std", options->standard, "The C++ standard (default c++17)")
      ->type_name("NAME");
  const auto take_modules = [options](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const size_t equals = pair.find('=');
      if (equals == std::string::npos) throw CLI::ValidationError("--module takes FILE=SOURCE");
      options->modules[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--module", take_modules, "Build SOURCE when the program opens a module named FILE")
      ->type_name("FILE=SOURCE")
      ->allow_extra_args(false);
  command.add_flag("--rdc", options->rdc, "Always link the units' device code together");
  command.add_flag("--memcheck", options->memcheck, "Stop at an out-of-bounds access in a kernel");
  CLI::Option* compare =
      command.add_flag("--compare", options->compare,
                       "Find the first launch that depends on wave size or lane order");
  command
      .add_option("--tolerance", options->tolerance,
                  "The relative difference of floats that --compare allows (default 1e-4)")
      ->type_name("X")
      ->needs(compare);
  command.add_option("--devices", options->devices, "How many GPUs the program sees")
      ->type_name("N")
      ->check(CLI::Range(1U, most_emulated_devices).description(""));
  command.add_flag("--reverse", options->reverse, "Run lanes and waves in reversed order")
      ->excludes(compare);
  command.add_option("--compiler", options->compiler, "The HIP compiler")->type_name("PATH");
  command.add_option("-j,--jobs", options->jobs, "Compilers at once (default: all cores)")
      ->type_name("N")
      ->check(CLI::Range(0, 4096).description(""));
  const auto machine = std::make_shared<MachineOption>();
  machine->add_to(command);
  command.callback([options, machine, &command, &status] {
    const Result<> emulated = emulate_machine(*machine, command, *options);
    status = emulated ? run_program(*options) : fail(emulated.error());
  });
}

const Subcommand run_subcommand("run", add_run_command, Subcommand::Rest::set_aside);

}  // namespace
}  // namespace crosswarp::cli
