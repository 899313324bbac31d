// The tables of data/hipify/ that only hipify-perl's interface reads. Each loads on first use.
#pragma once

#include <string_view>

namespace crosswarp::hipify {

/// The name in rocBLAS, rocSPARSE, rocRAND or MIOpen, or the header of that library; or empty.
std::string_view roc_twin(std::string_view cuda);

/// Whether CUDA and HIP both have a device function of this name.
bool is_shared_device_function(std::string_view name);

/// The releases, each empty if it has not happened.
struct History {
  std::string_view deprecated;
  std::string_view removed;
};

History history_of(std::string_view cuda);

}  // namespace crosswarp::hipify
