// Copies of tensors in other memory: on the GPU for host arrays, or the other way round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "crosswarp/graph/device.h"

namespace crosswarp::graph::plan {

/// Tensors that overlap or interleave do so in the copy too, and each keeps its alignment.
class Mirror {
 public:
  static constexpr int64_t alignment = 256;

  /// `address` is an entry of a kernel's table of addresses.
  void add(void*& address, int64_t bytes, bool is_written);
  bool empty() const { return parts_.empty(); }

  /// Call it after the last `add`. The result is a multiple of `alignment`.
  int64_t lay_out();
  /// Queues the copies to `memory`, which is aligned, and points the addresses there.
  Outcome<> copy_in(const Device& device, std::byte* memory, void* stream);
  /// Queues the copies of what was written, and waits for them.
  Outcome<> copy_back(const Device& device, void* stream) const;

 private:
  struct Part {
    void** address;
    std::byte* original;
    int64_t bytes;
    bool is_written;
    int64_t offset = 0;
    std::byte* copy = nullptr;
  };
  std::vector<Part> parts_;
};

}  // namespace crosswarp::graph::plan
