#include "doctor/host.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"

namespace crosswarp::doctor {
namespace {

Result<binary::GpuTarget> gpu_named(const std::string& name) {
  // An architecture that is newer than the database can still be compared with a file's targets.
  if (Result<binary::GpuTarget> target = binary::parse_gpu_target(name)) return target;
  const Result<GpuModel> model = find_gpu(name);
  if (!model) return model.error();
  return binary::parse_gpu_target(model->runtime_name());
}

void add_gpu(Host& host, binary::GpuTarget gpu) {
  gpu.suffix = '\0';
  if (std::ranges::count(host.gpus, gpu) == 0) host.gpus.push_back(std::move(gpu));
}

/// Those that a program would see; where it would see none, those that it should.
void add_gpus_of(Host& host, const Machine& machine) {
  for (const Gpu& gpu : machine.gpus) {
    if (!gpu.index && !machine.visible(gpu.vendor).empty()) continue;
    if (const auto target = binary::parse_gpu_target(gpu.runtime_name())) add_gpu(host, *target);
  }
}

bool is_driver_version(std::string_view text) {
  const std::vector<std::string_view> fields = split(text, '.');
  constexpr uint64_t least_branch = 100;  // Anything lower is a version of CUDA.
  const auto is_number = [](std::string_view field) { return parse_unsigned(field).has_value(); };
  return fields.size() <= 3 && std::ranges::all_of(fields, is_number) &&
         parse_unsigned(fields[0]).value_or(0) >= least_branch;
}

}  // namespace

bool Host::has(GpuVendor vendor) const {
  const auto is_its = [vendor](const Gpu& gpu) { return gpu_vendor(gpu.vendor) == vendor; };
  if (std::ranges::count(gpus, vendor, &binary::GpuTarget::vendor) > 0) return true;
  if (std::ranges::any_of(machine.gpus, is_its)) return true;
  // An AMD device with no compute driver is most often a processor's own display.
  return vendor == GpuVendor::nvidia &&
         (!machine.nvidia_driver.empty() ||
          std::ranges::any_of(machine.pci_gpus, [](const PciGpu& gpu) {
            return gpu.vendor == Vendor::nvidia && gpu.driver != "vfio-pci";
          }));
}

Result<Host> find_host(const DoctorOptions& options) {
  if (!options.driver.empty() && !is_driver_version(options.driver)) {
    return Error{fmt::format("'{}' is not the version of an NVIDIA driver", options.driver),
                 "give what nvidia-smi shows as Driver Version, such as 535.104.05"};
  }
  Host host{.driver = options.driver, .root = environment_variable("CROSSWARP_SYSROOT")};
  for (const std::string& name : options.archs) {
    Result<binary::GpuTarget> gpu = gpu_named(name);
    if (!gpu) return gpu.error();
    const auto other =
        binary::processor_of_gfx_version(environment_variable("HSA_OVERRIDE_GFX_VERSION"));
    if (other && gpu->vendor == GpuVendor::amd) gpu->processor = *other;
    add_gpu(host, *gpu);
  }
  host.is_stood_in = !options.archs.empty() || !options.driver.empty();
  if (options.machine || !host.is_stood_in) {
    // NVML would be found through LD_LIBRARY_PATH, and may be among what is examined.
    const Result<Machine> machine =
        options.machine ? *options.machine : current_machine({.libraries = VendorLibraries::never});
    if (!machine) return machine.error();
    if (options.archs.empty()) add_gpus_of(host, *machine);
    if (host.driver.empty()) host.driver = machine->nvidia_driver;
    host.is_stood_in |= machine->origin != MachineOrigin::discovered;
    if (!host.is_stood_in) host.machine = *machine;
  }
  host.system = loader::System::current(host.root);
  if (host.is_stood_in || host.has(GpuVendor::nvidia) || !host.has(GpuVendor::amd)) {
    host.system.assume_driver();
  }
  return host;
}

}  // namespace crosswarp::doctor
