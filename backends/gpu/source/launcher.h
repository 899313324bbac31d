// The Kernel of generated source: it fills in the argument, and queues the launches.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/gpu.h"

namespace crosswarp::graph::gpu {

/// The argument is the pointers and then the values, 8 bytes each and at least one of either.
struct LaunchPlan {
  static constexpr size_t max_words = 480;  ///< A kernel's argument may have 4 KiB.

  struct Pointer {
    const Tensor* tensor = nullptr;  ///< Null for scratch. A pass-by-value one is copied there.
    size_t scratch_offset = 0;
    bool is_taken_as_aligned = false;
  };
  struct Range {
    size_t offset;
    size_t bytes;
  };

  std::vector<Pointer> pointers;
  std::vector<const Tensor*> values;
  size_t scratch_bytes = 0;
  std::vector<Range> zeroed;
  std::vector<Launch> launches;
  std::vector<std::function<Outcome<>(const Call&)>> host_checks;
};

/// `source` is compiled with CROSSWARP_ALIGNMENT as 16. If a call has a buffer that was taken as
/// aligned and is not, it is compiled once more, with 1.
Outcome<std::unique_ptr<Kernel>> make_launcher(const Gpu& gpu, std::string source, LaunchPlan plan,
                                               std::string description);

}  // namespace crosswarp::graph::gpu
