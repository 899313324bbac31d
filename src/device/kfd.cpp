// AMD's GPUs, from the topology that the kernel's amdkfd driver publishes in sysfs. Nodes are read
// in numeric order, as ROCm's runtime does; links are joined once every node has its place.
#include <fmt/core.h>

#include <cerrno>
#include <map>

#include "base/text.h"
#include "device/architecture.h"
#include "device/probes.h"

namespace crosswarp {
namespace {

/// A file of "name value" lines.
class KfdProperties {
 public:
  explicit KfdProperties(const SystemText& file) {
    for (std::string_view line : file.whole_lines()) {
      const std::string_view name = take_until(line, ' ');
      if (const std::optional<uint64_t> value = parse_unsigned(trim(line)))
        values_.emplace(name, *value);
    }
  }

  bool has(std::string_view name) const { return values_.contains(name); }

  /// Zero if it is missing.
  uint64_t operator[](std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? 0 : found->second;
  }

 private:
  std::map<std::string, uint64_t, std::less<>> values_;
};

/// The properties of each numbered subfolder.
std::vector<KfdProperties> properties_below(const SystemFiles& files, const std::string& folder,
                                            Machine& machine) {
  std::vector<KfdProperties> all;
  for (const unsigned number : files.numbered(folder)) {
    const std::string path = fmt::format("{}/{}/properties", folder, number);
    const SystemText file = files.read(path);
    // A container's links to the GPUs that it was not given fail with EPERM.
    if (file.error != EPERM) note_damage(machine, path, file);
    all.emplace_back(file);
  }
  return all;
}

std::string arch_of_node(const KfdProperties& node, uint16_t pci_id) {
  constexpr uint64_t oldest_version = 70000;
  if (const uint64_t version = node["gfx_target_version"]; version >= oldest_version)
    return fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
  const Architecture* known = architecture_of_pci_id(Vendor::amd, pci_id);
  return known != nullptr ? std::string(known->name) : "";
}

/// Zero, for "not known", unless every bank could be read.
uint64_t video_memory_bytes(const std::vector<KfdProperties>& banks) {
  constexpr uint64_t public_heap = 1;
  constexpr uint64_t private_heap = 2;
  uint64_t bytes = 0;
  for (const KfdProperties& bank : banks) {
    if (!bank.has("heap_type") || !bank.has("size_in_bytes")) return 0;
    if (bank["heap_type"] == public_heap || bank["heap_type"] == private_heap)
      bytes += bank["size_in_bytes"];
  }
  return bytes;
}

Gpu gpu_of_node(const KfdProperties& node) {
  constexpr uint64_t sram_ecc_capability = 1U << 26;
  Gpu gpu;
  gpu.pci_id = static_cast<uint16_t>(node["device_id"]);
  gpu.hardware_arch = arch_of_node(node, gpu.pci_id);
  if (node["unique_id"] != 0) gpu.uuid = fmt::format("GPU-{:016x}", node["unique_id"]);
  if (const uint64_t at = node["location_id"]; node.has("location_id"))
    gpu.pci_address = pci_address_of(node["domain"], (at >> 8) & 0xff, (at >> 3) & 0x1f, at & 7);
  if (node["simd_per_cu"] != 0) gpu.compute_units = node["simd_count"] / node["simd_per_cu"];
  gpu.lanes = node["wave_front_size"];
  gpu.waves_per_simd = node["max_waves_per_simd"];
  gpu.shared_bytes = node["lds_size_in_kb"] * 1024;
  gpu.dies = node["num_xcc"];
  gpu.clock_mhz = node["max_engine_clk_fcompute"];
  gpu.hive = node["hive_id"];
  if (node.has("capability")) gpu.sram_ecc = (node["capability"] & sram_ecc_capability) != 0;
  if (node.has("drm_render_minor"))
    gpu.device_node = fmt::format("/dev/dri/renderD{}", node["drm_render_minor"]);
  return gpu;
}

/// Products that share a PCI id differ in their revision, which libdrm's list tells apart.
std::string name_in_libdrm(const SystemFiles& files, const Gpu& gpu) {
  const std::optional<uint64_t> revision =
      files.number(fmt::format("/sys/bus/pci/devices/{}/revision", gpu.pci_address));
  if (!revision) return "";
  const SystemText list = files.read("/usr/share/libdrm/amdgpu.ids");
  for (std::string_view line : list.whole_lines()) {
    if (parse_unsigned(take_until(line, ','), 16) == gpu.pci_id &&
        parse_unsigned(trim(take_until(line, ',')), 16) == revision)
      return std::string(trim(line));
  }
  return "";
}

std::string name_of_amd_gpu(const SystemFiles& files, const Gpu& gpu) {
  std::vector<std::string> names;
  for (const GpuProduct* product : products_of_pci_id(Vendor::amd, gpu.pci_id)) {
    names.emplace_back(product->name);
  }
  if (names.size() != 1) {
    if (std::string listed = name_in_libdrm(files, gpu); !listed.empty()) return listed;
  }
  return names.empty() ? "" : "AMD " + join(names, " or ");
}

void read_links(const SystemFiles& files, const std::string& nodes,
                const std::map<uint64_t, size_t>& position_of_node, Machine& machine) {
  constexpr uint64_t pcie_type = 2;
  constexpr uint64_t xgmi_type = 11;
  for (const auto& [node, position] : position_of_node) {
    for (const std::string_view folder : {"io_links", "p2p_links"}) {
      for (const KfdProperties& link :
           properties_below(files, fmt::format("{}/{}/{}", nodes, node, folder), machine)) {
        const auto peer = position_of_node.find(link["node_to"]);
        const uint64_t type = link["type"];
        if (!link.has("node_to") || peer == position_of_node.end()) continue;
        if (type != pcie_type && type != xgmi_type) continue;
        add_link(machine,
                 {position, peer->second, type == xgmi_type ? LinkKind::xgmi : LinkKind::pcie,
                  folder == "io_links", link["max_bandwidth"]});
      }
    }
  }
}

}  // namespace

void read_kfd_topology(const SystemFiles& files, Machine& machine) {
  std::string nodes = "/sys/class/kfd/kfd/topology/nodes";
  if (!files.exists(nodes)) nodes = "/sys/devices/virtual/kfd/kfd/topology/nodes";
  machine.has_kfd = files.exists(nodes);
  if (!machine.has_kfd) return;
  machine.amd_driver = trim(files.read("/sys/module/amdgpu/version").text);

  std::map<uint64_t, size_t> position_of_node;
  unsigned runtime_node = 0;
  for (const unsigned number : files.numbered(nodes)) {
    const std::string folder = fmt::format("{}/{}", nodes, number);
    const SystemText id = files.read(folder + "/gpu_id");
    const SystemText file = files.read(folder + "/properties");
    if (id.error == EPERM || file.error == EPERM) {
      machine.notes.push_back(
          {"node-withheld", fmt::format("the GPU at {} was not given to this container", folder)});
      continue;
    }
    if (id.error != 0 || trim(id.text).empty()) note_damage(machine, folder + "/gpu_id", id);
    note_damage(machine, folder + "/properties", file);
    const KfdProperties node(file);
    // Either file tells a GPU from a CPU, so a damaged one does not make a GPU vanish.
    const std::optional<uint64_t> gpu_id = parse_unsigned(trim(id.text));
    const bool has_simds = node["simd_count"] != 0;
    if (gpu_id == 0U || (!has_simds && (node.has("simd_count") || !gpu_id))) {
      ++runtime_node;
      continue;
    }
    Gpu gpu = gpu_of_node(node);
    if (!gpu_id || !has_simds) gpu.unusable = fmt::format("{} cannot be read in full", folder);
    gpu.memory_bytes = video_memory_bytes(properties_below(files, folder + "/mem_banks", machine));
    gpu.name = name_of_amd_gpu(files, gpu);
    const bool opens =
        gpu.device_node.empty() || files.device_node(gpu.device_node).access == NodeAccess::granted;
    if (opens && gpu.unusable.empty()) gpu.kfd_node = runtime_node++;
    position_of_node[number] = machine.gpus.size();
    machine.gpus.push_back(std::move(gpu));
  }
  read_links(files, nodes, position_of_node, machine);
}

}  // namespace crosswarp
