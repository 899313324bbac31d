// NVIDIA's GPUs, from /proc/driver/nvidia. It gives no capability: the PCI id or the name does.
#include <fmt/core.h>

#include <cerrno>

#include "base/text.h"
#include "device/probes.h"

namespace crosswarp {
namespace {

/// "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build ...".
std::string version_in_banner(const SystemText& file) {
  std::string_view banner = file.text;
  banner = take_until(banner, '\n');
  if (!contains(banner, "NVRM version: ")) return "";
  for (const std::string_view word : split(trim(banner), ' ')) {
    const bool may_be_cut = word.data() + word.size() == file.text.data() + file.text.size();
    if (!may_be_cut && contains(word, ".") &&
        word.find_first_not_of("0123456789.") == std::string_view::npos)
      return std::string(word);
  }
  return "";
}

void read_information(const SystemText& file, Gpu& gpu) {
  for (std::string_view line : file.whole_lines()) {
    const std::string_view key = take_until(line, ':');
    const std::string_view value = trim(line);
    // Until a program first opens the GPU, the driver prints "Unknown" and question marks.
    if (key == "Model" && value != "Unknown") gpu.name = value;
    if (key == "GPU UUID" && !contains(value, "?")) gpu.uuid = value;
    if (key == "Device Minor" && parse_unsigned(value))
      gpu.device_node = fmt::format("/dev/nvidia{}", value);
    if (key == "GPU Excluded" && value == "Yes") gpu.unusable = "the driver excludes it";
  }
}

const Architecture* architecture_of_nvidia_gpu(const Gpu& gpu) {
  if (const Architecture* known = architecture_of_pci_id(Vendor::nvidia, gpu.pci_id)) return known;
  // A new chip may be sold under an old name, so the name serves only when there is no id.
  if (gpu.pci_id != 0 || gpu.name.empty()) return nullptr;
  const Result<GpuModel> model = find_gpu("NVIDIA " + gpu.name);
  return model ? model->architecture : nullptr;
}

}  // namespace

void read_nvidia_files(const SystemFiles& files, Machine& machine) {
  constexpr std::string_view banner_path = "/proc/driver/nvidia/version";
  const SystemText banner = files.read(banner_path);
  if (banner.error != ENOENT) note_damage(machine, banner_path, banner);
  machine.nvidia_driver = version_in_banner(banner);
  if (machine.nvidia_driver.empty())
    machine.nvidia_driver = trim(files.read("/sys/module/nvidia/version").text);

  for (const std::string& address : files.list("/proc/driver/nvidia/gpus")) {
    const std::string path = fmt::format("/proc/driver/nvidia/gpus/{}/information", address);
    const SystemText information = files.read(path);
    note_damage(machine, path, information);
    Gpu& gpu = machine.gpus[gpu_at(machine, Vendor::nvidia, address)];
    read_information(information, gpu);
    gpu.pci_id = static_cast<uint16_t>(
        files.number(fmt::format("/sys/bus/pci/devices/{}/device", address)).value_or(0));
    if (const Architecture* architecture = architecture_of_nvidia_gpu(gpu))
      gpu.hardware_arch = architecture->name;
  }
}

}  // namespace crosswarp
