// The database and machines, as tables for people.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "crosswarp/device.h"
#include "device/architecture.h"

namespace crosswarp {
namespace {

using TextRow = std::vector<std::string>;

std::string aligned(const std::vector<TextRow>& rows) {
  std::vector<size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] + 2 - row[i].size(), ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string or_dash(std::string text) { return text.empty() ? "-" : std::move(text); }

std::string in_kibibytes(size_t bytes) { return fmt::format("{} KiB", bytes / 1024); }

std::string toolkit_of(const Architecture& architecture) {
  if (architecture.first_toolkit.empty()) return "-";
  return fmt::format("{} {}", architecture.vendor == Vendor::amd ? "ROCm" : "CUDA",
                     architecture.first_toolkit);
}

std::vector<std::pair<std::string_view, std::string>> facts_of(const GpuModel& model) {
  const Architecture& a = *model.architecture;
  std::vector<std::pair<std::string_view, std::string>> facts = {
      {"architecture", std::string(a.name)},
      {"family", fmt::format("{} {}", vendor_title(a.vendor), a.family)},
      {"capability", fmt::format("{}.{}", a.major, a.minor)},
      {"first toolkit", toolkit_of(a)},
      {"lanes", std::to_string(a.lanes)},
      {"shared memory a block", in_kibibytes(a.shared_bytes)},
      {"  without opting in", in_kibibytes(a.static_shared_bytes)},
      {"shared memory a multiprocessor", in_kibibytes(a.unit_shared_bytes)},
      {"threads a block", std::to_string(a.block_threads)},
      {"threads a multiprocessor", std::to_string(a.unit_threads)},
      {"largest block", fmt::format("{}", fmt::join(a.block_size, " x "))},
      {"largest grid", fmt::format("{}", fmt::join(a.grid_size, " x "))},
      {"matrix instructions", or_dash(fmt::format("{}", fmt::join(a.matrix_instructions, ", ")))},
  };
  for (const GpuFeature& feature : gpu_features()) {
    // The rows for lanes, matrix instructions and fp8 already say these.
    if (is_one_of(feature.name, {"wave32", "wave64", "matrix", "fp8-ocp", "fp8-fnuz"})) continue;
    std::string answer = a.has(feature.name) ? "yes" : "no";
    if (feature.name == "fp8" && a.fp8 != Fp8Encoding::none)
      answer += a.fp8 == Fp8Encoding::ocp ? ", OCP" : ", FNUZ";
    facts.emplace_back(feature.name, answer);
  }
  return facts;
}

std::string details_of(const GpuModel& model) {
  std::string text = "\n";
  if (model.product != nullptr && !model.product->pci_ids.empty())
    text += fmt::format("PCI ids: {:04x}\n", fmt::join(model.product->pci_ids, ", "));
  if (const std::string names = products_of(*model.architecture); !names.empty())
    text += fmt::format("Products with {}: {}\n", model.architecture->name, names);
  text += "Sources:\n";
  for (const FactSource& each : sources_of(*model.architecture)) {
    text += fmt::format("  {}: {}\n", each.facts, each.source);
  }
  return text;
}

/// What tells a GPU from the others in the table of links.
std::string label_of(const Machine& machine, size_t position) {
  const std::string& address = machine.gpus[position].pci_address;
  return address.empty() ? fmt::format("#{}", position) : address;
}

std::string table_of_gpus(const Machine& machine) {
  constexpr double gibibyte = 1 << 30;
  std::vector<TextRow> rows = {{"GPU", "name", "architecture", "memory", "units", "PCI address"}};
  for (const Gpu& gpu : machine.gpus) {
    const std::string state = gpu.index              ? ""
                              : gpu.unusable.empty() ? "hidden"
                                                     : "unusable: " + gpu.unusable;
    const double memory = static_cast<double>(gpu.memory_bytes) / gibibyte;
    rows.push_back({gpu.index ? std::to_string(*gpu.index) : "-",
                    gpu.name.empty() ? fmt::format("{} GPU", vendor_title(gpu.vendor)) : gpu.name,
                    or_dash(gpu.runtime_name()),
                    gpu.memory_bytes != 0 ? fmt::format("{:.1f} GiB", memory) : "-",
                    gpu.compute_units != 0 ? std::to_string(gpu.compute_units) : "-",
                    or_dash(gpu.pci_address), state});
  }
  return aligned(rows);
}

std::string name_of_link(const GpuLink& link) {
  if (link.kind == LinkKind::pcie) return "PCIe";
  const std::string name = link.kind == LinkKind::xgmi ? "XGMI" : "NVLink";
  return link.direct ? name : "indirect " + name;
}

/// One line if every pair is joined alike, and else one for each GPU.
std::string summary_of_links(const Machine& machine) {
  if (machine.links.empty()) return "";
  const size_t count = machine.gpus.size();
  const std::string first = name_of_link(machine.links.front());
  if (machine.links.size() == count * (count - 1) / 2 &&
      std::ranges::all_of(machine.links,
                          [&](const GpuLink& link) { return name_of_link(link) == first; }))
    return fmt::format("Links: {} between every pair\n", first);
  std::map<std::pair<size_t, std::string>, std::vector<std::string>> peers;
  for (const GpuLink& link : machine.links) {
    peers[{link.from, name_of_link(link)}].push_back(label_of(machine, link.to));
  }
  std::string text = "Links:\n";
  for (const auto& [from, labels] : peers) {
    text += fmt::format("  {} by {} to {}\n", label_of(machine, from.first), from.second,
                        join(labels, ", "));
  }
  return text;
}

}  // namespace

std::string describe(std::span<const GpuModel> models) {
  if (models.empty()) return "";
  std::vector<TextRow> rows = {{""}};
  for (const auto& fact : facts_of(models.front())) rows.push_back({std::string(fact.first)});
  for (const GpuModel& model : models) {
    rows[0].emplace_back(model.product ? model.product->name : model.target);
    size_t row = 0;
    for (auto& fact : facts_of(model)) rows[++row].push_back(std::move(fact.second));
  }
  if (models.size() == 1) return aligned(rows) + details_of(models.front());
  for (size_t i = 0; i < rows.size(); ++i) {
    TextRow& row = rows[i];
    const bool differs = std::count(row.begin() + 1, row.end(), row[1]) != std::ssize(models);
    row[0].insert(0, i != 0 && differs ? "* " : "  ");
  }
  return aligned(rows) + "\n* They differ.\n";
}

std::string describe_architectures() {
  std::vector<TextRow> rows = {{"architecture", "family", "lanes", "toolkit", "products"}};
  for (const Architecture& each : gpu_architectures()) {
    rows.push_back({std::string(each.name), std::string(each.family), std::to_string(each.lanes),
                    toolkit_of(each), products_of(each)});
  }
  return aligned(rows);
}

std::string describe(const Machine& machine) {
  std::string text = machine.gpus.empty() ? "No GPU was found.\n" : table_of_gpus(machine);
  text += summary_of_links(machine);
  if (!machine.nvidia_driver.empty()) {
    text += fmt::format("NVIDIA driver: {}{}\n", machine.nvidia_driver,
                        machine.cuda_version.empty() ? "" : ", for CUDA " + machine.cuda_version);
  }
  if (!machine.amd_driver.empty()) text += fmt::format("AMD driver: {}\n", machine.amd_driver);
  const bool lacks_nvml = std::ranges::any_of(machine.gpus, [](const Gpu& gpu) {
    return gpu.vendor == Vendor::nvidia && gpu.unusable.empty() && gpu.memory_bytes == 0;
  });
  if (lacks_nvml && machine.origin == MachineOrigin::discovered && machine.notes.empty() &&
      machine.cuda_version.empty())
    text += "`crosswarp device --full` also asks NVML for memory sizes and links.\n";
  for (const MachineNote& note : machine.notes) {
    text += fmt::format("note[{}]: {}\n", note.id, note.message);
  }
  return text;
}

}  // namespace crosswarp
