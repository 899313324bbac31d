#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "crosswarp/device.h"

namespace crosswarp::cli {

/// `--machine`, or else $CROSSWARP_MACHINE: the machine to answer for in place of this one.
class MachineOption {
 public:
  /// This object must outlive the parse.
  CLI::Option* add_to(CLI::App& command);

  /// Whether the user described a machine, with the option or the variable.
  bool is_given() const;

  /// The machine described, or else this one.
  Result<Machine> machine(const DiscoveryOptions& options = {}) const;

  /// What to compile for: the targets that `archs` name; without any, those of the machine
  /// described; without one, nothing, so that the command's default applies. "native" stands for
  /// those of `machine()`.
  Result<std::vector<std::string>> amd_targets(const std::vector<std::string>& archs) const;

 private:
  std::string description_;
};

}  // namespace crosswarp::cli
