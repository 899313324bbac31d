// A GPU's memory as ONNX Runtime sees it: an allocator, and copies. A copy has finished when it
// returns, as has a subgraph, so nothing that is freed is still in use.
#pragma once

#include <map>
#include <mutex>

#include "crosswarp/graph/device.h"
#include "provider/api.h"

namespace crosswarp::onnx::provider {

/// PCI's number for the GPU's maker. The emulator has one that no maker can have.
uint32_t vendor_id_of(const graph::Device& device);

/// It keeps freed blocks for later runs, as a driver's own calls wait for the whole GPU.
class GpuAllocator : public OrtAllocator {
 public:
  explicit GpuAllocator(const graph::Device& device);

  const graph::Device& device() const { return device_; }
  const OrtMemoryInfo* memory_info() const { return memory_info_; }
  void release_idle_blocks();

 private:
  void* take_block(size_t size_bytes);
  void keep_block(void* block);

  const graph::Device& device_;
  OrtMemoryInfo* memory_info_ = nullptr;
  std::mutex lock_;
  std::map<void*, size_t> in_use_;
  std::multimap<size_t, void*> idle_;
  size_t in_use_bytes_ = 0;
  size_t peak_bytes_ = 0;
  size_t idle_bytes_ = 0;
};

class GpuCopier : public OrtDataTransferImpl {
 public:
  explicit GpuCopier(const GpuAllocator& allocator);

 private:
  bool is_ours(const OrtMemoryDevice* memory) const;

  const GpuAllocator& allocator_;
};

}  // namespace crosswarp::onnx::provider
