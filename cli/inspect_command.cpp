#include <memory>

#include "commands.h"
#include "loader/inspection.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct InspectArguments {
  std::string file;
  std::string program;
  bool all = false;
  bool json = false;
};

int run_inspect(const InspectArguments& arguments) {
  const Result<loader::Inspection> inspection =
      loader::inspect(arguments.file, arguments.program, loader::System::current());
  if (!inspection) return fail(inspection.error());
  const loader::Detail detail = arguments.all ? loader::Detail::full : loader::Detail::brief;
  print_result(arguments.json ? inspection_json(*inspection)
                              : inspection_text(*inspection, detail));
  return inspection->gpu_code.is_damaged ? exit_findings : exit_done;
}

void add_inspect_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<InspectArguments>();
  CLI::App& command = *app.add_subcommand(
      "inspect", "List a binary's GPU targets and libraries, without running it");
  command.add_option("FILE", arguments->file, "An ELF file, a fatbin or an offload bundle")
      ->required()
      ->type_name("");
  command.add_option("--program", arguments->program, "The program that opens the library FILE")
      ->type_name("PATH");
  command.add_flag("--all", arguments->all, "Show repeated libraries and every unresolved symbol");
  command.add_flag("--json", arguments->json, "Print a machine-readable report");
  command.callback([arguments, &status] { status = run_inspect(*arguments); });
}

const Subcommand inspect_subcommand("inspect", add_inspect_command);

}  // namespace
}  // namespace crosswarp::cli
