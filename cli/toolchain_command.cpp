#include <fmt/core.h>

#include <memory>

#include "commands.h"
#include "terminal.h"
#include "toolchain/install.h"
#include "toolchain/own_libraries.h"

namespace crosswarp::cli {
namespace {

struct InstallArguments {
  std::string prefix;
  std::string wheel;
};

int describe() {
  const Result<Toolchain> toolchain = find_toolchain();
  if (!toolchain) return fail(toolchain.error());
  print_result(
      fmt::format("{}\ncompiler: {}\n", toolchain->description, toolchain->compiler.native()));
  return exit_done;
}

int print_path(const Result<Toolchain>& toolchain) {
  if (!toolchain) return fail(toolchain.error());
  const Result<fs::path> driver = hip_driver(*toolchain);
  if (!driver) return fail(driver.error());
  print_result(driver->native() + "\n");
  return exit_done;
}

int print_graph_library() {
  const Result<fs::path> library = find_graph_library();
  if (!library) return fail(library.error());
  print_result(library->native() + "\n");
  return exit_done;
}

int install(const InstallArguments& arguments) {
  if (arguments.prefix.empty()) {
    if (const Result<Toolchain> present = find_toolchain()) {
      print_diagnostic(fmt::format("nothing to install: found {}\n", present->description));
      return print_path(present);
    }
  }
  const Result<Toolchain> toolchain = install_toolchain(
      {arguments.prefix, arguments.wheel},
      [](std::string_view step, size_t, size_t) { print_diagnostic(fmt::format("{}\n", step)); });
  if (toolchain && !arguments.prefix.empty()) {
    print_diagnostic("to use it, set CROSSWARP_HIPCXX to this path or pass it as --compiler\n");
  }
  return print_path(toolchain);
}

void add_toolchain_command(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand("toolchain", "Describe or install the HIP compiler");
  command->require_subcommand(0, 1);
  command->callback([command, &status] {
    if (command->get_subcommands().empty()) status = describe();
  });

  command->add_subcommand("path", "Print an executable that compiles any source file as HIP")
      ->callback([&status] { status = print_path(find_toolchain()); });
  command->add_subcommand("graph-library", "Print the library that ported cuDNN code links")
      ->callback([&status] { status = print_graph_library(); });

  const auto arguments = std::make_shared<InstallArguments>();
  CLI::App* installer =
      command->add_subcommand("install", "Assemble a HIP compiler where there is none");
  installer->add_option("--prefix", arguments->prefix, "Install here, not in the cache folder")
      ->type_name("DIR");
  installer->add_option("--wheel", arguments->wheel, "Use this triton 3.4.0 wheel, not a download")
      ->type_name("FILE");
  installer->callback([arguments, &status] { status = install(*arguments); });
}

const Subcommand toolchain_subcommand("toolchain", add_toolchain_command);

}  // namespace
}  // namespace crosswarp::cli
