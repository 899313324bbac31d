#include "provider/memory.h"

#include <cstdlib>
#include <new>

#include "provider/api.h"

namespace crosswarp::onnx::provider {

Block SessionMemory::allocate(size_t size_bytes) const {
  if (const graph::Device* device = device_) {
    const auto release = [device](void* data) { device->release(data); };
    return {{unwrap(device->allocate(size_bytes)), release}, size_bytes};
  }
  void* data = std::malloc(size_bytes);
  if (!data) throw std::bad_alloc();
  return {{data, &std::free}, size_bytes};
}

Block SessionMemory::resident(const ArrayPtr& array) {
  const size_t size_bytes = array->bytes.size();
  if (!device_) return {{array, const_cast<std::byte*>(array->bytes.data())}, size_bytes};
  const std::lock_guard held(lock_);
  if (std::shared_ptr<void> known = uploads_[array->id].lock()) {
    return {std::move(known), size_bytes};
  }
  std::erase_if(uploads_, [](const auto& entry) { return entry.second.expired(); });
  Block block = allocate(size_bytes);
  unwrap(device_->copy(block.data.get(), array->bytes.data(), size_bytes, nullptr));
  unwrap(device_->wait(nullptr));
  uploads_[array->id] = block.data;
  return block;
}

Block SessionMemory::take_workspace(size_t size_bytes) {
  Block block;
  {
    const std::lock_guard held(lock_);
    if (!idle_workspaces_.empty()) {
      block = std::move(idle_workspaces_.back());
      idle_workspaces_.pop_back();
    }
  }
  if (block.size_bytes >= size_bytes) return block;
  // With room to spare if it has been outgrown, as a growing sequence would outgrow it again.
  const size_t spare_bytes = block.data ? size_bytes / 8 : 0;
  block = {};
  return allocate(size_bytes + spare_bytes);
}

void SessionMemory::give_back(Block workspace) {
  const std::lock_guard held(lock_);
  idle_workspaces_.push_back(std::move(workspace));
}

}  // namespace crosswarp::onnx::provider
