#include <cstdlib>
#include <memory>

#include "base/files.h"
#include "commands.h"
#include "crosswarp/preload.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct ExecArguments {
  std::string stack;
  std::vector<std::string> libraries;
  std::vector<std::string> targets;
  std::vector<std::string> folders;
  std::string environment;
  bool no_system = false;
  bool dry_run = false;
  bool json = false;
  bool verbose = false;
  bool strict = false;
};

Result<PreloadReport> plan_exec(const ExecArguments& arguments, const std::string& program) {
  PreloadOptions options{.libraries = arguments.libraries,
                         .targets = {arguments.targets.begin(), arguments.targets.end()},
                         .folders = {arguments.folders.begin(), arguments.folders.end()},
                         .environment = arguments.environment,
                         .search_system = !arguments.no_system};
  if (!arguments.stack.empty()) {
    const Result<GpuStack> stack = parse_gpu_stack(arguments.stack);
    if (!stack) return stack.error();
    options.stack = *stack;
  }
  return plan_launch(program, std::move(options));
}

int run_exec(const ExecArguments& arguments) {
  const std::vector<std::string>& command = arguments_after_dashes();
  const bool only_reports = arguments.dry_run || arguments.json;
  if (command.empty() && !only_reports) {
    return fail(
        {"there is no command to run", "give it after --: crosswarp exec -- python app.py"});
  }
  const Result<PreloadReport> report = plan_exec(arguments, command.empty() ? "sh" : command[0]);
  if (!report) return fail(report.error());
  const bool is_clean = report->ok() && (!arguments.strict || describe_faults(*report).empty());
  if (only_reports) {
    print_result(arguments.json ? to_json(*report) : describe(*report));
    return is_clean ? exit_done : exit_findings;
  }
  print_diagnostic(arguments.verbose || !report->stack ? describe(*report)
                                                       : describe_faults(*report));
  if (arguments.strict && !is_clean) return exit_findings;

  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs.
  for (const auto& [name, value] : report->variables) setenv(name.c_str(), value.c_str(), 1);
  return fail(replace_process(command[0], command));
}

void add_exec_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<ExecArguments>();
  CLI::App* command = app.add_subcommand(
      "exec", "Start a program with one consistent set of CUDA or ROCm libraries");
  command->footer("The program follows --, as in: crosswarp exec -- python serve.py");
  command->add_option("--stack", arguments->stack, "cuda11, cuda12, cuda13 or rocm")
      ->type_name("STACK");
  command
      ->add_option("--library", arguments->libraries, "Only these, such as cudnn or libnccl.so.2")
      ->type_name("NAME")
      ->delimiter(',');
  command->add_option("--for", arguments->targets, "Serve this program or library")
      ->type_name("FILE");
  command->add_option("--from", arguments->folders, "Search this folder first")->type_name("DIR");
  command->add_option("--env", arguments->environment, "The environment whose wheels to use")
      ->type_name("DIR");
  command->add_flag("--no-system", arguments->no_system,
                    "Leave out LD_LIBRARY_PATH, toolkits and the system's folders");
  command->add_flag("--dry-run", arguments->dry_run, "Print the set, and run nothing");
  command->add_flag("--json", arguments->json, "The same as JSON");
  command->add_flag("-v,--verbose", arguments->verbose, "Print the set before running");
  command->add_flag("--strict", arguments->strict,
                    "After any warning, run nothing and exit with 1");
  command->callback([arguments, &status] { status = run_exec(*arguments); });
}

const Subcommand exec_subcommand("exec", add_exec_command, Subcommand::Rest::set_aside);

}  // namespace
}  // namespace crosswarp::cli
