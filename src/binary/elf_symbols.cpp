#include "binary/elf_symbols.h"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "binary/input.h"

namespace crosswarp::binary {
namespace {

constexpr uint16_t hidden_version_bit = 0x8000;

/// Real chains hold a few symbols. A damaged one could go on for ever.
constexpr unsigned longest_hash_chain = 1 << 14;

struct RelocationTypes {
  uint32_t call = UINT32_MAX;
  uint32_t copy = UINT32_MAX;
};

RelocationTypes relocation_types(uint16_t machine) {
  switch (machine) {
    case EM_386:  // Its numbers are the same.
    case EM_X86_64:
      return {R_X86_64_JUMP_SLOT, R_X86_64_COPY};
    case EM_AARCH64:
      return {R_AARCH64_JUMP_SLOT, R_AARCH64_COPY};
    case EM_PPC64:
      return {R_PPC64_JMP_SLOT, R_PPC64_COPY};
    case EM_RISCV:
      return {R_RISCV_JUMP_SLOT, R_RISCV_COPY};
    default:
      return {};
  }
}

uint32_t word_at(std::string_view words, uint64_t index) {
  return value_at<uint32_t>(words, index * 4);
}

uint32_t sysv_hash_of(std::string_view name) {
  uint32_t hash = 0;
  for (const unsigned char letter : name) {
    hash = (hash << 4) + letter;
    hash = (hash ^ ((hash & 0xf0000000) >> 24)) & 0x0fffffff;
  }
  return hash;
}

}  // namespace

SymbolKey::SymbolKey(std::string_view symbol, std::string_view symbol_version)
    : name(symbol), version(symbol_version), gnu_hash(5381) {
  for (const unsigned char letter : name) gnu_hash = gnu_hash * 33 + letter;
}

struct SymbolTable::Symbol {
  uint32_t name_at;
  uint8_t info;
  uint8_t other;
  uint16_t section;
  uint64_t value;

  unsigned binding() const { return ELF64_ST_BIND(info); }

  bool is_local() const {
    const unsigned visibility = ELF64_ST_VISIBILITY(other);
    return binding() == STB_LOCAL || visibility == STV_HIDDEN || visibility == STV_INTERNAL;
  }

  bool is_exported() const {
    const unsigned type = ELF64_ST_TYPE(info);
    return section != SHN_UNDEF && (value != 0 || section == SHN_ABS || type == STT_TLS) &&
           type != STT_SECTION && type != STT_FILE && !is_local();
  }
};

/// Weighs the symbols of one hash chain against a reference.
class SymbolTable::Match {
 public:
  Match(const SymbolTable& table, const SymbolKey& wanted) : key(wanted), table_(table) {}

  void consider(uint64_t index) {
    const std::optional<Symbol> symbol = table_.symbol(index);
    if (!symbol || !symbol->is_exported() || table_.name_of(*symbol) != key.name) return;
    const uint16_t raw_index = table_.version_index(index);
    const bool is_hidden = (raw_index & hidden_version_bit) != 0;
    if (!key.version.empty()) {
      const std::string_view version = table_.version(index).name;
      is_exact_ = is_exact_ || version == key.version || (version.empty() && !is_hidden);
    } else if ((raw_index & ~hidden_version_bit) <= VER_NDX_GLOBAL + 1) {
      // A file linked before there were versions gets the oldest one, even if that is hidden.
      is_exact_ = true;
    } else if (!is_hidden) {
      ++default_versions_;
    }
  }

  bool found() const { return is_exact_ || default_versions_ == 1; }

  const SymbolKey& key;

 private:
  const SymbolTable& table_;
  bool is_exact_ = false;
  unsigned default_versions_ = 0;
};

SymbolTable::SymbolTable(DynamicTables tables) : tables_(std::move(tables)) {
  const std::string_view hash = tables_.gnu_hash;
  if (!hash.empty()) {
    const Extent bloom{16, uint64_t{word_at(hash, 2)} * (tables_.is_64_bit ? 8 : 4)};
    const Extent buckets{bloom.end(), uint64_t{word_at(hash, 0)} * 4};
    first_hashed_ = word_at(hash, 1);
    bloom_shift_ = word_at(hash, 3) % 32;
    bloom_ = part_of(hash, bloom);
    buckets_ = part_of(hash, buckets);
    chains_ = part_of(hash, {buckets.end(), UINT64_MAX});
  } else {
    const Extent buckets{8, uint64_t{word_at(tables_.sysv_hash, 0)} * 4};
    buckets_ = part_of(tables_.sysv_hash, buckets);
    chains_ =
        part_of(tables_.sysv_hash, {buckets.end(), uint64_t{word_at(tables_.sysv_hash, 1)} * 4});
  }
}

std::optional<SymbolTable::Symbol> SymbolTable::symbol(uint64_t index) const {
  const auto read = [&]<class Entry>(Entry entry) -> std::optional<Symbol> {
    if (index >= tables_.symbols.size() / sizeof entry) return std::nullopt;
    entry = value_at<Entry>(tables_.symbols, index * sizeof entry);
    return Symbol{entry.st_name, entry.st_info, entry.st_other, entry.st_shndx, entry.st_value};
  };
  return tables_.is_64_bit ? read(Elf64_Sym{}) : read(Elf32_Sym{});
}

std::string_view SymbolTable::name_of(const Symbol& symbol) const {
  return string_at(tables_.strings, symbol.name_at).value_or("");
}

uint16_t SymbolTable::version_index(uint64_t index) const {
  return value_at<uint16_t>(tables_.symbol_versions, index * 2);
}

DynamicTables::Version SymbolTable::version(uint64_t index) const {
  const size_t at = version_index(index) & ~hidden_version_bit;
  return at < tables_.versions.size() ? tables_.versions[at] : DynamicTables::Version{};
}

bool SymbolTable::passes_bloom_filter(uint32_t hash) const {
  const auto test = [&]<class Word>(Word word) {
    constexpr unsigned bits = sizeof word * 8;
    const uint64_t index = (hash / bits) & (bloom_.size() / sizeof word - 1);
    word = value_at<Word>(bloom_, index * sizeof word);
    return ((word >> (hash % bits)) & (word >> ((hash >> bloom_shift_) % bits)) & 1) != 0;
  };
  return tables_.is_64_bit ? test(uint64_t{}) : test(uint32_t{});
}

void SymbolTable::search_gnu_hash(Match& match) const {
  const uint32_t hash = match.key.gnu_hash;
  if (!passes_bloom_filter(hash)) return;
  const uint64_t first = word_at(buckets_, hash % (buckets_.size() / 4));
  if (first == 0 || first < first_hashed_) return;
  const uint64_t end = std::min(first + longest_hash_chain, first_hashed_ + chains_.size() / 4);
  for (uint64_t index = first; index < end; ++index) {
    const uint32_t link = word_at(chains_, index - first_hashed_);
    if ((link | 1) == (hash | 1)) match.consider(index);
    if ((link & 1) != 0) return;
  }
}

void SymbolTable::search_sysv_hash(Match& match) const {
  uint32_t index = word_at(buckets_, sysv_hash_of(match.key.name) % (buckets_.size() / 4));
  const size_t longest = std::min<size_t>(chains_.size() / 4, longest_hash_chain);
  for (size_t steps = 0; index != STN_UNDEF && steps < longest; ++steps) {
    match.consider(index);
    index = word_at(chains_, index);
  }
}

bool SymbolTable::defines(const SymbolKey& key) const {
  if (buckets_.size() < 4) return false;
  Match match(*this, key);
  if (tables_.gnu_hash.empty()) {
    search_sysv_hash(match);
  } else {
    search_gnu_hash(match);
  }
  return match.found();
}

/// No dynamic entry states it. With a GNU hash table, the last chain ends at the last symbol.
uint64_t SymbolTable::symbol_count() const {
  if (tables_.gnu_hash.empty()) return chains_.size() / 4;
  uint64_t last = 0;
  for (size_t bucket = buckets_.size() / 4; bucket > 0 && last == 0; --bucket) {
    last = word_at(buckets_, bucket - 1);
  }
  if (last == 0 || last < first_hashed_) return 0;
  const uint64_t end = last + longest_hash_chain;
  while (last < end && (word_at(chains_, last - first_hashed_) & 1) == 0) ++last;
  return last + 1;
}

void SymbolTable::for_each_definition(
    const std::function<bool(const SymbolDefinition&)>& visit) const {
  for (uint64_t index = first_hashed_, end = symbol_count(); index < end; ++index) {
    const std::optional<Symbol> each = symbol(index);
    if (!each) return;
    if (each->is_exported() && !visit({name_of(*each), version(index).name})) return;
  }
}

bool SymbolTable::defines_prefix(std::string_view prefix) const {
  bool found = false;
  for_each_definition([&](const SymbolDefinition& definition) {
    found = definition.name.starts_with(prefix);
    return !found;
  });
  return found;
}

/// Only relocations make the loader look a symbol up: an undefined one that none names is harmless.
void SymbolTable::read_references() const {
  const RelocationTypes types = relocation_types(tables_.machine);
  std::unordered_map<uint64_t, size_t> position_of;
  for (const DynamicTables::Relocations& table : tables_.relocations) {
    for (size_t at = 0; at + table.entry_bytes <= table.bytes.size(); at += table.entry_bytes) {
      const uint64_t info = tables_.is_64_bit ? value_at<Elf64_Rel>(table.bytes, at).r_info
                                              : value_at<Elf32_Rel>(table.bytes, at).r_info;
      const uint64_t index = tables_.is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
      const uint64_t type = tables_.is_64_bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
      if (index == STN_UNDEF || type == 0) continue;
      const std::optional<Symbol> named = symbol(index);
      if (!named || named->is_local()) continue;
      if (named->section != SHN_UNDEF && type != types.copy) continue;
      const auto [position, is_new] = position_of.try_emplace(index, references_.size());
      if (is_new) {
        const DynamicTables::Version wanted = version(index);
        references_.push_back({SymbolKey(name_of(*named), wanted.name), wanted.file,
                               named->binding() == STB_WEAK, true, type == types.copy});
      }
      if (!table.is_plt || type != types.call) references_[position->second].is_call_only = false;
    }
  }
}

const std::vector<SymbolReference>& SymbolTable::references() const {
  std::call_once(references_read_, [this] { read_references(); });
  return references_;
}

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : name;
}

}  // namespace crosswarp::binary
