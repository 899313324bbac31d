#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/device.h"

namespace crosswarp::selection {

/// A GPU as upstream's code sees it.
struct Target {
  std::string name;  ///< "sm_90" or a gcnArchName; empty when there is no GPU.
  Vendor vendor = Vendor::nvidia;
  unsigned major = 0;
  unsigned minor = 0;
  const Architecture* facts = nullptr;  ///< Null if the database lacks it.

  bool is_amd() const { return vendor == Vendor::amd; }
  /// The name without its features.
  std::string_view bare_name() const { return std::string_view(name).substr(0, name.find(':')); }
};

/// Takes a name as a runtime spells it, known to the database or not, or any that `find_gpu` takes.
Result<Target> find_target(std::string_view name);

/// Whether a GPU that the database lacks could exist: an older or the next generation, or another
/// stepping of a known one. Any other name is more likely a slip.
bool is_plausible(const Target& gpu);

/// The AMD GPUs as amd-smi numbers them, whatever the visibility variables say.
std::vector<const Gpu*> physical_amd_gpus(const Machine& machine);

}  // namespace crosswarp::selection
