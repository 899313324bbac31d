// The memory that a session's graphs use beside their inputs and outputs.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "crosswarp/graph/device.h"
#include "model/array.h"

namespace crosswarp::onnx::provider {

struct Block {
  std::shared_ptr<void> data;
  size_t size_bytes = 0;
};

/// Any number of threads may use it.
class SessionMemory {
 public:
  /// It is the host's if `device` is null.
  explicit SessionMemory(const graph::Device* device) : device_(device) {}

  /// The array's bytes where kernels can read them. All who ask share one copy.
  Block resident(const ArrayPtr& array);

  /// There are never more workspaces than there have been calls at once.
  Block take_workspace(size_t size_bytes);
  /// No work that uses it may still be queued.
  void give_back(Block workspace);

 private:
  Block allocate(size_t size_bytes) const;

  const graph::Device* device_;
  std::mutex lock_;
  std::map<uint64_t, std::weak_ptr<void>> uploads_;
  std::vector<Block> idle_workspaces_;
};

}  // namespace crosswarp::onnx::provider
