// The loader follows these chains until a link is zero, whatever their stated counts. Their
// records are alike in 32-bit and 64-bit files.
#include "binary/elf_versions.h"

#include <elf.h>

namespace crosswarp::binary {
namespace {

constexpr size_t most_versions = 0x7fff;

void name_version_index(DynamicTables& tables, uint16_t index, DynamicTables::Version version) {
  index &= most_versions;
  if (index >= tables.versions.size()) tables.versions.resize(index + 1);
  tables.versions[index] = version;
}

}  // namespace

bool read_needed_versions(std::string_view table, ElfFile& file, DynamicTables& tables) {
  for (uint64_t at = 0;;) {
    const auto need = value_at<Elf64_Verneed>(table, at);
    const std::optional<std::string_view> provider = string_at(tables.strings, need.vn_file);
    if (need.vn_version != VER_NEED_CURRENT || !provider) return false;
    for (uint64_t entry_at = at + need.vn_aux;;) {
      const auto entry = value_at<Elf64_Vernaux>(table, entry_at);
      const std::optional<std::string_view> name = string_at(tables.strings, entry.vna_name);
      if (!name || name->empty() || file.needed_versions.size() == most_versions) return false;
      file.needed_versions.push_back({*provider, *name, (entry.vna_flags & VER_FLG_WEAK) != 0});
      name_version_index(tables, entry.vna_other, {*name, *provider});
      if (entry.vna_next == 0) break;
      entry_at += entry.vna_next;
    }
    if (need.vn_next == 0) return true;
    at += need.vn_next;
  }
}

bool read_defined_versions(std::string_view table, ElfFile& file, DynamicTables& tables) {
  for (uint64_t at = 0; file.defined_versions.size() < most_versions;) {
    const auto definition = value_at<Elf64_Verdef>(table, at);
    const auto first = value_at<Elf64_Verdaux>(table, at + definition.vd_aux);
    const std::optional<std::string_view> name = string_at(tables.strings, first.vda_name);
    if (definition.vd_version != VER_DEF_CURRENT || !name) return false;
    file.defined_versions.push_back(*name);
    if ((definition.vd_flags & VER_FLG_BASE) == 0) {
      name_version_index(tables, definition.vd_ndx, {*name, {}});
    }
    if (definition.vd_next == 0) return true;
    at += definition.vd_next;
  }
  return false;
}

}  // namespace crosswarp::binary
