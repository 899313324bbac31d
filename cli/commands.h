#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/result.h"

namespace crosswarp::cli {

/// A constant of this type, beside the code of a command, adds it to the program.
struct Subcommand {
  /// Adds a subcommand to `app`, which stores its exit status in `status` when it runs.
  using Add = void (*)(CLI::App& app, int& status);

  /// With `Rest::set_aside`, what follows `--` is not parsed: `arguments_after_dashes` has it.
  enum class Rest : uint8_t { parsed, set_aside };

  Subcommand(std::string_view command_name, Add adder, Rest after_dashes = Rest::parsed) noexcept;

  std::string_view name;
  Add add;
  Rest rest;
};

/// Likewise for a command that takes another tool's command line, which it parses itself. It also
/// runs when the program is called through a link of its name.
struct ForeignCommand {
  using Run = int (*)(const std::vector<std::string>& arguments);

  /// Without a summary, it is left out of the help.
  ForeignCommand(std::string_view command_name, std::string_view one_line, Run runner) noexcept;

  std::string_view name;
  std::string_view summary;
  Run run;
};

const std::vector<std::string>& arguments_after_dashes();

/// Runs `command` in place of this program. It returns only if that cannot start.
Error replace_process(const std::string& program, std::vector<std::string> command);

void add_every_command(CLI::App& app, int& status);

/// Runs the command that `arguments` name, the program's own name first. Returns the exit status.
int dispatch(std::vector<std::string> arguments);

}  // namespace crosswarp::cli
