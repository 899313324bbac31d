// What the environment does to a machine's GPUs: which a program sees, in what order, and as what.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "device/architecture.h"
#include "device/device_lists.h"

namespace crosswarp {
namespace {

constexpr std::string_view cuda_list = "CUDA_VISIBLE_DEVICES";
constexpr std::string_view hip_list = "HIP_VISIBLE_DEVICES";
constexpr std::string_view rocr_list = "ROCR_VISIBLE_DEVICES";
constexpr std::string_view override_variable = "HSA_OVERRIDE_GFX_VERSION";

const std::string* variable_of(const Machine& machine, std::string_view name) {
  const auto found = machine.variables.find(name);
  return found == machine.variables.end() ? nullptr : &found->second;
}

std::string setting_of(const Machine& machine, std::string_view name) {
  return fmt::format("{}='{}'", name, *variable_of(machine, name));
}

void note_once(Machine& machine, std::string id, std::string message) {
  if (std::ranges::count(machine.notes, message, &MachineNote::message) == 0)
    machine.notes.push_back({std::move(id), std::move(message)});
}

/// "10.3.0" gives "gfx1030". Empty if it is not three numbers in range.
std::string arch_of_override(std::string_view version) {
  std::vector<uint64_t> numbers;
  for (const std::string_view part : split(version, '.')) {
    const size_t blanks = std::min(part.find_first_not_of(" \t"), part.size());
    numbers.push_back(parse_unsigned(part.substr(blanks)).value_or(UINT64_MAX));
  }
  if (numbers.size() != 3 || numbers[0] > 63 || numbers[1] > 255 || numbers[2] > 255) return "";
  return fmt::format("gfx{}{:x}{:x}", numbers[0], numbers[1], numbers[2]);
}

/// False if the runtime would refuse to start.
bool apply_override(Machine& machine, Gpu& gpu) {
  std::string name(override_variable);
  if (const std::string own = fmt::format("{}_{}", name, gpu.kfd_node.value_or(0));
      gpu.kfd_node && variable_of(machine, own) != nullptr)
    name = own;
  const std::string* version = variable_of(machine, name);
  if (version == nullptr) return true;
  const std::string arch = arch_of_override(*version);
  if (arch.empty()) {
    note_once(machine, "variable-invalid",
              setting_of(machine, name) +
                  " is not MAJOR.MINOR.STEPPING, so AMD's runtime will not start");
    return false;
  }
  if (arch != gpu.hardware_arch) {
    note_once(
        machine, "variable-override",
        fmt::format("{} makes {} pass for {}", setting_of(machine, name), gpu.hardware_arch, arch));
  }
  gpu.arch = arch;
  return true;
}

std::string features_of_amd_gpu(const Machine& machine, const Gpu& gpu) {
  const Architecture* architecture = gpu.architecture();
  if (architecture == nullptr) return "";
  const auto sign = [&](std::string_view variable, bool otherwise) {
    const std::string* value = variable_of(machine, variable);
    const bool is_given = value != nullptr && is_one_of(*value, {"0", "1"});
    return (is_given ? *value == "1" : otherwise) ? '+' : '-';
  };
  std::string features;
  if (contains(architecture->default_features, "sramecc"))
    features += fmt::format(":sramecc{}", sign("HSA_ENABLE_SRAMECC", gpu.sram_ecc.value_or(true)));
  if (contains(architecture->default_features, "xnack"))
    features += fmt::format(":xnack{}", sign("HSA_XNACK", false));
  return features;
}

using Chooser = DeviceChoice (*)(std::string_view, std::span<Gpu* const>);

void filter_by(Machine& machine, std::string_view name, Chooser choose, std::vector<Gpu*>& gpus) {
  const std::string* list = variable_of(machine, name);
  if (list == nullptr || gpus.empty()) return;
  DeviceChoice choice = choose(*list, gpus);
  // These two are the usual ways to hide every GPU on purpose.
  if (list->empty() || *list == "-1") {
    note_once(machine, "variable-hides-all",
              fmt::format("{} hides every {} GPU", setting_of(machine, name),
                          vendor_title(gpus.front()->vendor)));
  } else if (!choice.problem.empty()) {
    note_once(machine, "variable-invalid",
              fmt::format("in {}, {}", setting_of(machine, name), choice.problem));
  }
  gpus = std::move(choice.gpus);
}

void filter_nvidia(Machine& machine, std::vector<Gpu*>& gpus) {
  const std::string* order = variable_of(machine, "CUDA_DEVICE_ORDER");
  const bool differ = std::ranges::any_of(gpus, [&](const Gpu* gpu) {
    return gpu->name != gpus.front()->name || gpu->arch != gpus.front()->arch;
  });
  if (differ && (order == nullptr || *order != "PCI_BUS_ID")) {
    note_once(machine, "variable-order",
              "CUDA puts the fastest of unlike GPUs first, by a rule that is not published, so its "
              "numbers may differ from these; set CUDA_DEVICE_ORDER=PCI_BUS_ID to fix them");
  }
  filter_by(machine, cuda_list, choose_as_cuda, gpus);
}

void filter_amd(Machine& machine, std::vector<Gpu*>& gpus) {
  const std::string* cuda = variable_of(machine, cuda_list);
  const std::string* hip = variable_of(machine, hip_list);
  const std::string_view second = hip != nullptr ? hip_list : cuda_list;
  if (hip != nullptr && cuda != nullptr && *hip != *cuda) {
    note_once(machine, "variable-conflict",
              fmt::format("{} overrules {} for AMD's GPUs", setting_of(machine, hip_list),
                          setting_of(machine, cuda_list)));
  }
  if (variable_of(machine, rocr_list) != nullptr && variable_of(machine, second) != nullptr) {
    note_once(machine, "variable-conflict",
              fmt::format("{} counts only among the GPUs that {} leaves",
                          setting_of(machine, second), setting_of(machine, rocr_list)));
  }
  if (variable_of(machine, "GPU_DEVICE_ORDINAL") != nullptr)
    note_once(machine, "variable-ignored", "GPU_DEVICE_ORDINAL affects OpenCL, but not HIP");
  filter_by(machine, rocr_list, choose_as_rocr, gpus);
  filter_by(machine, second, choose_as_hip, gpus);
}

/// In the order that the variables' numbers refer to.
std::vector<Gpu*> usable_gpus(Machine& machine, Vendor vendor) {
  std::vector<Gpu*> gpus;
  for (Gpu& gpu : machine.gpus) {
    if (gpu.vendor == vendor && gpu.unusable.empty()) gpus.push_back(&gpu);
  }
  if (vendor == Vendor::nvidia)
    std::ranges::sort(gpus, {}, [](Gpu* gpu) { return std::pair(gpu->pci_address, gpu); });
  for (unsigned i = 0; i < gpus.size(); ++i) gpus[i]->physical_index = i;
  return gpus;
}

}  // namespace

GpuVariables gpu_variables() {
  GpuVariables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = take_until(value, '=');
    if (name.starts_with(override_variable) ||
        is_one_of(name, {cuda_list, hip_list, rocr_list, "CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL",
                         "HSA_XNACK", "HSA_ENABLE_SRAMECC"}))
      variables.emplace(name, value);
  }
  return variables;
}

void apply_variables(Machine& machine, const GpuVariables& variables) {
  machine.variables = variables;
  std::erase_if(machine.notes,
                [](const MachineNote& note) { return note.id.starts_with("variable-"); });
  bool amd_starts = true;
  for (Gpu& gpu : machine.gpus) {
    gpu.index = gpu.physical_index = std::nullopt;
    gpu.arch = gpu.hardware_arch;
    if (gpu.vendor != Vendor::amd) continue;
    if (gpu.unusable.empty() && !apply_override(machine, gpu)) amd_starts = false;
    gpu.features = features_of_amd_gpu(machine, gpu);
  }

  std::vector<Gpu*> nvidia = usable_gpus(machine, Vendor::nvidia);
  std::vector<Gpu*> amd = usable_gpus(machine, Vendor::amd);
  for (const std::string_view name : {hip_list, rocr_list}) {
    if (amd.empty() && !nvidia.empty() && variable_of(machine, name) != nullptr)
      note_once(machine, "variable-ignored", fmt::format("{} does not affect NVIDIA's GPUs", name));
  }
  filter_nvidia(machine, nvidia);
  if (!amd_starts) amd.clear();
  if (!amd.empty()) filter_amd(machine, amd);
  for (const std::vector<Gpu*>& gpus : {nvidia, amd}) {
    for (unsigned i = 0; i < gpus.size(); ++i) gpus[i]->index = i;
  }
}

}  // namespace crosswarp
