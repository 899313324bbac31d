#include "cudnn_frontend/planning.h"

#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn {
namespace {

error_t keep_properties(const core::Outcome<core::DeviceProperties>& found,
                        std::shared_ptr<const core::DeviceProperties>& kept) {
  if (found) kept = std::make_shared<core::DeviceProperties>(*found);
  return status_of(found);
}

}  // namespace

KernelCache::KernelCache() : cache_(std::make_shared<core::KernelCache>()) {}

error_t KernelCache::to_json(std::string& json) const {
  json = cache_->serialize();
  return {};
}

error_t KernelCache::from_json(const std::string& json) {
  return status_of(cache_->deserialize(json));
}

bool KernelCache::is_finalized() const { return cache_->size() != 0; }

std::string KernelCache::describe() const { return cache_->serialize(); }

error_t DeviceProperties::build() {
  return keep_properties(core::DeviceProperties::of_device(device_), properties_);
}

error_t DeviceProperties::serialize(std::vector<uint8_t>& bytes) const {
  if (!properties_) {
    return {error_code_t::ATTRIBUTE_NOT_SET,
            "the device properties are empty: call build or deserialize first"};
  }
  const std::string& json = properties_->serialize();
  bytes.assign(json.begin(), json.end());
  return {};
}

error_t DeviceProperties::deserialize(const std::vector<uint8_t>& bytes) {
  std::string json(bytes.begin(), bytes.end());
  if (json.ends_with('\0')) json.pop_back();  // As a C string's bytes do.
  return keep_properties(core::DeviceProperties::deserialize(json), properties_);
}

std::string DeviceProperties::describe() const {
  return properties_ ? properties_->serialize() : "{}";
}

}  // namespace crosswarp::cudnn
