// The kernel's files answer in a millisecond, and the vendors' libraries in hundreds. So the files
// come first, and a library is opened only for what they leave unknown.
#include <fmt/core.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "device/architecture.h"
#include "device/probes.h"

namespace crosswarp {
namespace {

std::vector<PciGpu> gpus_on_pci_bus(const SystemFiles& files) {
  constexpr uint64_t display_class = 0x03;
  constexpr uint64_t accelerator_class = 0x12;
  std::vector<PciGpu> gpus;
  for (const std::string& address : files.list("/sys/bus/pci/devices")) {
    const std::string folder = "/sys/bus/pci/devices/" + address;
    const uint64_t vendor = files.number(folder + "/vendor").value_or(0);
    if (vendor != nvidia_pci_vendor && vendor != amd_pci_vendor) continue;
    const uint64_t kind = files.number(folder + "/class").value_or(0) >> 16;
    if (kind != display_class && kind != accelerator_class) continue;
    gpus.push_back({vendor == amd_pci_vendor ? Vendor::amd : Vendor::nvidia, address,
                    static_cast<uint16_t>(files.number(folder + "/device").value_or(0)),
                    files.link_name(folder + "/driver")});
  }
  return gpus;
}

bool needs_nvml(const SystemFiles& files, const Machine& machine, const GpuVariables& variables) {
  // The driver's nodes are made on first use, which NVML is.
  if (machine.gpus.empty() || !files.exists("/dev/nvidiactl")) return true;
  const auto chosen = variables.find("CUDA_VISIBLE_DEVICES");
  const std::string_view list = chosen == variables.end() ? std::string_view() : chosen->second;
  return contains(list, "MIG-") || std::ranges::any_of(machine.gpus, [&](const Gpu& gpu) {
           return gpu.hardware_arch.empty() || gpu.name.empty() || gpu.device_node.empty() ||
                  (gpu.uuid.empty() && contains(list, "GPU-"));
         });
}

bool needs_amd_smi(const Machine& machine) {
  return !machine.has_kfd || std::ranges::any_of(machine.gpus, [](const Gpu& gpu) {
    return gpu.vendor == Vendor::amd && gpu.hardware_arch.empty();
  });
}

/// Why a runtime cannot open `path`; empty if it can.
std::string obstacle_at(const SystemFiles& files, const std::string& path, Machine& machine) {
  auto node = std::ranges::find(machine.device_nodes, path, &DeviceNode::path);
  if (node == machine.device_nodes.end())
    node = machine.device_nodes.insert(node, files.device_node(path));
  if (node->access == NodeAccess::missing) return path + " is missing";
  return node->access == NodeAccess::denied ? "there is no permission to open " + path : "";
}

void check_device_nodes(const SystemFiles& files, Machine& machine) {
  for (Gpu& gpu : machine.gpus) {
    // Without the driver's files, as under WSL, NVML's having opened a GPU is all there is to know.
    if (gpu.vendor == Vendor::nvidia && !files.exists("/proc/driver/nvidia")) continue;
    if (machine.is_wsl) continue;
    const std::string control = gpu.vendor == Vendor::amd ? "/dev/kfd" : "/dev/nvidiactl";
    for (const std::string& path : {control, gpu.device_node}) {
      const std::string obstacle = path.empty() ? "" : obstacle_at(files, path, machine);
      if (gpu.unusable.empty()) gpu.unusable = obstacle;
    }
  }
}

/// Only AMD's topology gives these, and then it may be damaged.
void fill_from_database(Machine& machine) {
  for (Gpu& gpu : machine.gpus) {
    const Architecture* architecture = architecture_named(gpu.hardware_arch);
    if (architecture == nullptr) continue;
    if (gpu.lanes == 0) gpu.lanes = architecture->lanes;
    if (gpu.shared_bytes == 0) gpu.shared_bytes = architecture->shared_bytes;
  }
}

void note_unknowns(Machine& machine) {
  for (const PciGpu& found : machine.pci_gpus) {
    const bool is_driven = is_one_of(found.driver, {"nvidia", "amdgpu"});
    if (is_driven || std::ranges::count(machine.gpus, found.address, &Gpu::pci_address)) continue;
    const Architecture* architecture = architecture_of_pci_id(found.vendor, found.id);
    machine.notes.push_back(
        {"no-driver",
         fmt::format("the {} GPU at {}{} has {}", vendor_title(found.vendor), found.address,
                     architecture ? fmt::format(" ({})", architecture->name) : "",
                     found.driver.empty()
                         ? "no driver"
                         : fmt::format("the driver {}, which does not compute", found.driver))});
  }
  for (const Gpu& gpu : machine.gpus) {
    if (!gpu.unusable.empty() || architecture_named(gpu.hardware_arch) != nullptr) continue;
    machine.notes.push_back(
        {"arch-unknown",
         gpu.hardware_arch.empty()
             ? fmt::format("the architecture of the GPU at {} is not known", gpu.pci_address)
             : fmt::format("crosswarp has no facts about {}", gpu.hardware_arch)});
  }
}

}  // namespace

Machine discover_machine(const DiscoveryOptions& options) {
  const SystemFiles files(options.root.empty() ? environment_variable("CROSSWARP_SYSROOT")
                                               : options.root);
  const GpuVariables variables = options.variables ? *options.variables : gpu_variables();
  const auto asks = [&](bool is_needed) {
    return options.libraries == VendorLibraries::always ||
           (options.libraries == VendorLibraries::if_needed && is_needed);
  };
  Machine machine;
  if (!files.exists("/")) {
    machine.notes.push_back(
        {"file-unreadable", fmt::format("there is no folder {}", files.located(""))});
  }
  machine.is_wsl = files.exists("/dev/dxg");
  machine.pci_gpus = gpus_on_pci_bus(files);
  read_nvidia_files(files, machine);
  if (asks(needs_nvml(files, machine, variables))) ask_nvml(files, machine);
  read_kfd_topology(files, machine);
  if (asks(needs_amd_smi(machine))) ask_amd_smi(files, machine);
  check_device_nodes(files, machine);
  fill_from_database(machine);
  note_unknowns(machine);
  apply_variables(machine, variables);
  return machine;
}

}  // namespace crosswarp
