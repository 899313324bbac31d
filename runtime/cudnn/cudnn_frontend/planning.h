// What several graphs can share when they are planned.
#pragma once

#include <memory>

#include "handles.h"
#include "types.h"

namespace crosswarp::graph {
class DeviceProperties;
class KernelCache;
}  // namespace crosswarp::graph

namespace crosswarp::cudnn {

namespace graph {
class Graph;
}

class KernelCache {
 public:
  KernelCache();

  error_t to_json(std::string& json) const;
  error_t from_json(const std::string& json);
  /// Whether it holds a plan.
  bool is_finalized() const;
  /// A cache is ready once it is constructed.
  error_t status() const { return {}; }
  error_t build(void* /*operation_graph*/ = nullptr) { return {}; }
  std::string describe() const;

 private:
  friend class graph::Graph;

  std::shared_ptr<core::KernelCache> cache_;
};

/// It is empty until `build` or `deserialize`.
class DeviceProperties {
 public:
  DeviceProperties& set_device_id(int32_t device) {
    device_ = device;
    return *this;
  }
  /// Every handle is of device 0.
  DeviceProperties& set_handle(cudnnHandle_t /*handle*/) { return set_device_id(0); }

  error_t build();
  error_t serialize(std::vector<uint8_t>& bytes) const;
  error_t deserialize(const std::vector<uint8_t>& bytes);
  error_t status() const { return {}; }
  std::string describe() const;

 private:
  friend class graph::Graph;

  int32_t device_ = 0;
  std::shared_ptr<const core::DeviceProperties> properties_;
};

}  // namespace crosswarp::cudnn
