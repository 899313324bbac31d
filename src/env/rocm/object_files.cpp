#include "env/rocm/object_files.h"

#include <ar.h>
#include <elf.h>

#include <cstddef>

#include "base/text.h"

namespace crosswarp::stand_in_rocm {
namespace {

/// Empty unless all of it lies within `bytes`.
std::string_view part_of(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : "";
}

template <class Record>
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
  return records;
}

std::string_view name_at(std::string_view names, uint64_t offset, char ending = '\0') {
  // Far above any name that matters here; a table without an ending would take quadratic time.
  constexpr size_t longest_name = 4096;
  if (offset >= names.size()) return "";
  names = names.substr(offset, longest_name);
  return take_until(names, ending);
}

/// With 65280 sections or more, their count is in the first one's header.
std::vector<Elf64_Shdr> section_headers(std::string_view bytes, const Elf64_Ehdr& header) {
  std::vector<Elf64_Shdr> first =
      records_in<Elf64_Shdr>(part_of(bytes, header.e_shoff, sizeof(Elf64_Shdr)));
  if (first.empty()) return first;
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.front().sh_size;
  if (count > bytes.size()) return {};
  return records_in<Elf64_Shdr>(part_of(bytes, header.e_shoff, count * sizeof(Elf64_Shdr)));
}

std::string_view archive_field(std::string_view header, size_t offset, size_t size) {
  return trim(header.substr(offset, size));
}

}  // namespace

std::optional<ObjectFile> read_object(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof(Elf64_Ehdr)) return {};
  const Elf64_Ehdr header = records_in<Elf64_Ehdr>(bytes.substr(0, sizeof(Elf64_Ehdr))).front();
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_version != EV_CURRENT) return {};
  const std::vector<Elf64_Shdr> sections = section_headers(bytes, header);
  if (sections.empty()) return {};
  const auto content = [&](size_t index) -> std::string_view {
    if (index >= sections.size() || sections[index].sh_type == SHT_NOBITS) return "";
    return part_of(bytes, sections[index].sh_offset, sections[index].sh_size);
  };

  const std::string_view section_names =
      content(header.e_shstrndx == SHN_XINDEX ? sections.front().sh_link : header.e_shstrndx);
  const uint32_t table_type = header.e_type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM;
  ObjectFile object;
  size_t table = 0;
  for (size_t i = 0; i < sections.size(); ++i) {
    object.sections.push_back({name_at(section_names, sections[i].sh_name), content(i)});
    if (sections[i].sh_type == table_type) table = i;
  }
  if (table == 0) return object;
  const std::string_view symbol_names = content(sections[table].sh_link);
  for (const Elf64_Sym& symbol : records_in<Elf64_Sym>(content(table))) {
    if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
    object.symbols.push_back({name_at(symbol_names, symbol.st_name), symbol.st_shndx != SHN_UNDEF});
  }
  return object;
}

std::optional<std::vector<ArchiveMember>> read_archive(std::string_view bytes) {
  const bool is_thin = bytes.starts_with("!<thin>\n");
  if (!is_thin && !bytes.starts_with(ARMAG)) return {};
  bytes.remove_prefix(SARMAG);
  std::vector<ArchiveMember> members;
  std::string_view long_names;
  while (bytes.size() >= sizeof(ar_hdr)) {
    std::string_view name = archive_field(bytes, 0, sizeof(ar_hdr::ar_name));
    const std::optional<uint64_t> size =
        parse_unsigned(archive_field(bytes, offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)));
    bytes.remove_prefix(sizeof(ar_hdr));
    const bool is_table = is_one_of(name, {"/", "//", "/SYM64/"});
    const bool is_outside = is_thin && !is_table;
    if (!size || (!is_outside && *size > bytes.size())) break;
    const std::string_view content = bytes.substr(0, is_outside ? 0 : *size);
    bytes.remove_prefix(std::min(bytes.size(), content.size() + content.size() % 2));

    if (name == "//") long_names = content;
    if (is_table) continue;
    if (name.starts_with('/')) {
      name = name_at(long_names, parse_unsigned(name.substr(1)).value_or(UINT64_MAX), '\n');
    }
    if (name.ends_with('/')) name.remove_suffix(1);
    members.push_back({name, content, is_outside});
  }
  return members;
}

}  // namespace crosswarp::stand_in_rocm
