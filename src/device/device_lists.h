#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/device.h"

namespace crosswarp {

/// What a visibility variable chooses among some GPUs.
struct DeviceChoice {
  std::vector<Gpu*> gpus;
  std::string problem;  ///< What made the runtime stop or skip, as a clause; empty if nothing did.
};

/// The three runtimes each read such a list in a way of their own.
DeviceChoice choose_as_cuda(std::string_view list, std::span<Gpu* const> gpus);
DeviceChoice choose_as_rocr(std::string_view list, std::span<Gpu* const> gpus);
DeviceChoice choose_as_hip(std::string_view list, std::span<Gpu* const> gpus);

}  // namespace crosswarp
