#include <memory>

#include "base/files.h"
#include "base/text.h"
#include "commands.h"
#include "crosswarp/port.h"
#include "machine_option.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct PortArguments {
  PortOptions options;
  std::vector<std::string> archs;
  MachineOption machine;
  bool in_place = false;
  bool diff = false;
  bool json = false;
  bool strict = false;
  bool quiet = false;
  std::string sarif;
};

void print_findings(const PortReport& report) {
  std::string text;
  const Colour colour = diagnostic_colour();
  for (const Finding& finding : report.findings)
    text += render(finding, report.source_root, colour);
  print_diagnostic(report.findings.empty() ? text : text + '\n');
}

Result<PortReport> port_with_progress(PortOptions options) {
  ProgressBar bar;
  options.progress = bar.callback();
  return port(options);
}

int run_port(PortArguments& arguments) {
  PortOptions& options = arguments.options;
  if (arguments.diff) {
    options.mode = PortMode::diff;
  } else if (arguments.in_place) {
    options.mode = PortMode::in_place;
  } else if (options.output.empty()) {
    if (!options.check && !arguments.json && arguments.sarif.empty()) {
      return fail({"port needs to know where its result should go",
                   "add -o FOLDER, --in-place, --diff or --check"});
    }
    options.mode = PortMode::report;
  }
  if (arguments.sarif == "-" && (arguments.json || arguments.diff)) {
    return fail({"two reports cannot share standard output", "give --sarif a file name"});
  }
  const Result<std::vector<std::string>> targets = arguments.machine.amd_targets(arguments.archs);
  if (!targets) return fail(targets.error());
  if (!targets->empty()) options.archs = *targets;
  const Result<PortReport> report = port_with_progress(options);
  if (!report) return fail(report.error());

  if (!arguments.quiet && !arguments.json) print_findings(*report);
  print_diagnostic(summary(*report));
  print_result(arguments.json ? to_json(*report) : report->patch);
  if (arguments.sarif == "-") {
    print_result(to_sarif(*report));
  } else if (!arguments.sarif.empty()) {
    if (const Result<> written = write_file(arguments.sarif, to_sarif(*report)); !written)
      return fail(written.error());
  }
  const bool has_findings = report->count(Severity::error) != 0 ||
                            (arguments.strict && report->count(Severity::warning) != 0);
  return has_findings ? exit_findings : exit_done;
}

void add_port_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<PortArguments>();
  PortOptions& options = arguments->options;
  CheckOptions& build = options.build;
  CLI::App& command = *app.add_subcommand("port", "Port a CUDA file or tree to HIP");
  command.add_option("SRC", options.source, "A source file or a folder")->required()->type_name("");
  CLI::Option* output =
      command.add_option("-o,--output", options.output, "Write the ported tree here")
          ->type_name("OUT");
  command
      .add_flag("--in-place", arguments->in_place, "Rewrite SRC; `crosswarp undo` takes it back")
      ->excludes(output);
  command.add_flag("--diff", arguments->diff, "Print a patch and write nothing");
  command.add_flag("--force", options.force, "Overwrite outputs that have been edited");
  command.add_flag("--check", options.check, "Compile each ported unit");
  const auto add_list = [&](const char* names, auto& values, const char* type, const char* help) {
    return command.add_option(names, values, help)->type_name(type)->allow_extra_args(false);
  };
  add_list("--arch", arguments->archs, "ARCH",
           "A target or GPU (default gfx942); repeat or use commas")
      ->delimiter(',');
  arguments->machine.add_to(command);
  add_list("-I", build.include_folders, "DIR", "A folder on the build's include path");
  add_list("-D", build.defines, "NAME[=VALUE]", "A macro that the build defines");
  command
      .add_option("-p,--compile-commands", build.compile_commands,
                  "Take --check's flags from a compile_commands.json")
      ->type_name("PATH");
  add_list("--library-headers", build.library_headers, "DIR",
           "A folder with hipblas/, hipcub/ and the like");
  command.add_option("--compiler", build.compiler, "The HIP compiler for --check")
      ->type_name("PATH");
  command
      .add_option("--timeout", build.timeout_seconds,
                  "Give up on a unit of --check after this long (default 600; 0 is never)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0, 1000000).description(""));
  command.add_option("--config", options.config, "Use this instead of SRC's crosswarp.toml")
      ->type_name("FILE");
  command.add_flag("--json", arguments->json, "Print the report as JSON");
  command
      .add_option("--sarif", arguments->sarif, "Write the findings as SARIF; - is standard output")
      ->type_name("FILE");
  command.add_flag("--strict", arguments->strict, "Exit with 1 on warnings too");
  command.add_flag("-q,--quiet", arguments->quiet, "Print the summary without the findings");
  command
      .add_option("-j,--jobs", options.jobs, "Threads and compilers at once (default: all cores)")
      ->type_name("N")
      ->check(CLI::Range(0, 4096).description(""));
  command.callback([arguments, &status] { status = run_port(*arguments); });
}

void add_undo_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<PortOptions>();
  CLI::App& command = *app.add_subcommand("undo", "Take back the latest `port --in-place`");
  command.add_option("SRC", arguments->source, "What was ported")->required()->type_name("");
  command.add_flag("--force", arguments->force, "Discard edits made since the port");
  command.callback([arguments, &status] {
    const Result<UndoReport> report = undo_port(arguments->source, arguments->force);
    if (report) {
      print_diagnostic(counted(report->restored.size(), "file") + " restored\n");
    } else {
      status = fail(report.error());
    }
  });
}

const Subcommand port_subcommand("port", add_port_command);
const Subcommand undo_subcommand("undo", add_undo_command);

}  // namespace
}  // namespace crosswarp::cli
