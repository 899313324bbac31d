#include "cudnn/gpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "vendor/library.h"

namespace crosswarp::graph::cudnn {
namespace {

constexpr int64_t first_version_with_properties = 90800;

/// cuDNN works on whichever context is current, and has no call to choose one.
struct Contexts {
  int (*device_at)(int* device, int ordinal);
  int (*retain_primary)(void** context, int device);
  int (*current_device)(int* device);
  int (*push)(void* context);
  int (*pop)(void** context);
};

const Contexts& contexts() {
  static const Contexts bound = [] {
    const Outcome<vendor::Library> driver = vendor::open_directly("libcuda.so.1");
    if (!driver) fail(driver.error());
    Contexts found{};
    std::vector<std::string> missing;
    driver->bind(found.device_at, "cuDeviceGet", missing);
    driver->bind(found.retain_primary, "cuDevicePrimaryCtxRetain", missing);
    driver->bind(found.current_device, "cuCtxGetDevice", missing);
    driver->bind(found.push, "cuCtxPushCurrent_v2", missing);
    driver->bind(found.pop, "cuCtxPopCurrent_v2", missing);
    if (const Outcome<> complete = driver->check_complete(missing); !complete) {
      fail(complete.error());
    }
    return found;
  }();
  return bound;
}

void check_driver(int status) {
  if (status == 0) return;
  throw Failure{ErrorCode::CUDA_API_FAILED,
                fmt::format("the driver gives no context for the GPU (CUresult {}): run "
                            "`crosswarp doctor`",
                            status)};
}

/// Of a text such as "sm_90, NVIDIA H100".
int64_t sm_version_in(std::string_view device) {
  int64_t sm = 0;
  if (device.starts_with("sm_")) std::from_chars(device.begin() + 3, device.end(), sm);
  return sm;
}

}  // namespace

Gpu::Gpu(const Backend& generated, const std::string& device_properties)
    : device_(*generated.memory), versions_{api().version, sm_version_in(generated.device)} {
  if (!device_.check_present()) {
    if (!contains(device_properties, "\"deviceVer\"")) {
      decline(
          "the GPU is not present, so cuDNN needs the device properties that it serialized "
          "on one: give the graph those");
    }
    if (versions_.cudnn < first_version_with_properties) {
      decline("cuDNN plans without a GPU only from 9.8 on");
    }
    description_ = Descriptor(BACKEND_DEVICEPROP_DESCRIPTOR);
    description_
        .set(ATTR_DEVICEPROP_JSON_REPRESENTATION, TYPE_CHAR, std::ssize(device_properties) + 1,
             device_properties.c_str())
        .finalize();
    properties_ = device_properties;
    return;
  }
  int driver_device = 0;
  check_driver(contexts().device_at(&driver_device, device_.ordinal()));
  check_driver(contexts().retain_primary(&primary_context_, driver_device));
  const Current current(*this);
  check(api().create_handle(&planning_handle_));
  // Making a handle allocates, which the first call could not do if its stream is being captured.
  check(api().create_handle(&idle_handles_.emplace_back().raw));
  if (versions_.cudnn < first_version_with_properties) return;
  properties_ = Descriptor(BACKEND_DEVICEPROP_DESCRIPTOR)
                    .set(ATTR_DEVICEPROP_DEVICE_ID, TYPE_INT32, int32_t{device_.ordinal()})
                    .finalize()
                    .text(ATTR_DEVICEPROP_JSON_REPRESENTATION);
}

Gpu::Current::Current(const Gpu& gpu) {
  if (!gpu.primary_context_) return;
  int device = -1;
  if (contexts().current_device(&device) == 0 && device == gpu.device_.ordinal()) return;
  check_driver(contexts().push(gpu.primary_context_));
  pop_ = contexts().pop;
}

Gpu::Current::~Current() {
  void* context = nullptr;
  if (pop_) pop_(&context);
}

Gpu::Handle Gpu::take_handle(void* stream) const {
  Handle handle;
  const std::lock_guard held(lock_);
  if (idle_handles_.empty()) {
    check(api().create_handle(&handle.raw));
    return handle;
  }
  auto best = std::ranges::find(idle_handles_, stream, &Handle::stream);
  if (best == idle_handles_.end()) --best;
  handle = *best;
  idle_handles_.erase(best);
  return handle;
}

void Gpu::execute(void* plan, void* pack, void* stream) const {
  Handle handle = take_handle(stream);
  int status = handle.stream == stream ? STATUS_SUCCESS : api().set_stream(handle.raw, stream);
  if (status == STATUS_SUCCESS) {
    handle.stream = stream;
    status = api().execute(handle.raw, plan, pack);
  }
  const std::lock_guard held(lock_);
  idle_handles_.push_back(handle);
  check(status);
}

}  // namespace crosswarp::graph::cudnn
