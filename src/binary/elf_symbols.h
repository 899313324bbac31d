#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::binary {

/// A name to look up, hashed once for all the files in a scope.
struct SymbolKey {
  explicit SymbolKey(std::string_view symbol, std::string_view symbol_version = {});

  std::string_view name;
  std::string_view version;  ///< Empty for an unversioned reference.
  uint32_t gnu_hash;
};

/// A symbol that a file's relocations need from elsewhere.
struct SymbolReference {
  SymbolKey key;
  std::string_view version_file;  ///< The DT_NEEDED name that the version is expected of.
  bool is_weak = false;
  bool is_call_only = false;  ///< Only called through the PLT, so it can bind at first call.
  bool is_copied = false;     ///< A program's copy of a library's variable.
};

struct SymbolDefinition {
  std::string_view name;
  std::string_view version;
};

/// The tables that PT_DYNAMIC points to. One whose size is not stated runs to its segment's end.
struct DynamicTables {
  struct Version {
    std::string_view name;
    std::string_view file;  ///< Empty for a version that the file defines.
  };
  struct Relocations {
    std::string_view bytes;
    size_t entry_bytes = 0;
    bool is_plt = false;
  };

  bool is_64_bit = true;
  uint16_t machine = 0;
  std::string_view strings;
  std::string_view symbols;
  std::string_view gnu_hash;
  std::string_view sysv_hash;
  std::string_view symbol_versions;
  std::vector<Version> versions;  ///< By index. The base version has no name here.
  std::vector<Relocations> relocations;
};

/// A file's dynamic symbols, searched through its own hash table.
class SymbolTable {
 public:
  explicit SymbolTable(DynamicTables tables);

  /// Whether the loader would bind `key` to this file.
  bool defines(const SymbolKey& key) const;

  /// Read on first use.
  const std::vector<SymbolReference>& references() const;

  /// Visits the exported symbols until `visit` returns false. It touches the whole table.
  void for_each_definition(const std::function<bool(const SymbolDefinition&)>& visit) const;

  /// Whether an exported name starts with `prefix`. Prefer `defines` for a known name.
  bool defines_prefix(std::string_view prefix) const;

 private:
  struct Symbol;
  class Match;

  std::optional<Symbol> symbol(uint64_t index) const;
  std::string_view name_of(const Symbol& symbol) const;
  uint16_t version_index(uint64_t index) const;
  DynamicTables::Version version(uint64_t index) const;
  bool passes_bloom_filter(uint32_t hash) const;
  void search_gnu_hash(Match& match) const;
  void search_sysv_hash(Match& match) const;
  uint64_t symbol_count() const;
  void read_references() const;

  DynamicTables tables_;
  std::string_view bloom_;
  std::string_view buckets_;
  std::string_view chains_;
  uint32_t first_hashed_ = 0;
  uint32_t bloom_shift_ = 0;
  mutable std::once_flag references_read_;
  mutable std::vector<SymbolReference> references_;
};

/// The C++ name that `symbol` stands for, or `symbol` itself.
std::string demangle(std::string_view symbol);

}  // namespace crosswarp::binary
