#include "graph/plan/device_memory.h"

#include <algorithm>

namespace crosswarp::graph::plan {

Outcome<DeviceMemory::Block> DeviceMemory::for_call(const Device& device, int64_t bytes,
                                                    void* stream, bool is_captured) {
  constexpr size_t max_leases = 32;
  const std::thread::id thread = std::this_thread::get_id();
  const std::lock_guard held(lock_);
  if (!is_captured) {
    const auto own = std::ranges::find_if(leases_, [&](const Lease& lease) {
      return lease.thread == thread && lease.stream == stream;
    });
    if (own != leases_.end() && own->bytes >= bytes) return own->block;
    if (own != leases_.end()) leases_.erase(own);
    if (leases_.size() == max_leases) leases_.erase(leases_.begin());
  }
  const Outcome<void*> memory = device.allocate(bytes);
  if (!memory) return memory.error();
  const Block block(static_cast<std::byte*>(*memory),
                    [&device](std::byte* start) { device.release(start); });
  if (is_captured) {
    captured_.push_back(block);
  } else {
    leases_.push_back({thread, stream, bytes, block});
  }
  return block;
}

}  // namespace crosswarp::graph::plan
