// The library's entry points. It offers the host as a device, and before it the GPU or emulator, if
// that is where graphs run by default.
#include <fmt/core.h>

#include <cstdio>

#include "crosswarp/release.h"
#include "provider/backend.h"
#include "provider/gpu_memory.h"
#include "provider/provider.h"

namespace crosswarp::onnx::provider {
namespace {

class Factory : public OrtEpFactory {
 public:
  Factory();

 private:
  size_t list_devices(std::span<const OrtHardwareDevice* const> hardware,
                      std::span<OrtEpDevice*> listed);
  const OrtHardwareDevice* gpu_among(std::span<const OrtHardwareDevice* const> hardware);
  OrtEpDevice* make_device(const OrtHardwareDevice* hardware, const std::string& backend);
  Setting setting_for(const OrtHardwareDevice* hardware, const Options& options) const;

  const std::string version_{crosswarp::version()};
  FoundBackend usual_;
  std::unique_ptr<GpuAllocator> gpu_;
  OrtHardwareDevice* own_hardware_ = nullptr;
};

Factory::Factory() : OrtEpFactory{}, usual_(unwrap(find_backend(""))) {
  if (usual_.device) gpu_ = std::make_unique<GpuAllocator>(*usual_.device);
  ort_version_supported = api_version;
  GetName = [](const OrtEpFactory*) noexcept { return provider_name; };
  GetVendor = [](const OrtEpFactory*) noexcept { return "crosswarp"; };
  GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; };
  GetVersion = [](const OrtEpFactory* self) noexcept {
    return static_cast<const Factory*>(self)->version_.c_str();
  };
  GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const* hardware,
                           size_t hardware_count, OrtEpDevice** listed, size_t room,
                           size_t* count) noexcept {
    return guarded([&] {
      *count =
          static_cast<Factory*>(self)->list_devices({hardware, hardware_count}, {listed, room});
    });
  };
  CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const* hardware,
                const OrtKeyValuePairs* const* /*metadata*/, size_t /*count*/,
                const OrtSessionOptions* session, const OrtLogger* logger, OrtEp** made) noexcept {
    return guarded([&] {
      Options options = read_options(session);
      Setting setting = static_cast<Factory*>(self)->setting_for(hardware[0], options);
      setting.logger = logger;
      *made = std::make_unique<Provider>(std::move(options), std::move(setting)).release();
    });
  };
  ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
    delete static_cast<Provider*>(provider);
  };

  CreateAllocator = [](OrtEpFactory* self, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                       OrtAllocator** allocator) noexcept -> OrtStatus* {
    *allocator = static_cast<Factory*>(self)->gpu_.get();
    return nullptr;
  };
  ReleaseAllocator = [](OrtEpFactory*, OrtAllocator* allocator) noexcept {
    if (!allocator) return;
    succeeded(guarded([&] { static_cast<GpuAllocator*>(allocator)->release_idle_blocks(); }));
  };
  CreateDataTransfer = [](OrtEpFactory* self, OrtDataTransferImpl** copier) noexcept {
    const GpuAllocator* gpu = static_cast<Factory*>(self)->gpu_.get();
    return guarded([&] { *copier = gpu ? std::make_unique<GpuCopier>(*gpu).release() : nullptr; });
  };
  IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
}

size_t Factory::list_devices(std::span<const OrtHardwareDevice* const> hardware,
                             std::span<OrtEpDevice*> listed) {
  size_t count = 0;
  if (gpu_ && !listed.empty()) {
    listed[count] = make_device(gpu_among(hardware), usual_.name);
    check(ort_ep->EpDevice_AddAllocatorInfo(listed[count++], gpu_->memory_info()));
  }
  for (const OrtHardwareDevice* each : hardware) {
    if (ort->HardwareDevice_Type(each) != OrtHardwareDeviceType_CPU) continue;
    if (count < listed.size()) listed[count++] = make_device(each, gpu_ ? "cpu" : usual_.name);
    break;
  }
  return count;
}

/// ONNX Runtime finds GPUs through sysfs, so it may know of none in a container or under WSL.
const OrtHardwareDevice* Factory::gpu_among(std::span<const OrtHardwareDevice* const> hardware) {
  const uint32_t vendor_id = vendor_id_of(*usual_.device);
  for (const OrtHardwareDevice* each : hardware) {
    if (ort->HardwareDevice_Type(each) == OrtHardwareDeviceType_GPU &&
        ort->HardwareDevice_VendorId(each) == vendor_id) {
      return each;
    }
  }
  if (!own_hardware_) {
    check(ort_ep->CreateHardwareDevice(OrtHardwareDeviceType_GPU, vendor_id, 0, usual_.name.c_str(),
                                       nullptr, &own_hardware_));
  }
  return own_hardware_;
}

OrtEpDevice* Factory::make_device(const OrtHardwareDevice* hardware, const std::string& backend) {
  OrtKeyValuePairs* metadata = nullptr;
  ort->CreateKeyValuePairs(&metadata);
  ort->AddKeyValuePair(metadata, "backend", backend.c_str());
  OrtEpDevice* device = nullptr;
  OrtStatus* status = ort_ep->CreateEpDevice(this, hardware, metadata, nullptr, &device);
  ort->ReleaseKeyValuePairs(metadata);
  check(status);
  return device;
}

Setting Factory::setting_for(const OrtHardwareDevice* hardware, const Options& options) const {
  const bool is_on_gpu = ort->HardwareDevice_Type(hardware) == OrtHardwareDeviceType_GPU;
  const std::string wanted =
      options.backend.empty() && gpu_ && !is_on_gpu ? "cpu" : options.backend;
  const FoundBackend found = unwrap(find_backend(wanted));
  if (is_on_gpu && !share_memory(found.device, usual_.device)) {
    throw StatusError(
        ORT_INVALID_ARGUMENT,
        fmt::format("the {} back end cannot use the memory of the session's device, which "
                    "is the {} back end's: choose the provider's CPU device",
                    found.name, usual_.name));
  }
  if (found.device && options.device_id >= 0 && options.device_id != found.device->ordinal()) {
    throw StatusError(ORT_INVALID_ARGUMENT,
                      fmt::format("device_id is {}, and this process uses GPU {}: choose it with "
                                  "CUDA_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES",
                                  options.device_id, found.device->ordinal()));
  }
  // A GPU's back end that is not forced leaves to the host what all its engines decline.
  return {.target = {found.name, options.precision},
          .forced_backend = found.device ? wanted : found.name,
          .device = found.device,
          .has_tensors_on_device = is_on_gpu,
          .threads = options.threads};
}

OrtStatus* refuse_old_runtime(const OrtApiBase* base) {
  char message[200];
  std::snprintf(message, sizeof message,
                "crosswarp needs ONNX Runtime 1.%u or later, and this is %s: upgrade it",
                api_version, base->GetVersionString());
  return base->GetApi(1)->CreateStatus(ORT_FAIL, message);
}

}  // namespace
}  // namespace crosswarp::onnx::provider

extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(
    const char* /*registered_name*/, const OrtApiBase* base, const OrtLogger* /*logger*/,
    OrtEpFactory** factories, size_t room, size_t* count) noexcept {
  using namespace crosswarp::onnx::provider;
  *count = 0;
  const OrtApi* api = base->GetApi(api_version);
  if (!api) return refuse_old_runtime(base);
  ort = api;
  ort_ep = api->GetEpApi();
  return guarded([&] {
    // Never destroyed: tensors and sessions may outlive the registration.
    static auto* const factory = std::make_unique<Factory>().release();
    if (room > 0) factories[(*count)++] = factory;
  });
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory*) noexcept {
  return nullptr;
}
