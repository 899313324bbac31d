#include <fmt/core.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind device_inaccessible({
    "device-inaccessible",
    Severity::error,
    "this user cannot open the GPU's device files",
    "join the group that owns them; pass the devices to the container",
    "Users see \"No HIP GPUs are available\" or \"no CUDA-capable device is detected\". AMD's "
    "runtime opens /dev/kfd and a render node, and NVIDIA's /dev/nvidiactl and /dev/nvidiaN. It is "
    "a note if another GPU of the vendor can be opened, or if a variable hides GPUs.",
});

void report_nodes(Exam& exam, Vendor vendor) {
  const Machine& machine = exam.host.machine;
  std::vector<std::string> denied;
  std::vector<std::string> absent;
  std::vector<std::string> groups;
  for (const DeviceNode& node : machine.device_nodes) {
    if (contains(node.path, "nvidia") != (vendor == Vendor::nvidia)) continue;
    if (node.access == NodeAccess::missing) absent.push_back(node.path);
    if (node.access != NodeAccess::denied) continue;
    denied.push_back(node.path);
    if (!node.group.empty() && node.group != "root") add_once(groups, node.group);
  }
  if (denied.empty() && absent.empty()) return;
  const bool has_usable = std::ranges::any_of(machine.gpus, [vendor](const Gpu& gpu) {
    return gpu.vendor == vendor && gpu.unusable.empty();
  });
  std::vector<std::string> sentences;
  if (!denied.empty())
    sentences.push_back(fmt::format("This user may not open {}.", listed(denied)));
  if (!absent.empty()) sentences.push_back(fmt::format("There is no {}.", listed(absent)));
  std::string fix = vendor == Vendor::amd
                        ? "start the container with `--device /dev/kfd --device /dev/dri`"
                        : "start the container with `--gpus all`; outside one, run nvidia-modprobe";
  if (!groups.empty()) {
    sentences.emplace_back("A new group counts from the next login.");
    fix = fmt::format("sudo usermod -aG {} \"$USER\"", shell_word(join(groups, ",")));
  }
  // NVIDIA's runtime makes its own nodes on first use, wherever it may.
  const bool may_appear = vendor == Vendor::nvidia && denied.empty() && !has_usable;
  exam.report(device_inaccessible,
              has_usable   ? Severity::note
              : may_appear ? Severity::warning
                           : Severity::error,
              join(sentences, " "), fix);
}

void report_filters(Exam& exam) {
  const Machine& machine = exam.host.machine;
  const auto is_hidden = [](const Gpu& gpu) { return gpu.unusable.empty() && !gpu.index; };
  const size_t hidden = std::ranges::count_if(machine.gpus, is_hidden);
  std::vector<std::string> settings;
  std::vector<std::string> names;
  for (const auto& [name, value] : machine.variables) {
    if (!name.ends_with("_VISIBLE_DEVICES") && name != "GPU_DEVICE_ORDINAL") continue;
    settings.push_back(name + "=" + shell_word(value));
    names.push_back(name);
  }
  if (hidden == 0 || names.empty()) return;
  exam.report(device_inaccessible, Severity::note,
              fmt::format("With {}, programs see {} of {}.", listed(settings),
                          machine.visible().size(), counted(machine.gpus.size(), "GPU")),
              "unset " + join(names, " "));
}

}  // namespace

void check_device_inaccessible(Exam& exam) {
  for (const Vendor vendor : {Vendor::nvidia, Vendor::amd}) {
    if (exam.concerns(gpu_vendor(vendor))) report_nodes(exam, vendor);
  }
  report_filters(exam);
}

}  // namespace crosswarp::doctor
