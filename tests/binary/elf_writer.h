// Writes small x86-64 libraries and programs that glibc loads, far faster than a linker would.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/written_layout.h"

namespace crosswarp::written {

struct Definition {
  std::string name;
  std::string version;  ///< One of `Elf::versions`, or empty.
  bool is_hidden = false;
};

struct Need {
  std::string file;
  std::string version;
  bool is_weak = false;
};

struct Reference {
  std::string name;
  int need = -1;  ///< An index of `Elf::needs`, for a versioned one.
  bool is_weak = false;
  bool is_call = false;
};

struct Elf {
  std::string soname;
  std::vector<std::string> needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  std::vector<std::string> versions;
  std::vector<Need> needs;
  std::vector<Definition> definitions;
  std::vector<Reference> references;
  std::string interpreter;  ///< Makes it a program.
  uint64_t flags_1 = 0;
  uint16_t machine = EM_X86_64;
  bool has_gnu_hash = true;
  bool has_executable_stack = false;
  std::map<std::string, std::string> sections;
};

template <class... Values>
std::string bytes_of(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

template <class Value>
void overwrite(std::string& bytes, size_t offset, const Value& value) {
  bytes.replace(offset, sizeof value, bytes_of(value));
}

class ElfWriter {
 public:
  explicit ElfWriter(Elf elf) : elf_(std::move(elf)) {}

  std::string write() {
    image_.replace(trampoline_at, 5, "\x50\xff\xd2\x59\xc3");  // push; call rdx; pop; ret
    overwrite(image_, mark_at, mark);
    overwrite(image_, slot_count_at, uint64_t{elf_.references.size()});
    for (const std::string& name : elf_.needed) tag(DT_NEEDED, text(name));
    if (!elf_.soname.empty()) tag(DT_SONAME, text(elf_.soname));
    if (elf_.rpath) tag(DT_RPATH, text(*elf_.rpath));
    if (elf_.runpath) tag(DT_RUNPATH, text(*elf_.runpath));
    tag(DT_FLAGS_1, elf_.flags_1 | (elf_.interpreter.empty() ? 0 : DF_1_PIE));
    std::ranges::stable_sort(elf_.definitions, {},
                             [](const Definition& each) { return gnu_hash(each.name) % buckets; });
    add_symbols();
    tag(elf_.has_gnu_hash ? DT_GNU_HASH : DT_HASH,
        place(elf_.has_gnu_hash ? gnu_table() : sysv_table()));
    add_versions();
    add_relocations();
    tag(DT_STRTAB, place(strings_));
    tag(DT_STRSZ, strings_.size());
    tag(DT_NULL, 0);
    add_headers();
    return image_;
  }

 private:
  static constexpr uint32_t buckets = 3;

  static uint32_t gnu_hash(const std::string& name) {
    uint32_t hash = 5381;
    for (const unsigned char letter : name) hash += (hash << 5) + letter;
    return hash;
  }

  static uint32_t sysv_hash(const std::string& name) {
    uint32_t hash = 0;
    for (const unsigned char letter : name) {
      hash = (hash << 4) + letter;
      const uint32_t top = hash & 0xf0000000;
      hash = (hash ^ (top >> 24)) & ~top;
    }
    return hash;
  }

  uint32_t text(const std::string& name) {
    strings_ += name + '\0';
    return strings_.size() - name.size() - 1;
  }

  uint64_t place(const std::string& bytes) {
    image_.resize((image_.size() + 7) / 8 * 8);
    image_ += bytes;
    return image_.size() - bytes.size();
  }

  void tag(int64_t name, uint64_t value) { dynamic_ += bytes_of(name, value); }
  uint32_t first_defined() const { return 1 + elf_.references.size(); }
  uint16_t index_of_need(size_t need) const { return 2 + elf_.versions.size() + need; }

  void add_symbols() {
    std::string symbols = bytes_of(Elf64_Sym{});
    std::string versions = bytes_of(uint16_t{0});
    for (const Reference& each : elf_.references) {
      const uint8_t info = ELF64_ST_INFO(each.is_weak ? STB_WEAK : STB_GLOBAL, STT_FUNC);
      symbols += bytes_of(Elf64_Sym{text(each.name), info});
      versions += bytes_of(each.need < 0 ? uint16_t{1} : index_of_need(each.need));
    }
    for (const Definition& each : elf_.definitions) {
      const uint8_t info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
      symbols += bytes_of(Elf64_Sym{text(each.name), info, 0, 1, definitions_at});
      const uint16_t index =
          each.version.empty()
              ? 1
              : 2 + (std::ranges::find(elf_.versions, each.version) - elf_.versions.begin());
      versions += bytes_of(static_cast<uint16_t>(index | (each.is_hidden ? 0x8000 : 0)));
    }
    tag(DT_SYMTAB, place(symbols));
    tag(DT_SYMENT, sizeof(Elf64_Sym));
    if (!elf_.versions.empty() || !elf_.needs.empty()) tag(DT_VERSYM, place(versions));
  }

  std::string gnu_table() const {
    constexpr uint32_t shift = 6;
    uint64_t bloom = 0;
    uint32_t firsts[buckets] = {};
    std::string chains;
    const std::vector<Definition>& all = elf_.definitions;
    for (size_t i = 0; i < all.size(); ++i) {
      const uint32_t hash = gnu_hash(all[i].name);
      bloom |= uint64_t{1} << hash % 64 | uint64_t{1} << (hash >> shift) % 64;
      if (firsts[hash % buckets] == 0) firsts[hash % buckets] = first_defined() + i;
      const bool is_last =
          i + 1 == all.size() || gnu_hash(all[i + 1].name) % buckets != hash % buckets;
      chains += bytes_of(is_last ? hash | 1 : hash & ~1U);
    }
    return bytes_of(buckets, first_defined(), uint32_t{1}, shift, bloom, firsts) + chains;
  }

  std::string sysv_table() const {
    uint32_t firsts[buckets] = {};
    std::string chains(size_t{first_defined()} * 4, '\0');
    for (const Definition& each : elf_.definitions) {
      const uint32_t index = chains.size() / 4;
      chains += bytes_of(std::exchange(firsts[sysv_hash(each.name) % buckets], index));
    }
    return bytes_of(buckets, static_cast<uint32_t>(chains.size() / 4), firsts) + chains;
  }

  void add_versions() {
    std::string table;
    for (size_t i = 0; i < elf_.needs.size(); ++i) {
      const Need& need = elf_.needs[i];
      const uint16_t flags = need.is_weak ? VER_FLG_WEAK : 0;
      table += bytes_of(
          Elf64_Verneed{1, 1, text(need.file), 16, i + 1 < elf_.needs.size() ? 32U : 0},
          Elf64_Vernaux{sysv_hash(need.version), flags, index_of_need(i), text(need.version)});
    }
    if (!table.empty()) tag(DT_VERNEED, place(table));
    if (elf_.versions.empty()) return;
    table.clear();
    for (size_t i = 0; i <= elf_.versions.size(); ++i) {
      const std::string& name = i == 0 ? elf_.soname : elf_.versions[i - 1];
      const uint16_t flags = i == 0 ? VER_FLG_BASE : 0;
      table += bytes_of(Elf64_Verdef{1, flags, static_cast<uint16_t>(i + 1), 1, sysv_hash(name), 20,
                                     i < elf_.versions.size() ? 28U : 0},
                        Elf64_Verdaux{text(name), 0});
    }
    tag(DT_VERDEF, place(table));
  }

  void add_relocations() {
    std::string data;
    std::string calls;
    for (size_t i = 0; i < elf_.references.size(); ++i) {
      const bool is_call = elf_.references[i].is_call;
      const uint64_t type = is_call ? R_X86_64_JUMP_SLOT : R_X86_64_GLOB_DAT;
      (is_call ? calls : data) += bytes_of(Elf64_Rela{slots_at + 8 * i, ELF64_R_INFO(i + 1, type)});
    }
    if (!data.empty()) {
      tag(DT_RELA, place(data));
      tag(DT_RELASZ, data.size());
      tag(DT_RELAENT, sizeof(Elf64_Rela));
    }
    if (!calls.empty()) {
      tag(DT_JMPREL, place(calls));
      tag(DT_PLTRELSZ, calls.size());
      tag(DT_PLTREL, DT_RELA);
      tag(DT_PLTGOT, got_at);
    }
  }

  void add_sections(Elf64_Ehdr& header) {
    if (elf_.sections.empty()) return;
    std::string table = bytes_of(Elf64_Shdr{});
    std::string names(1, '\0');
    for (const auto& [name, content] : elf_.sections) {
      table += bytes_of(Elf64_Shdr{static_cast<uint32_t>(names.size()), SHT_PROGBITS, 0, 0,
                                   place(content), content.size()});
      names += name + '\0';
    }
    table += bytes_of(Elf64_Shdr{0, SHT_STRTAB, 0, 0, place(names), names.size()});
    header.e_shoff = place(table);
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = table.size() / sizeof(Elf64_Shdr);
    header.e_shstrndx = header.e_shnum - 1;
  }

  void add_headers() {
    std::string segments;
    const auto segment = [&](uint32_t type, uint32_t flags, uint64_t at, uint64_t size) {
      segments +=
          bytes_of(Elf64_Phdr{type, flags, at, at, at, size, size, type == PT_LOAD ? 4096U : 8});
    };
    const uint64_t dynamic_at = place(dynamic_);
    if (!elf_.interpreter.empty()) {
      segment(PT_PHDR, PF_R, sizeof(Elf64_Ehdr), 5 * sizeof(Elf64_Phdr));
      segment(PT_INTERP, PF_R, place(elf_.interpreter + '\0'), elf_.interpreter.size() + 1);
    }
    segment(PT_LOAD, PF_R | PF_W | PF_X, 0, image_.size());
    segment(PT_DYNAMIC, PF_R | PF_W, dynamic_at, dynamic_.size());
    segment(PT_GNU_STACK, PF_R | PF_W | (elf_.has_executable_stack ? PF_X : 0), 0, 0);
    Elf64_Ehdr header{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                      .e_type = ET_DYN,
                      .e_machine = elf_.machine,
                      .e_version = EV_CURRENT,
                      .e_phoff = sizeof(Elf64_Ehdr),
                      .e_ehsize = sizeof(Elf64_Ehdr),
                      .e_phentsize = sizeof(Elf64_Phdr),
                      .e_phnum = static_cast<uint16_t>(segments.size() / sizeof(Elf64_Phdr))};
    add_sections(header);
    image_.replace(0, sizeof header + segments.size(), bytes_of(header) + segments);
  }

  Elf elf_;
  std::string image_ = std::string(tables_at, '\0');
  std::string strings_ = std::string(1, '\0');
  std::string dynamic_;
};

inline std::string image_of(const Elf& elf) { return ElfWriter(elf).write(); }

}  // namespace crosswarp::written
