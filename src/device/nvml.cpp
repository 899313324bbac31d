// What only NVIDIA's management library knows: memory sizes, links, MIG instances, and every GPU
// where /proc/driver/nvidia is missing. It creates no CUDA context.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "device/probes.h"

namespace crosswarp {
namespace {

using NvmlDevice = void*;

constexpr int nvml_no_permission = 4;
constexpr int nvml_no_driver = 9;
constexpr unsigned most_nvml_devices = 1024;

struct NvmlPci {
  std::array<char, 16> legacy_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_and_vendor_id;
  unsigned subsystem_id;
  std::array<char, 32> bus_id;
};

struct NvmlMemory {
  uint64_t total_bytes;
  uint64_t free_bytes;
  uint64_t used_bytes;
};

/// Leaves `text` as it is if the call fails.
template <class... Arguments>
void ask_text(const VendorLibrary& nvml, std::string& text, const char* function,
              Arguments... arguments) {
  constexpr unsigned size = 96;
  std::array<char, size + 1> buffer = {};
  if (nvml.call(function, arguments..., buffer.data(), size) == 0) text = buffer.data();
}

std::vector<std::string> mig_uuids_of(const VendorLibrary& nvml, NvmlDevice device) {
  std::vector<std::string> uuids;
  unsigned count = 0;
  if (nvml.call("nvmlDeviceGetMaxMigDeviceCount", device, &count) != 0) return uuids;
  for (unsigned i = 0; i < std::min(count, most_nvml_devices); ++i) {
    NvmlDevice instance = nullptr;
    if (nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", device, i, &instance) == 0)
      ask_text(nvml, uuids.emplace_back(), "nvmlDeviceGetUUID", instance);
  }
  return uuids;
}

/// Returns its position in `machine.gpus`.
size_t record_nvml_device(const VendorLibrary& nvml, NvmlDevice device, Machine& machine) {
  std::string uuid;
  ask_text(nvml, uuid, "nvmlDeviceGetUUID", device);
  NvmlPci pci{};
  const bool has_pci = nvml.call("nvmlDeviceGetPciInfo_v3", device, &pci) == 0;
  const auto same_uuid = std::ranges::find(machine.gpus, uuid, &Gpu::uuid);
  const size_t position =
      !has_pci && !uuid.empty() && same_uuid != machine.gpus.end()
          ? static_cast<size_t>(same_uuid - machine.gpus.begin())
          : gpu_at(machine, Vendor::nvidia,
                   has_pci ? pci_address_of(pci.domain, pci.bus, pci.device, 0) : "");

  Gpu& gpu = machine.gpus[position];
  if (!uuid.empty()) gpu.uuid = uuid;
  if (has_pci) gpu.pci_id = static_cast<uint16_t>(pci.device_and_vendor_id >> 16);
  ask_text(nvml, gpu.name, "nvmlDeviceGetName", device);
  if (int major = 0, minor = 0;
      nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor) == 0)
    gpu.hardware_arch = fmt::format("sm_{}{}", major, minor);
  if (const Architecture* known = architecture_of_pci_id(Vendor::nvidia, gpu.pci_id);
      known != nullptr && gpu.hardware_arch.empty())
    gpu.hardware_arch = known->name;
  if (NvmlMemory memory{}; nvml.call("nvmlDeviceGetMemoryInfo", device, &memory) == 0)
    gpu.memory_bytes = memory.total_bytes;
  if (unsigned minor = 0; nvml.call("nvmlDeviceGetMinorNumber", device, &minor) == 0)
    gpu.device_node = fmt::format("/dev/nvidia{}", minor);
  gpu.mig_uuids = mig_uuids_of(nvml, device);
  return position;
}

void ask_nvml_links(const VendorLibrary& nvml, const std::map<size_t, NvmlDevice>& devices,
                    Machine& machine) {
  constexpr int nvlink_capability = 2;
  for (auto first = devices.begin(); first != devices.end(); ++first) {
    for (auto second = std::next(first); second != devices.end(); ++second) {
      int status = 0;
      const int result = nvml.call("nvmlDeviceGetP2PStatus", first->second, second->second,
                                   nvlink_capability, &status);
      if (result == 0) {
        add_link(machine, {first->first, second->first,
                           status == 0 ? LinkKind::nvlink : LinkKind::pcie, status == 0, 0});
      } else {
        machine.notes.push_back(
            {"link-unknown", fmt::format("NVML failed with error {} on the link from {} to {}",
                                         result, machine.gpus[first->first].pci_address,
                                         machine.gpus[second->first].pci_address)});
      }
    }
  }
}

void note_nvml_failure(Machine& machine, std::string_view step, int result) {
  const std::string_view cause = result == nvml_no_permission ? " (no permission)"
                                 : result == nvml_no_driver   ? " (the driver is not loaded)"
                                                              : "";
  machine.notes.push_back(
      {"nvml-failed", fmt::format("NVML failed to {} with error {}{}", step, result, cause)});
}

void ask_nvml_devices(const VendorLibrary& nvml, Machine& machine) {
  unsigned count = 0;
  if (const int result = nvml.call("nvmlDeviceGetCount_v2", &count); result != 0) {
    note_nvml_failure(machine, "count the GPUs", result);
    return;
  }
  std::map<size_t, NvmlDevice> devices;
  for (unsigned i = 0; i < std::min(count, most_nvml_devices); ++i) {
    NvmlDevice device = nullptr;
    if (const int result = nvml.call("nvmlDeviceGetHandleByIndex_v2", i, &device); result != 0) {
      note_nvml_failure(machine, fmt::format("open its GPU {}", i), result);
    } else {
      devices[record_nvml_device(nvml, device, machine)] = device;
    }
  }
  for (size_t i = 0; i < machine.gpus.size(); ++i) {
    Gpu& gpu = machine.gpus[i];
    if (gpu.vendor == Vendor::nvidia && !devices.contains(i) && gpu.unusable.empty())
      gpu.unusable = "NVML cannot open it";
  }
  ask_nvml_links(nvml, devices, machine);
}

}  // namespace

void ask_nvml(const SystemFiles& files, Machine& machine) {
  const VendorLibrary nvml(files, {"libnvidia-ml.so.1"});
  if (!nvml) {
    if (!machine.gpus.empty())
      machine.notes.push_back({"nvml-failed", "libnvidia-ml.so.1 could not be loaded"});
    return;
  }
  if (const int result = nvml.call("nvmlInit_v2"); result != 0) {
    note_nvml_failure(machine, "start", result);
    return;
  }
  if (machine.nvidia_driver.empty())
    ask_text(nvml, machine.nvidia_driver, "nvmlSystemGetDriverVersion");
  if (int version = 0; nvml.call("nvmlSystemGetCudaDriverVersion_v2", &version) == 0)
    machine.cuda_version = fmt::format("{}.{}", version / 1000, version % 1000 / 10);
  ask_nvml_devices(nvml, machine);
  nvml.call("nvmlShutdown");
}

}  // namespace crosswarp
