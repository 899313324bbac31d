#pragma once

#include "env/rocm/driver.h"
#include "env/rocm/link_inputs.h"

namespace crosswarp::stand_in_rocm {

/// Links the device code of `inputs` into the host object `output`, which defines their hooks.
/// These are weak and hidden: the first device link on a line wins, and each library has its own.
Status link_device_code(Driver& driver, const ClangLine& line, const LinkInputs& inputs,
                        const std::string& output);

}  // namespace crosswarp::stand_in_rocm
