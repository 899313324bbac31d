// A handle is the address of its stream. Live ones are listed, so that any other is refused unread.
#include "cudnn_frontend/handles.h"

#include <map>
#include <memory>
#include <mutex>

namespace crosswarp::frontend {
namespace {

struct LiveHandles {
  std::mutex mutex;
  std::map<cudnnHandle_t, std::unique_ptr<void*>> streams;
};

/// Never destroyed, as clients destroy handles in their own static destructors.
LiveHandles& live_handles() {
  static auto* const handles = new LiveHandles;
  return *handles;
}

}  // namespace

cudnnHandle_t create_handle() {
  auto stream = std::make_unique<void*>(nullptr);
  auto* const handle = reinterpret_cast<cudnnHandle_t>(stream.get());
  const std::lock_guard lock(live_handles().mutex);
  live_handles().streams.emplace(handle, std::move(stream));
  return handle;
}

bool destroy_handle(cudnnHandle_t handle) {
  const std::lock_guard lock(live_handles().mutex);
  return live_handles().streams.erase(handle) != 0;
}

bool set_stream(cudnnHandle_t handle, void* stream) {
  const std::lock_guard lock(live_handles().mutex);
  const auto found = live_handles().streams.find(handle);
  if (found == live_handles().streams.end()) return false;
  *found->second = stream;
  return true;
}

bool get_stream(cudnnHandle_t handle, void*& stream) {
  const std::lock_guard lock(live_handles().mutex);
  const auto found = live_handles().streams.find(handle);
  if (found == live_handles().streams.end()) return false;
  stream = *found->second;
  return true;
}

}  // namespace crosswarp::frontend
