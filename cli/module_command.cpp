#include <memory>

#include "base/files.h"
#include "commands.h"
#include "crosswarp/run.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

void print_finding(const Finding& finding) {
  print_diagnostic(render(finding, "", diagnostic_colour()));
}

int write_module(RunOptions options, const fs::path& output) {
  options.on_finding = print_finding;
  const Result<std::string> image = build_module(options, module_form_of(output));
  if (!image) return fail(image.error());
  if (image->empty()) return exit_findings;
  const Result<> written = write_file(output, *image);
  return written ? exit_done : fail(written.error());
}

void add_module_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<RunOptions>();
  const auto output = std::make_shared<fs::path>();
  CLI::App& command =
      *app.add_subcommand("module", "Build kernels into a file that an emulated program can load");
  command.add_option("FILE", options->files, "The kernels' .cu or .hip files")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", *output, "The module; one named *.ptx is text")
      ->required()
      ->type_name("FILE");
  command.add_option("--wave", options->wave_size, "Lanes in a wave: 64 (gfx942) or 32 (gfx1100)")
      ->type_name("N");
  command.add_option("-I", options->include_folders, "A folder on the include path")
      ->type_name("DIR")
      ->allow_extra_args(false);
  command.add_option("-D", options->defines, "A macro to define")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  command.add_option("--std", options->standard, "The C++ standard (default c++17)")
      ->type_name("NAME");
  command.add_flag("--rdc", options->rdc, "Leave it relocatable, for cuLinkAddFile");
  command.add_option("--compiler", options->compiler, "The HIP compiler")->type_name("PATH");
  command.callback([options, output, &status] { status = write_module(*options, *output); });
}

void add_serve_command(CLI::App& app, int& status) {
  const auto files = std::make_shared<std::vector<fs::path>>();
  // An empty group hides it: only the emulator's runtime calls it.
  CLI::App& command = *app.add_subcommand("serve", "Answer an emulated program")->group("");
  command.add_option("FILE", *files, "The session and the request")->required()->expected(2);
  command.callback([files, &status] {
    const Result<> served = serve(files->front(), files->back(), print_finding);
    if (!served) status = fail(served.error());
  });
}

const Subcommand module_subcommand("module", add_module_command);
const Subcommand serve_subcommand("serve", add_serve_command);

}  // namespace
}  // namespace crosswarp::cli
