// A parallel loop for tasks that gain by following one another on a thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::packed {

/// Each worker starts on a range of its own. Once that is done it helps its next few neighbours, so
/// that a slow core does not hold up the rest.
class Shares {
 public:
  class Taker {
   public:
    Taker(Shares& shares, int64_t first, int64_t end) : shares_(shares), at_(first), end_(end) {}

    /// Negative when none is left.
    int64_t next() {
      for (; at_ < end_; ++at_) {
        Range& range = shares_.ranges_[at_ % std::ssize(shares_.ranges_)];
        const int64_t task = range.next.fetch_add(1, std::memory_order_relaxed);
        if (task < range.end) return task;
      }
      return -1;
    }

   private:
    Shares& shares_;
    int64_t at_, end_;
  };

  Shares(int workers, int64_t count) : ranges_(workers) {
    for (int worker = 0; worker < workers; ++worker) {
      ranges_[worker].next = count * worker / workers;
      ranges_[worker].end = count * (worker + 1) / workers;
    }
  }

 private:
  struct alignas(64) Range {
    std::atomic<int64_t> next;
    int64_t end;
  };
  std::vector<Range> ranges_;
};

/// Calls `body(tasks, worker)` once on each worker, which takes tasks until none is left.
template <class Body>
void parallel_shares(int workers, int64_t count, const Body& body) {
  constexpr int64_t neighbours = 3;
  Shares shares(workers, count);
  parallel_for(workers, workers, [&](int64_t begin, int64_t end, int worker) {
    body(Shares::Taker(shares, begin, std::min(end + neighbours, begin + workers)), worker);
  });
}

}  // namespace crosswarp::graph::cpu::packed
