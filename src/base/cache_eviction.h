// Keeps a folder of cache entries from growing without end. Failures only cost space or time.
#pragma once

#include "base/files.h"

namespace crosswarp {

/// Sets the time of last use, which a file system mounted with noatime would not. False if there is
/// no such entry.
bool mark_used(const fs::path& entry);

/// Removes the entries unused for 30 days, and then the least recently used until the rest fit in
/// $CROSSWARP_CACHE_LIMIT_MB (2048 without it). An entry used in the last day stays, since another
/// process may need it. It looks at most once an hour, so call it whenever an entry is added.
void evict_from_cache(const fs::path& folder);

}  // namespace crosswarp
