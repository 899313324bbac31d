#include "device/probes.h"

#include <fmt/core.h>

#include <cstring>
#include <tuple>

namespace crosswarp {

std::string pci_address_of(uint64_t domain, uint64_t bus, uint64_t device, uint64_t function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

size_t gpu_at(Machine& machine, Vendor vendor, const std::string& pci_address) {
  for (size_t i = 0; i < machine.gpus.size() && !pci_address.empty(); ++i) {
    if (machine.gpus[i].vendor == vendor && machine.gpus[i].pci_address == pci_address) return i;
  }
  Gpu& gpu = machine.gpus.emplace_back();
  gpu.vendor = vendor;
  gpu.pci_address = pci_address;
  return machine.gpus.size() - 1;
}

void add_link(Machine& machine, GpuLink link) {
  if (link.from == link.to) return;
  if (link.from > link.to) std::swap(link.from, link.to);
  const auto merit = [](const GpuLink& each) {
    return std::tuple(each.kind != LinkKind::pcie, each.direct, each.megabytes_per_second);
  };
  for (GpuLink& known : machine.links) {
    if (known.from != link.from || known.to != link.to) continue;
    if (merit(link) > merit(known)) known = link;
    return;
  }
  machine.links.push_back(link);
}

void note_damage(Machine& machine, std::string_view path, const SystemText& file) {
  if (file.error != 0) {
    machine.notes.push_back(
        {"file-unreadable", fmt::format("cannot read {}: {}", path, std::strerror(file.error))});
  } else if (file.is_cut_short()) {
    machine.notes.push_back(
        {"file-truncated", fmt::format("{} is cut short, so some facts may be missing", path)});
  }
}

VendorLibrary::VendorLibrary(const SystemFiles& files, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    const std::string path = files.is_this_machine() ? name : files.located("/usr/lib/" + name);
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
}

}  // namespace crosswarp
