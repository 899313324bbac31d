// Questions about a machine, and the machines that are described rather than discovered.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/encoding.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "crosswarp/device.h"
#include "device/architecture.h"

namespace crosswarp {
namespace {

constexpr size_t most_named_gpus = 1024;
constexpr size_t longest_machine_file_bytes = size_t{16} << 20;

/// The architecture's default features, changed by those that the name sets.
std::string features_of_model(const GpuModel& model) {
  std::string features(model.architecture->default_features);
  for (const std::string_view setting : split(model.target, ':')) {
    const size_t at = features.find(setting.substr(0, setting.size() - 1));
    if (at != std::string::npos) features.replace(at, setting.size(), setting);
  }
  return features;
}

Gpu gpu_of_model(const GpuModel& model) {
  const Architecture& architecture = *model.architecture;
  Gpu gpu;
  gpu.vendor = architecture.vendor;
  gpu.name = fmt::format("{} {}", vendor_title(gpu.vendor),
                         model.product ? model.product->name : architecture.name);
  gpu.arch = gpu.hardware_arch = architecture.name;
  gpu.features = features_of_model(model);
  if (contains(gpu.features, "sramecc")) gpu.sram_ecc = contains(gpu.features, "sramecc+");
  if (model.product && !model.product->pci_ids.empty()) gpu.pci_id = model.product->pci_ids[0];
  gpu.lanes = architecture.lanes;
  gpu.shared_bytes = architecture.shared_bytes;
  return gpu;
}

/// "8xH100,gfx942".
Result<Machine> machine_of_names(std::string_view names) {
  std::vector<GpuModel> models;
  for (std::string_view name : split(names, ',')) {
    name = trim(name);
    uint64_t count = 1;
    if (const size_t x = name.find('x'); x != std::string_view::npos && !name.starts_with("0x")) {
      if (const std::optional<uint64_t> given = parse_unsigned(name.substr(0, x))) {
        count = *given;
        name.remove_prefix(x + 1);
      }
    }
    const Result<GpuModel> model = find_gpu(name);
    if (!model) return model.error();
    if (count > most_named_gpus - models.size()) {
      return Error{fmt::format("a machine has at most {} GPUs", most_named_gpus), "name fewer"};
    }
    models.insert(models.end(), count, *model);
  }
  if (models.empty()) return Error{"no GPU is named", "name one, or write none"};
  return machine_with(models);
}

Result<Machine> machine_in_file(const std::string& path) {
  Result<std::string> bytes = read_file(path, longest_machine_file_bytes);
  if (!bytes) return bytes.error();
  const std::optional<DecodedText> decoded = decode(std::move(*bytes));
  Result<Machine> machine = machine_from_json(decoded ? to_utf8(decoded->text) : "");
  if (!machine) return Error{path + ": " + machine.error().message, machine.error().help};
  return machine;
}

}  // namespace

const Architecture* Gpu::architecture() const { return architecture_named(arch); }

std::vector<const Gpu*> Machine::visible(std::optional<Vendor> vendor) const {
  std::vector<const Gpu*> seen;
  for (const Gpu& gpu : gpus) {
    if (gpu.index && (!vendor || gpu.vendor == *vendor)) seen.push_back(&gpu);
  }
  std::ranges::sort(seen, {},
                    [](const Gpu* gpu) { return std::tuple(gpu->vendor, gpu->index, gpu); });
  return seen;
}

const GpuLink* Machine::link(size_t first, size_t second) const {
  const auto found = std::ranges::find_if(links, [&](const GpuLink& each) {
    return each.from == std::min(first, second) && each.to == std::max(first, second);
  });
  return found == links.end() ? nullptr : &*found;
}

bool Machine::fully_connected(std::span<const size_t> positions) const {
  for (size_t i = 0; i < positions.size(); ++i) {
    for (size_t j = i + 1; j < positions.size(); ++j) {
      const GpuLink* route = link(positions[i], positions[j]);
      if (route == nullptr || !route->direct || route->kind == LinkKind::pcie) return false;
    }
  }
  return true;
}

Machine machine_with(std::span<const GpuModel> models) {
  Machine machine;
  machine.origin = MachineOrigin::named;
  std::map<Vendor, unsigned> counts;
  for (const GpuModel& model : models) {
    Gpu& gpu = machine.gpus.emplace_back(gpu_of_model(model));
    gpu.index = gpu.physical_index = counts[gpu.vendor]++;
  }
  return machine;
}

bool names_a_file(const std::string& description) {
  if (description.ends_with(".json")) return true;
  // A build may well leave a file called gfx942, which must not change what the name means.
  std::error_code missing;
  return (contains(description, "/") || fs::is_regular_file(description, missing)) &&
         !machine_of_names(description);
}

Result<Machine> load_machine(const std::string& description) {
  if (description == "none") return machine_with({});
  if (names_a_file(description)) return machine_in_file(description);
  Result<Machine> machine = machine_of_names(description);
  if (!machine && contains(machine.error().message, "is not a GPU"))
    return Error{machine.error().message + ", nor a file", machine.error().help};
  return machine;
}

Result<Machine> current_machine(const DiscoveryOptions& options) {
  const std::string description = environment_variable("CROSSWARP_MACHINE");
  if (description.empty()) return discover_machine(options);
  Result<Machine> machine = load_machine(description);
  if (!machine) return Error{"CROSSWARP_MACHINE: " + machine.error().message, machine.error().help};
  return machine;
}

Result<std::vector<std::string>> amd_targets(const Machine& machine) {
  std::vector<std::string> targets;
  for (const Gpu* gpu : machine.visible(Vendor::amd)) {
    if (gpu->arch.empty()) {
      return Error{fmt::format("the architecture of the GPU at {} is not known", gpu->pci_address),
                   "name it with --arch"};
    }
    if (std::ranges::count(targets, gpu->arch) == 0) targets.push_back(gpu->arch);
  }
  if (targets.empty()) {
    return Error{"the machine has no AMD GPU that a program would see",
                 "`crosswarp device` shows its GPUs; or name a target with --arch"};
  }
  return targets;
}

}  // namespace crosswarp
