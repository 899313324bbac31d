#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string>

#include "crosswarp/device.h"
#include "device/system_files.h"

namespace crosswarp {

/// Each adds what one source knows to `machine`. A library's answers are matched by PCI address
/// with the GPUs that its vendor's files gave.
void read_nvidia_files(const SystemFiles& files, Machine& machine);
void ask_nvml(const SystemFiles& files, Machine& machine);
void read_kfd_topology(const SystemFiles& files, Machine& machine);
void ask_amd_smi(const SystemFiles& files, Machine& machine);

std::string pci_address_of(uint64_t domain, uint64_t bus, uint64_t device, uint64_t function);

/// The position in `machine.gpus` of the GPU at this address, which is added if it is new.
size_t gpu_at(Machine& machine, Vendor vendor, const std::string& pci_address);

/// Records a route, unless a better one is known between the same GPUs.
void add_link(Machine& machine, GpuLink link);

/// Notes that `path` could not be read, or ends in the middle of a line.
void note_damage(Machine& machine, std::string_view path, const SystemText& file);

/// A vendor's library, whose functions all return 0 for success. It is never closed, because such
/// libraries leave threads and exit handlers behind.
class VendorLibrary {
 public:
  static constexpr int missing_function = -1;

  /// The first of `names` that loads: from the loader's search, or from usr/lib/ of another root.
  VendorLibrary(const SystemFiles& files, std::initializer_list<std::string> names);

  explicit operator bool() const { return handle_ != nullptr; }

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name));
    return function != nullptr ? function(arguments...) : missing_function;
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace crosswarp
