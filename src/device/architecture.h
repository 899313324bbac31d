#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "crosswarp/gpu_database.h"

namespace crosswarp {

/// AMD's part of `gpu_architectures()`.
std::span<const Architecture> architectures();

/// Looks up an AMD target such as "gfx942", "gfx90a:xnack-" or "MI300X".
Result<const Architecture*> find_architecture(std::string_view target);

/// By its plain name alone; null if there is none.
const Architecture* architecture_named(std::string_view name);

/// Those that have this PCI id.
std::vector<const GpuProduct*> products_of_pci_id(Vendor vendor, uint16_t device_id);

/// The names of the products that have it, with commas between.
std::string products_of(const Architecture& architecture);

/// "NVIDIA" or "AMD".
std::string_view vendor_title(Vendor vendor);

constexpr uint16_t nvidia_pci_vendor = 0x10de;
constexpr uint16_t amd_pci_vendor = 0x1002;

}  // namespace crosswarp
