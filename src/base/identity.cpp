#include "base/identity.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>

#include "base/hash.h"

namespace crosswarp {

uint64_t file_identity(const fs::path& path, uint64_t seed) {
  struct stat status{};
  stat(path.c_str(), &status);
  return hash_bytes(fmt::format("{} {} {}.{}", path.native(), status.st_size, status.st_mtim.tv_sec,
                                status.st_mtim.tv_nsec),
                    seed);
}

uint64_t processor_identity() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("flags") || line.starts_with("Features")) return hash_bytes(line);
  }
  return 0;
}

}  // namespace crosswarp
