#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace crosswarp::binary {

/// One library in ld.so.cache.
struct CacheEntry {
  std::string name;
  std::string path;
  uint32_t flags = 0;
  std::string hwcaps;         ///< The glibc-hwcaps subfolder that it is for, such as "x86-64-v3".
  uint64_t legacy_hwcap = 0;  ///< The bits of the subfolders that glibc knew up to 2.36.

  bool is_for(const Machine& machine) const;
};

/// The entries of an ld.so.cache, in its order. `name` is for the error.
Result<std::vector<CacheEntry>> parse_library_cache(std::string_view bytes, std::string_view name);

}  // namespace crosswarp::binary
