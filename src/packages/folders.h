#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"

namespace crosswarp::packages {

struct FolderEntry {
  enum class Type : uint8_t { file, folder, link, other };

  std::string name;
  Type type;
};

/// In order of name. Empty for a folder that cannot be read.
std::vector<FolderEntry> list_folder(const fs::path& folder);

/// These follow links, and are false where the answer cannot be had.
bool is_present(const fs::path& path);
bool is_folder(const fs::path& path);
bool is_file(const fs::path& path);

}  // namespace crosswarp::packages
