// The GPU that cuDNN plans for, and its handles.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "cudnn/api.h"

namespace crosswarp::graph::cudnn {

/// What decides which graphs cuDNN gets right.
struct Versions {
  int64_t cudnn = 0;  ///< 91900
  int64_t sm = 0;     ///< 90
};

/// One that is present, or one that NVIDIA's device properties describe. It is never destroyed, as
/// cuDNN may be gone by the time the process ends.
class Gpu {
 public:
  /// `generated` is the `nvrtc` back end of the same GPU.
  Gpu(const Backend& generated, const std::string& device_properties);

  const Device& device() const { return device_; }
  const Versions& versions() const { return versions_; }
  /// cuDNN's JSON; empty before 9.8.
  const std::string& properties() const { return properties_; }
  /// Plans are made with the handle if the GPU is present, and else with the description.
  void* planning_handle() const { return planning_handle_; }
  const Descriptor& description() const { return description_; }

  /// Queues a plan. Each call has a handle to itself, which is made only if all are in use.
  void execute(void* plan, void* pack, void* stream) const;

  /// While it lives, a context of this GPU is current.
  class Current {
   public:
    explicit Current(const Gpu& gpu);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    int (*pop_)(void** context) = nullptr;
  };

 private:
  struct Handle {
    void* raw = nullptr;
    void* stream = nullptr;
  };

  Handle take_handle(void* stream) const;

  const Device& device_;
  Versions versions_;
  std::string properties_;
  Descriptor description_;
  void* primary_context_ = nullptr;
  void* planning_handle_ = nullptr;
  mutable std::mutex lock_;
  mutable std::vector<Handle> idle_handles_;
};

}  // namespace crosswarp::graph::cudnn
