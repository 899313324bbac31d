#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "graph/plan/executable.h"

namespace crosswarp::graph::plan {

/// The built plans that were used last. Any number of threads may use it.
class RecentExecutables {
 public:
  static constexpr size_t capacity = 256;

  /// Calls `build`, which returns as this does, unless `key` is known.
  template <class Build>
  Outcome<std::shared_ptr<const Executable>> find_or(const std::string& key, const Build& build) {
    {
      const std::lock_guard held(lock_);
      for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
        if (entry->first != key) continue;
        entries_.splice(entries_.begin(), entries_, entry);
        return entry->second;
      }
    }
    Outcome<std::shared_ptr<const Executable>> built = build();
    if (!built) return built;
    const std::lock_guard held(lock_);
    entries_.emplace_front(key, *built);
    if (entries_.size() > capacity) entries_.pop_back();
    return built;
  }

 private:
  std::mutex lock_;
  std::list<std::pair<std::string, std::shared_ptr<const Executable>>> entries_;
};

}  // namespace crosswarp::graph::plan
