// Reads the tables of data/, each when it is first needed.
#include "device/architecture.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp {
namespace {

std::vector<std::string_view> words_of_cell(std::string_view cell) {
  return cell.empty() || cell == "-" ? std::vector<std::string_view>() : split(cell, ' ');
}

bool lists(std::string_view cell, std::string_view word) {
  while (!cell.empty()) {
    if (take_until(cell, ' ') == word) return true;
  }
  return false;
}

unsigned number_in_cell(std::string_view cell, int base = 10) {
  return static_cast<unsigned>(parse_unsigned(cell, base).value_or(0));
}

std::array<unsigned, 3> extents_in_cell(std::string_view cell) {
  std::array<unsigned, 3> extents = {};
  for (unsigned& extent : extents) extent = number_in_cell(take_until(cell, ' '));
  return extents;
}

/// sm_103 is 10.3. A gfx name ends with two hexadecimal digits, the minor version and the stepping.
void set_capability(Architecture& architecture) {
  const std::string_view digits = architecture.name.substr(3);
  const size_t minor_at = digits.size() - (architecture.vendor == Vendor::nvidia ? 1 : 2);
  architecture.major = number_in_cell(digits.substr(0, minor_at));
  architecture.minor = number_in_cell(digits.substr(minor_at, 1), 16);
}

void set_listed_features(Architecture& architecture, std::string_view cell) {
  if (lists(cell, "fp8-ocp")) architecture.fp8 = Fp8Encoding::ocp;
  if (lists(cell, "fp8-fnuz")) architecture.fp8 = Fp8Encoding::fnuz;
  architecture.has_textures = lists(cell, "textures");
  const auto has = [&](std::string_view feature) {
    if (feature == "fp8") return architecture.fp8 != Fp8Encoding::none;
    if (feature == "matrix") return !architecture.matrix_instructions.empty();
    if (feature.starts_with("wave")) return number_in_cell(feature.substr(4)) == architecture.lanes;
    return lists(cell, feature);
  };
  for (const GpuFeature& feature : gpu_features()) {
    if (has(feature.name)) architecture.features.push_back(feature.name);
  }
}

Architecture architecture_in_row(Row row) {
  Architecture architecture;
  architecture.name = row[0];
  architecture.vendor = row[0].starts_with("gfx") ? Vendor::amd : Vendor::nvidia;
  architecture.family = row[1];
  if (row[2] != "-") architecture.first_toolkit = row[2];
  architecture.lanes = number_in_cell(row[3]);
  architecture.matrix_instructions = words_of_cell(row[4]);
  architecture.default_features = row[6];
  set_capability(architecture);
  set_listed_features(architecture, row[5]);
  return architecture;
}

void set_limits_in_row(Architecture& architecture, Row row) {
  constexpr size_t kibibyte = 1024;
  architecture.shared_bytes = number_in_cell(row[1]) * kibibyte;
  architecture.static_shared_bytes = number_in_cell(row[2]) * kibibyte;
  architecture.unit_shared_bytes = number_in_cell(row[3]) * kibibyte;
  architecture.unit_threads = number_in_cell(row[4]);
  architecture.block_threads = number_in_cell(row[5]);
  architecture.block_size = extents_in_cell(row[6]);
  architecture.grid_size = extents_in_cell(row[7]);
}

}  // namespace

std::string_view vendor_name(Vendor vendor) { return vendor == Vendor::amd ? "amd" : "nvidia"; }

std::string_view vendor_title(Vendor vendor) { return vendor == Vendor::amd ? "AMD" : "NVIDIA"; }

bool Architecture::has(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

std::span<const GpuFeature> gpu_features() {
  static const std::vector<GpuFeature> all = [] {
    std::vector<GpuFeature> rows;
    for_each_row(resource("data/devices/features.tsv"),
                 [&](Row row) { rows.push_back({row[0], row[1]}); });
    return rows;
  }();
  return all;
}

std::span<const Architecture> gpu_architectures() {
  static const std::vector<Architecture> all = [] {
    std::vector<Architecture> rows;
    for_each_row(resource("data/architectures.tsv"),
                 [&](Row row) { rows.push_back(architecture_in_row(row)); });
    for_each_row(resource("data/devices/limits.tsv"), [&](Row row) {
      for (Architecture& each : rows) {
        if (lists(row[0], each.name)) set_limits_in_row(each, row);
      }
    });
    return rows;
  }();
  return all;
}

std::span<const Architecture> architectures() {
  const std::span<const Architecture> all = gpu_architectures();
  return {std::ranges::find(all, Vendor::amd, &Architecture::vendor), all.end()};
}

const Architecture* architecture_named(std::string_view name) {
  const std::span<const Architecture> all = gpu_architectures();
  const auto found = std::ranges::find(all, name, &Architecture::name);
  return found == all.end() ? nullptr : &*found;
}

std::span<const GpuProduct> gpu_products() {
  static const std::vector<GpuProduct> all = [] {
    std::vector<GpuProduct> rows;
    for_each_row(resource("data/devices/products.tsv"), [&](Row row) {
      rows.push_back({row[0], architecture_named(row[1]), {}});
      for (const std::string_view id : words_of_cell(row[2])) {
        rows.back().pci_ids.push_back(static_cast<uint16_t>(number_in_cell(id, 16)));
      }
    });
    return rows;
  }();
  return all;
}

std::vector<const GpuProduct*> products_of_pci_id(Vendor vendor, uint16_t device_id) {
  std::vector<const GpuProduct*> found;
  for (const GpuProduct& product : gpu_products()) {
    if (product.architecture->vendor == vendor && std::ranges::count(product.pci_ids, device_id))
      found.push_back(&product);
  }
  return found;
}

std::string products_of(const Architecture& architecture) {
  std::vector<std::string> names;
  for (const GpuProduct& product : gpu_products()) {
    if (product.architecture == &architecture) names.emplace_back(product.name);
  }
  return join(names, ", ");
}

const Architecture* architecture_of_pci_id(Vendor vendor, uint16_t device_id) {
  const std::string id = fmt::format("{:04x}", device_id);
  const Architecture* found = nullptr;
  for_each_row(resource("data/devices/pci_ids.tsv"), [&](Row row) {
    const Architecture* listed = lists(row[1], id) ? architecture_named(row[0]) : nullptr;
    if (listed != nullptr && listed->vendor == vendor) found = listed;
  });
  return found;
}

std::vector<FactSource> sources_of(const Architecture& architecture) {
  std::vector<FactSource> sources;
  for_each_row(resource("data/devices/sources.tsv"), [&](Row row) {
    if (row[0] != vendor_name(architecture.vendor) && !lists(row[0], architecture.name)) return;
    std::erase_if(sources, [&](const FactSource& general) { return general.facts == row[1]; });
    sources.push_back({row[1], row[2]});
  });
  return sources;
}

}  // namespace crosswarp
