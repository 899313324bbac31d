#include <unistd.h>

#include <memory>

#include "commands.h"
#include "crosswarp/doctor.h"
#include "machine_option.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct DoctorArguments {
  std::vector<std::string> targets;
  DoctorOptions options;
  MachineOption machine;
  bool json = false;
  bool markdown = false;
  bool strict = false;
};

int run_doctor(DoctorArguments& arguments) {
  DoctorOptions& options = arguments.options;
  options.targets.assign(arguments.targets.begin(), arguments.targets.end());
  if (arguments.machine.is_given()) {
    const Result<Machine> machine = arguments.machine.machine();
    if (!machine) return fail(machine.error());
    options.machine = *machine;
  }
  const Result<DoctorReport> report = diagnose(options);
  if (!report) return fail(report.error());
  if (arguments.json) {
    print_result(to_json(*report));
  } else if (arguments.markdown) {
    print_result(to_markdown(*report));
  } else {
    if (options.targets.empty()) print_result(describe_setting(*report) + "\n");
    const Colour colour = isatty(STDOUT_FILENO) != 0 ? diagnostic_colour() : Colour::off;
    print_result(describe_findings(*report, colour));
  }
  const bool fails = report->count(Severity::error) > 0 ||
                     (arguments.strict && report->count(Severity::warning) > 0);
  return fails ? exit_findings : exit_done;
}

void add_doctor_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<DoctorArguments>();
  CLI::App& command = *app.add_subcommand(
      "doctor", "Say why a GPU program or Python environment will not load, and how to mend it");
  command
      .add_option("TARGET", arguments->targets,
                  "A program, a library, an environment or its site-packages; by default the "
                  "active environment")
      ->type_name("");
  command
      .add_option("--arch", arguments->options.archs,
                  "Answer for this GPU, not the machine's: sm_90, gfx90a:xnack+, MI300X")
      ->type_name("GPU")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--driver", arguments->options.driver,
                  "Answer for this NVIDIA driver, not the machine's: 535.104.05")
      ->type_name("VERSION");
  arguments->machine.add_to(command);
  CLI::Option* json = command.add_flag("--json", arguments->json, "Print the report as JSON");
  command
      .add_flag("--report", arguments->markdown,
                "Print Markdown for a bug report, without home folders and user names")
      ->excludes(json);
  command.add_flag("--strict", arguments->strict, "Exit with 1 for a warning too");
  command.callback([arguments, &status] { status = run_doctor(*arguments); });
}

const Subcommand doctor_subcommand("doctor", add_doctor_command);

}  // namespace
}  // namespace crosswarp::cli
