#include <fmt/core.h>

#include <memory>

#include "commands.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct ExplainArguments {
  std::string id;
  bool markdown = false;
};

int run_explain(const ExplainArguments& arguments) {
  if (!arguments.id.empty()) {
    const Result<const FindingKind*> kind = find_kind(arguments.id);
    if (!kind) return fail(kind.error());
    print_result(explain(**kind));
  } else if (arguments.markdown) {
    print_result(finding_reference());
  } else {
    for (const FindingKind* kind : finding_kinds()) {
      print_result(
          fmt::format("{:<24} {:<8} {}\n", kind->id, to_string(kind->severity), kind->title));
    }
  }
  return exit_done;
}

void add_explain_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<ExplainArguments>();
  CLI::App& command = *app.add_subcommand("explain", "Explain a finding, or list them all");
  CLI::Option* id = command.add_option("ID", arguments->id, "Such as no-hip-twin")->type_name("");
  command.add_flag("--markdown", arguments->markdown, "Print the whole reference")->excludes(id);
  command.callback([arguments, &status] { status = run_explain(*arguments); });
}

const Subcommand explain_subcommand("explain", add_explain_command);

}  // namespace
}  // namespace crosswarp::cli
