#include "emulate/steps.h"

#include "device/architecture.h"
#include "hip_cpu/api/protocol.h"

namespace crosswarp {

std::vector<std::string> device_pass_flags(const Emulator& emulator) {
  return {"--cuda-device-only", "--no-gpu-bundle-output", "-emit-llvm", "-mcode-object-version=5",
          "-include",           emulator.prelude};
}

std::vector<std::string> host_pass_flags(const std::string& unit_id) {
  // clang 19's driver drops -cuid from a host-only pass.
  return {"--cuda-host-only", "-Xclang", "-cuid=" + unit_id};
}

std::vector<std::string> module_id_flags(const fs::path& id_file) {
  return {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", id_file};
}

std::vector<std::string> lowering_command(const Emulator& emulator, const std::string& module_id,
                                          unsigned wave_size, bool memcheck) {
  const Architecture& target = **find_architecture(hip_cpu::target_for(wave_size));
  std::vector<std::string> command{emulator.lower, "--id", module_id, "--shared-limit",
                                   std::to_string(target.shared_bytes)};
  if (memcheck) command.emplace_back("--memcheck");
  return command;
}

}  // namespace crosswarp
