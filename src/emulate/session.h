// What a running program needs in order to have code compiled and loaded: see api/fields.h.
#pragma once

#include <map>

#include "emulate/sources.h"

namespace crosswarp {

struct Session {
  RunOptions options;  ///< With absolute paths, since the program may change its folder.
  bool compiles_code = false;
  unsigned wave_size = 0;  ///< 0 if each run names its own, in the environment.
};

/// What `load_session` reads.
std::string pack_session(const Session& session);

/// Stores the session in the cache, and returns what to add to the program's environment.
Result<std::map<std::string, std::string>> begin_session(const RunOptions& options,
                                                         const Sources& sources);

Result<Session> load_session(const fs::path& file);

/// A folder in the cache that holds crosswarp/ with every compat header.
Result<fs::path> compat_root();

}  // namespace crosswarp
