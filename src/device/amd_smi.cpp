// What AMD's management library adds to the kernel's topology: exact names, and whatever damaged
// files left out. Its structures change between releases, so only plain values are asked for.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/process.h"
#include "device/probes.h"

namespace crosswarp {
namespace {

using SmiHandle = void*;

/// The functions that list handles give their number first, when asked for none.
template <class... Arguments>
std::vector<SmiHandle> smi_handles(const VendorLibrary& smi, const char* function,
                                   Arguments... arguments) {
  constexpr uint32_t most_handles = 1024;
  uint32_t count = 0;
  if (smi.call(function, arguments..., &count, static_cast<SmiHandle*>(nullptr)) != 0) return {};
  count = std::min(count, most_handles);
  std::vector<SmiHandle> handles(count);
  if (count == 0 || smi.call(function, arguments..., &count, handles.data()) != 0) return {};
  handles.resize(std::min<size_t>(count, handles.size()));
  return handles;
}

/// As the kernel's topology gives it, with a partition's number in place of the function.
std::string smi_pci_address(const VendorLibrary& smi, SmiHandle processor) {
  uint64_t id = 0;
  if (smi.call("amdsmi_get_gpu_bdf_id", processor, &id) != 0) return "";
  return pci_address_of(id >> 32, (id >> 8) & 0xff, (id >> 3) & 0x1f, (id | (id >> 28)) & 7);
}

std::string market_name(const VendorLibrary& smi, SmiHandle processor) {
  // The name comes first, in at most 256 bytes. The rest is room for any release's other fields.
  constexpr size_t name_bytes = 256;
  alignas(uint64_t) std::array<char, 8192> info = {};
  if (smi.call("amdsmi_get_gpu_asic_info", processor, info.data()) != 0) return "";
  info[name_bytes] = '\0';
  const std::string name = info.data();
  return name.starts_with("0x") ? "" : name;  // Without a name, it prints the PCI id.
}

void record_smi_processor(const VendorLibrary& smi, SmiHandle processor, Gpu& gpu) {
  constexpr int video_memory = 0;
  if (std::string name = market_name(smi, processor); !name.empty()) gpu.name = std::move(name);
  if (uint64_t bytes = 0; gpu.memory_bytes == 0 && smi.call("amdsmi_get_gpu_memory_total",
                                                            processor, video_memory, &bytes) == 0)
    gpu.memory_bytes = bytes;
  if (uint16_t id = 0; gpu.pci_id == 0 && smi.call("amdsmi_get_gpu_id", processor, &id) == 0)
    gpu.pci_id = id;
  if (!gpu.hardware_arch.empty()) return;
  if (const Architecture* known = architecture_of_pci_id(Vendor::amd, gpu.pci_id)) {
    gpu.hardware_arch = known->name;
  } else if (const Result<GpuModel> model = find_gpu("AMD " + gpu.name)) {
    gpu.hardware_arch = model->architecture->name;
  }
}

void ask_smi_links(const VendorLibrary& smi, const std::map<size_t, SmiHandle>& processors,
                   Machine& machine) {
  constexpr int pcie_type = 1;
  constexpr int xgmi_type = 2;
  for (const auto& [from, first] : processors) {
    for (const auto& [to, second] : processors) {
      if (from >= to || machine.link(from, to) != nullptr) continue;
      uint64_t hops = 0;
      int type = 0;
      if (const int result = smi.call("amdsmi_topo_get_link_type", first, second, &hops, &type)) {
        machine.notes.push_back(
            {"link-unknown",
             fmt::format("amd-smi failed with error {} on the link from {} to {}", result,
                         machine.gpus[from].pci_address, machine.gpus[to].pci_address)});
      } else if (type == pcie_type || type == xgmi_type) {
        add_link(machine,
                 {from, to, type == xgmi_type ? LinkKind::xgmi : LinkKind::pcie, hops == 1, 0});
      }
    }
  }
}

}  // namespace

void ask_amd_smi(const SystemFiles& files, Machine& machine) {
  const std::string rocm = environment_variable("ROCM_PATH");
  // Distributions keep the name without a version for their development packages.
  const VendorLibrary smi(
      files, {"libamd_smi.so", "libamd_smi.so.26", "libamd_smi.so.25", "libamd_smi.so.24",
              (rocm.empty() ? "/opt/rocm" : rocm) + "/lib/libamd_smi.so"});
  if (!smi) return;
  constexpr uint64_t gpus_only = 2;
  if (const int result = smi.call("amdsmi_init", gpus_only); result != 0) {
    machine.notes.push_back(
        {"amd-smi-failed", fmt::format("amd-smi failed to start with error {}", result)});
    return;
  }
  std::map<size_t, SmiHandle> processors;
  for (SmiHandle socket : smi_handles(smi, "amdsmi_get_socket_handles")) {
    for (SmiHandle processor : smi_handles(smi, "amdsmi_get_processor_handles", socket)) {
      const std::string address = smi_pci_address(smi, processor);
      // It also lists GPUs that the topology withholds, which the runtime will not number.
      if (machine.has_kfd &&
          (address.empty() || std::ranges::count(machine.gpus, address, &Gpu::pci_address) == 0))
        continue;
      const size_t position = gpu_at(machine, Vendor::amd, address);
      record_smi_processor(smi, processor, machine.gpus[position]);
      processors[position] = processor;
    }
  }
  ask_smi_links(smi, processors, machine);
  smi.call("amdsmi_shut_down");
}

}  // namespace crosswarp
