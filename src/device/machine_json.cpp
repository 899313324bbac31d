// The stored form of a machine. One list of fields for each struct serves to write and to read it.
// A reader ignores fields that it does not know, so `schema` changes only if one changes meaning.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "crosswarp/device.h"
#include "device/architecture.h"

namespace crosswarp {
namespace {

using MachineJson = nlohmann::ordered_json;

constexpr unsigned machine_schema = 1;
constexpr int deepest_machine_json = 32;
constexpr std::string_view save_help = "save it with `crosswarp device --json > FILE`";

std::vector<std::string_view> spellings(Vendor) { return {"nvidia", "amd"}; }
std::vector<std::string_view> spellings(LinkKind) { return {"pcie", "xgmi", "nvlink"}; }
std::vector<std::string_view> spellings(NodeAccess) { return {"granted", "missing", "denied"}; }
std::vector<std::string_view> spellings(MachineOrigin) { return {"discovered", "saved", "named"}; }

/// Numbers that people know in hexadecimal, or that are too wide for JavaScript, are text.
template <class T>
struct Hexadecimal {
  T& value;
};

void visit_fields(Gpu& gpu, auto&& field) {
  field("index", gpu.index);
  field("vendor", gpu.vendor);
  field("name", gpu.name);
  field("arch", gpu.arch);
  field("features", gpu.features);
  field("hardware_arch", gpu.hardware_arch);
  field("physical_index", gpu.physical_index);
  field("unusable", gpu.unusable);
  field("uuid", gpu.uuid);
  field("pci_address", gpu.pci_address);
  field("pci_id", Hexadecimal<uint16_t>{gpu.pci_id});
  field("memory_bytes", gpu.memory_bytes);
  field("compute_units", gpu.compute_units);
  field("lanes", gpu.lanes);
  field("waves_per_simd", gpu.waves_per_simd);
  field("shared_bytes", gpu.shared_bytes);
  field("dies", gpu.dies);
  field("clock_mhz", gpu.clock_mhz);
  field("hive", Hexadecimal<uint64_t>{gpu.hive});
  field("kfd_node", gpu.kfd_node);
  field("sram_ecc", gpu.sram_ecc);
  field("mig_uuids", gpu.mig_uuids);
  field("device_node", gpu.device_node);
}

void visit_fields(GpuLink& link, auto&& field) {
  field("from", link.from);
  field("to", link.to);
  field("kind", link.kind);
  field("direct", link.direct);
  field("megabytes_per_second", link.megabytes_per_second);
}

void visit_fields(PciGpu& gpu, auto&& field) {
  field("vendor", gpu.vendor);
  field("address", gpu.address);
  field("id", Hexadecimal<uint16_t>{gpu.id});
  field("driver", gpu.driver);
}

void visit_fields(DeviceNode& node, auto&& field) {
  field("path", node.path);
  field("access", node.access);
  field("group", node.group);
}

void visit_fields(MachineNote& note, auto&& field) {
  field("id", note.id);
  field("message", note.message);
}

void visit_fields(Machine& machine, auto&& field) {
  field("origin", machine.origin);
  field("gpus", machine.gpus);
  field("links", machine.links);
  field("pci_gpus", machine.pci_gpus);
  field("device_nodes", machine.device_nodes);
  field("nvidia_driver", machine.nvidia_driver);
  field("cuda_version", machine.cuda_version);
  field("has_kfd", machine.has_kfd);
  field("amd_driver", machine.amd_driver);
  field("is_wsl", machine.is_wsl);
  field("variables", machine.variables);
  field("notes", machine.notes);
}

struct FieldWriter {
  static MachineJson of(std::string& text) { return to_utf8(text); }

  static MachineJson of(GpuVariables& variables) {
    MachineJson object = MachineJson::object();
    for (auto& [name, value] : variables) object[to_utf8(name)] = of(value);
    return object;
  }

  template <class T>
  static MachineJson of(Hexadecimal<T>& number) {
    return fmt::format("0x{:04x}", number.value);
  }

  template <class T>
  static MachineJson of(std::optional<T>& value) {
    return value ? of(*value) : MachineJson();
  }

  template <class T>
  static MachineJson of(std::vector<T>& values) {
    MachineJson array = MachineJson::array();
    for (T& value : values) array.push_back(of(value));
    return array;
  }

  template <class T>
  static MachineJson of(T& value) {
    if constexpr (std::is_enum_v<T>) {
      return spellings(value)[static_cast<size_t>(value)];
    } else if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      MachineJson object;
      visit_fields(value, [&](const char* name, auto&& field) { object[name] = of(field); });
      return object;
    }
  }
};

/// Each `read` returns whether the value suits. If not, `place` says where it is.
struct FieldReader {
  std::string place;

  bool read(const MachineJson& json, std::string& text) {
    if (json.is_string()) text = json.get<std::string>();
    return json.is_string();
  }

  bool read(const MachineJson& json, bool& flag) {
    if (json.is_boolean()) flag = json.get<bool>();
    return json.is_boolean();
  }

  bool read(const MachineJson& json, GpuVariables& variables) {
    if (!json.is_object()) return false;
    for (const auto& entry : json.items()) {
      if (!read(entry.value(), variables[entry.key()])) return false;
    }
    return true;
  }

  template <class T>
  bool read(const MachineJson& json, Hexadecimal<T>& number) {
    std::string text;
    if (!read(json, text) || !text.starts_with("0x")) return false;
    const std::optional<uint64_t> value = parse_unsigned(text.substr(2), 16);
    return value && read(MachineJson(*value), number.value);
  }

  template <class T>
  bool read(const MachineJson& json, std::optional<T>& value) {
    return json.is_null() || read(json, value.emplace());
  }

  template <class T>
  bool read(const MachineJson& json, std::vector<T>& values) {
    if (!json.is_array()) return false;
    for (const MachineJson& element : json) {
      if (read(element, values.emplace_back())) continue;
      place.insert(0, fmt::format("[{}]", values.size() - 1));
      return false;
    }
    return true;
  }

  template <class T>
  bool read(const MachineJson& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::vector<std::string_view> words = spellings(value);
      const auto found = std::ranges::find(words, json.is_string() ? json.get<std::string>() : "");
      if (found != words.end()) value = static_cast<T>(found - words.begin());
      return found != words.end();
    } else if constexpr (std::is_integral_v<T>) {
      if (!json.is_number_unsigned() || json.get<uint64_t>() > std::numeric_limits<T>::max())
        return false;
      value = json.get<T>();
      return true;
    } else {
      bool suits = json.is_object();
      visit_fields(value, [&](const char* name, auto&& field) {
        if (!suits || !json.contains(name)) return;
        suits = read(json[name], field);
        if (!suits) place.insert(0, fmt::format(".{}", name));
      });
      return suits;
    }
  }
};

MachineJson facts_json(const Architecture& architecture) {
  MachineJson facts;
  facts["name"] = architecture.name;
  facts["vendor"] = vendor_name(architecture.vendor);
  facts["family"] = architecture.family;
  facts["capability"] = {architecture.major, architecture.minor};
  facts["first_toolkit"] = architecture.first_toolkit;
  facts["lanes"] = architecture.lanes;
  facts["shared_bytes"] = architecture.shared_bytes;
  facts["static_shared_bytes"] = architecture.static_shared_bytes;
  facts["unit_shared_bytes"] = architecture.unit_shared_bytes;
  facts["block_threads"] = architecture.block_threads;
  facts["unit_threads"] = architecture.unit_threads;
  facts["block_size"] = architecture.block_size;
  facts["grid_size"] = architecture.grid_size;
  facts["matrix_instructions"] = architecture.matrix_instructions;
  facts["features"] = architecture.features;
  facts["products"] = MachineJson::array();
  for (const GpuProduct& product : gpu_products()) {
    if (product.architecture != &architecture) continue;
    std::vector<std::string> ids;
    ids.reserve(product.pci_ids.size());
    for (const uint16_t id : product.pci_ids) ids.push_back(fmt::format("0x{:04x}", id));
    facts["products"].push_back({{"name", product.name}, {"pci_ids", ids}});
  }
  for (const FactSource& each : sources_of(architecture)) {
    facts["sources"][std::string(each.facts)] = each.source;
  }
  return facts;
}

/// Where a well-typed machine contradicts itself; empty if it does not.
std::string contradiction_in(const Machine& machine, const MachineJson& json) {
  for (size_t i = 0; i < machine.gpus.size(); ++i) {
    const Gpu& gpu = machine.gpus[i];
    for (const char* required : {"vendor", "arch", "index"}) {
      if (!json["gpus"][i].contains(required)) return fmt::format(".gpus[{}].{}", i, required);
    }
    const std::string_view prefix = gpu.vendor == Vendor::amd ? "gfx" : "sm_";
    const bool is_plain = gpu.arch.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
    if (!gpu.arch.empty() && (!gpu.arch.starts_with(prefix) || !is_plain))
      return fmt::format(".gpus[{}].arch", i);
  }
  for (size_t i = 0; i < machine.links.size(); ++i) {
    const GpuLink& link = machine.links[i];
    if (link.from >= link.to || link.to >= machine.gpus.size()) return fmt::format(".links[{}]", i);
  }
  return "";
}

}  // namespace

std::string to_json(const Machine& machine) {
  Machine copy = machine;
  MachineJson json = {{"schema", machine_schema}};
  json.update(FieldWriter::of(copy));
  std::map<const Architecture*, MachineJson> facts = {{nullptr, MachineJson()}};
  for (size_t i = 0; i < machine.gpus.size(); ++i) {
    const Architecture* architecture = machine.gpus[i].architecture();
    if (!facts.contains(architecture)) facts[architecture] = facts_json(*architecture);
    json["gpus"][i]["facts"] = facts[architecture];
  }
  return json.dump(2) + '\n';
}

Result<Machine> machine_from_json(std::string_view text) {
  bool is_too_deep = false;
  const auto limit_depth = [&](int depth, MachineJson::parse_event_t, MachineJson&) {
    is_too_deep = is_too_deep || depth > deepest_machine_json;
    return !is_too_deep;
  };
  const MachineJson json = MachineJson::parse(text, limit_depth, false);
  if (is_too_deep) {
    return Error{fmt::format("it nests more than {} deep", deepest_machine_json),
                 std::string(save_help)};
  }
  if (json.is_discarded()) return Error{"it is not JSON, or is cut short", std::string(save_help)};
  const bool has_schema = json.contains("schema") && json["schema"].is_number_unsigned();
  if (has_schema && json["schema"].get<uint64_t>() > machine_schema) {
    return Error{fmt::format("it has schema {}, and this crosswarp reads up to {}",
                             json["schema"].get<uint64_t>(), machine_schema),
                 "upgrade crosswarp"};
  }
  if (!has_schema || !json.contains("gpus"))
    return Error{"it does not describe a machine", std::string(save_help)};

  Machine machine;
  FieldReader reader;
  const std::string fault =
      reader.read(json, machine) ? contradiction_in(machine, json) : reader.place;
  if (!fault.empty()) {
    return Error{fmt::format("{} is missing or has a wrong value", fault.substr(1)),
                 std::string(save_help)};
  }
  for (Gpu& gpu : machine.gpus) {
    if (gpu.hardware_arch.empty()) gpu.hardware_arch = gpu.arch;
    if (const Architecture* known = gpu.architecture(); known != nullptr && gpu.lanes == 0)
      gpu.lanes = known->lanes;
  }
  if (machine.origin == MachineOrigin::discovered) machine.origin = MachineOrigin::saved;
  return machine;
}

}  // namespace crosswarp
