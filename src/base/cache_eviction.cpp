#include "base/cache_eviction.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <ctime>

#include "base/process.h"
#include "base/text.h"

namespace crosswarp {
namespace {

constexpr time_t hour_seconds = 3600;
constexpr time_t day_seconds = 24 * hour_seconds;

struct StoredEntry {
  time_t idle_seconds;
  uint64_t size_bytes;
  fs::path path;
  bool is_scratch;  ///< A folder, which only an interrupted run leaves behind.
};

std::vector<StoredEntry> newest_entries_first(const fs::path& folder, time_t now) {
  std::vector<StoredEntry> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    struct stat status{};
    if (lstat(each->path().c_str(), &status) != 0) continue;
    entries.push_back({now - std::max(status.st_atime, status.st_mtime),
                       static_cast<uint64_t>(status.st_size), each->path(),
                       S_ISDIR(status.st_mode)});
  }
  std::ranges::sort(entries, {}, &StoredEntry::idle_seconds);
  return entries;
}

}  // namespace

bool mark_used(const fs::path& entry) {
  const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  std::error_code ignored;
  return utimensat(AT_FDCWD, entry.c_str(), times.data(), 0) == 0 || fs::exists(entry, ignored);
}

void evict_from_cache(const fs::path& folder) {
  const time_t now = std::time(nullptr);
  const fs::path marker = folder / ".evicted";
  struct stat status{};
  if (stat(marker.c_str(), &status) == 0 && now - status.st_mtime < hour_seconds) return;
  if (!write_file(marker, "")) return;

  const uint64_t limit_mb =
      parse_unsigned(environment_variable("CROSSWARP_CACHE_LIMIT_MB")).value_or(2048);
  uint64_t total_bytes = 0;
  for (const StoredEntry& entry : newest_entries_first(folder, now)) {
    total_bytes += entry.size_bytes;
    if (entry.idle_seconds < day_seconds) continue;
    if (entry.is_scratch || entry.idle_seconds > 30 * day_seconds ||
        total_bytes >> 20 >= limit_mb) {
      std::error_code ignored;
      fs::remove_all(entry.path, ignored);
    }
  }
}

}  // namespace crosswarp
