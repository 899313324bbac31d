// Copies of constant weights, in the forms that kernels want. All graphs share them.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::cpu::packed {

class Weights {
 public:
  /// The one copy of `tensor`, which has a `weights_id`, in this form. The form must tell apart all
  /// that decides the copy's bytes, but for the tensor's type. It is freed with its last owner.
  static std::shared_ptr<Weights> of(const Tensor& tensor, const std::string& form, size_t bytes);

  Weights(std::string key, size_t bytes) : key_(std::move(key)), bytes_(bytes) {}
  ~Weights();
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  /// The first caller fills the copy, which starts as zeros, and any others wait for it. Throws
  /// `std::bad_alloc`; after any exception the next caller starts again.
  template <class Fill>
  const float* get(const Fill& fill) {
    const float* ready = ready_.load(std::memory_order_acquire);
    return ready ? ready : make(fill);
  }

 private:
  const float* make(const std::function<void(float*)>& fill);
  void release();

  std::string key_;
  size_t bytes_;
  std::mutex mutex_;
  void* mapping_ = nullptr;
  std::atomic<const float*> ready_ = nullptr;
};

}  // namespace crosswarp::graph::cpu::packed
