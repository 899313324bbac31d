#include "machine_option.h"

#include "base/process.h"

namespace crosswarp::cli {

CLI::Option* MachineOption::add_to(CLI::App& command) {
  const auto is_not_empty = [](const std::string& value) {
    return value.empty() ? "give a file or a GPU's name" : "";
  };
  return command
      .add_option("--machine", description_,
                  "Answer for the GPUs in a file from `crosswarp device --json`, or for named "
                  "ones (default $CROSSWARP_MACHINE)")
      ->type_name("FILE|GPU")
      ->check(is_not_empty);
}

bool MachineOption::is_given() const {
  return !description_.empty() || !environment_variable("CROSSWARP_MACHINE").empty();
}

Result<Machine> MachineOption::machine(const DiscoveryOptions& options) const {
  return description_.empty() ? current_machine(options) : load_machine(description_);
}

Result<std::vector<std::string>> MachineOption::amd_targets(
    const std::vector<std::string>& archs) const {
  if ((archs.empty() && is_given()) || (archs.size() == 1 && archs[0] == "native")) {
    const Result<Machine> described = machine();
    if (!described) return described.error();
    return crosswarp::amd_targets(*described);
  }
  std::vector<std::string> targets;
  for (const std::string& arch : archs) {
    const Result<std::string> target = amd_target(arch);
    if (!target) return target.error();
    targets.push_back(*target);
  }
  return targets;
}

}  // namespace crosswarp::cli
