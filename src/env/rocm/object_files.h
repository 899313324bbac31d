// As much of ELF files and archives as a device link needs. src/binary is optional, and this is
// not.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::stand_in_rocm {

/// Views into the bytes that were read.
struct ObjectFile {
  struct Section {
    std::string_view name;
    std::string_view bytes;
  };
  struct Symbol {
    std::string_view name;
    bool is_defined;
  };

  std::vector<Section> sections;
  std::vector<Symbol> symbols;  ///< The global ones; of a shared library, the dynamic ones.
};

/// Nothing unless `bytes` is a whole 64-bit ELF file in this machine's byte order.
std::optional<ObjectFile> read_object(std::string_view bytes);

struct ArchiveMember {
  std::string_view name;
  std::string_view bytes;
  bool is_outside = false;  ///< In a thin archive, `name` is a path from the archive's folder.
};

/// Nothing unless `bytes` is a GNU archive. The members end where it is damaged.
std::optional<std::vector<ArchiveMember>> read_archive(std::string_view bytes);

}  // namespace crosswarp::stand_in_rocm
