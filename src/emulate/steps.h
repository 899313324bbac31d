// The flags and commands of the steps that engine/module.h sets out.
#pragma once

#include <string>
#include <vector>

#include "base/identity.h"
#include "emulate/installation.h"

namespace crosswarp {

std::vector<std::string> device_pass_flags(const Emulator& emulator);

/// The device pass takes the same `unit_id`, as -cuid.
std::vector<std::string> host_pass_flags(const std::string& unit_id);

/// Makes a host pass register its kernels with the module whose id is in `id_file`.
std::vector<std::string> module_id_flags(const fs::path& id_file);

/// Without the inputs and `-o`.
std::vector<std::string> lowering_command(const Emulator& emulator, const std::string& module_id,
                                          unsigned wave_size, bool memcheck);

}  // namespace crosswarp
