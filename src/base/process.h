#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/files.h"

namespace crosswarp {

/// A program to run. No shell ever sees it, so nothing needs quoting.
struct Command {
  std::vector<std::string> arguments;  ///< The first is the program: a path, or a name on PATH.
  fs::path folder;                     ///< Its working folder; ours if empty.
  /// Zero means none. A program with a timeout leads its own process group, so that its children
  /// end with it; the terminal's Ctrl-C does not reach that group.
  std::chrono::milliseconds timeout{0};
  /// Keeps it in our group all the same. A timeout then ends only what still descends from it.
  bool hears_terminal = false;
};

struct ProcessOutcome {
  int exit_status = -1;  ///< -1 unless it exited by itself.
  int signal = 0;        ///< The signal that ended it, if any.
  bool timed_out = false;
  std::string output;  ///< Standard output and error as they were interleaved, up to 16 MiB.

  bool succeeded() const { return exit_status == 0; }

  /// "exited with status 1", "was ended by signal 9" or "ran out of time".
  std::string ending() const;
};

/// Runs `command` to its end, with no input. Only a program that cannot start is an Error.
Result<ProcessOutcome> run_process(const Command& command);

/// The output of `command`, or an Error that quotes the end of it and offers `help`.
Result<std::string> run_successfully(const Command& command, std::string_view help);

/// The absolute path of the executable that a shell would run for `name`; empty if there is none.
fs::path find_program(const fs::path& name);

/// The crosswarp program: this process's own, unless `set_own_program` has named another. The
/// emulator's parts are found from it, and stand-in tools link to it.
fs::path own_program();

/// For a host such as Python, which links the library into some other program.
void set_own_program(const fs::path& program);

/// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace crosswarp
