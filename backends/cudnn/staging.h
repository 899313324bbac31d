// The slow way round for buffers that are less aligned than their plan assumes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "cudnn/api.h"

namespace crosswarp::graph::cudnn {

struct Release {
  void operator()(void* memory) const { device->release(memory); }
  const Device* device;
};
using DeviceMemory = std::unique_ptr<void, Release>;

DeviceMemory allocate(const Device& device, size_t bytes);

/// Throws the failure, if it is one.
void require(const Outcome<>& outcome);

/// A tensor in the GPU's memory that the caller supplies.
struct BufferUse {
  const Tensor* tensor;
  size_t index;  ///< Among the variant pack's addresses.
  uintptr_t alignment_bytes;
  bool is_written;

  bool is_aligned(const void* address) const {
    return (reinterpret_cast<uintptr_t>(address) & (alignment_bytes - 1)) == 0;
  }
};

/// Points each misaligned address at an aligned copy, which lives as long as this does.
class Staging {
 public:
  Staging(const Device& device, std::span<const BufferUse> uses, void** addresses, void* stream);
  /// Queues the copies of the results back to their own buffers.
  void finish() const;

 private:
  /// Results that interleave share one, or each copy back would undo the others.
  struct Region {
    std::byte* begin;
    std::byte* end;
    std::vector<const BufferUse*> uses;
    DeviceMemory copy;
  };

  void stage(Region region, void** addresses);

  const Device& device_;
  void* stream_;
  std::vector<Region> regions_;
};

}  // namespace crosswarp::graph::cudnn
