// The memory that a plan's calls need on a device beyond what the caller gives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "crosswarp/graph/device.h"

namespace crosswarp::graph::plan {

/// Each thread and stream has a block that its calls use in turn, so that none waits for the
/// device.
class DeviceMemory {
 public:
  using Block = std::shared_ptr<std::byte>;

  /// A captured call may be replayed at any time, so its block is its own while this object lives.
  Outcome<Block> for_call(const Device& device, int64_t bytes, void* stream, bool is_captured);

 private:
  struct Lease {
    std::thread::id thread;
    void* stream;
    int64_t bytes;
    Block block;
  };
  std::mutex lock_;
  std::vector<Lease> leases_;  ///< The oldest first.
  std::vector<Block> captured_;
};

}  // namespace crosswarp::graph::plan
