// Parallel loops on OpenMP's threads, which oneDNN and PyTorch share.
//
// A kernel fixes its `workers` when it is built, and sizes its scratch by that. A loop then uses no
// more than these, and fewer if the program has since lowered its thread count. One worker means a
// plain call. A body must not throw.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace crosswarp::graph::cpu {

/// What OMP_NUM_THREADS or omp_set_num_threads allows the calling thread now.
int thread_count();

/// How many threads are worth waking for `tasks` pieces of work, given a rough guess at the time
/// that one thread would take for them all.
int workers_for(int64_t tasks, double nanoseconds);

/// "1 thread", "8 threads"
std::string describe_workers(int workers);

/// Calls `body(context, worker, team)` on each thread of a team of at most `workers`.
void run_team(int workers, void (*body)(const void* context, int worker, int team),
              const void* context);

/// Calls `body(begin, end, worker)` once on each worker, with equal shares of [0, count).
template <class Body>
void parallel_for(int workers, int64_t count, const Body& body) {
  if (workers <= 1 || count <= 1) return body(int64_t{0}, count, 0);
  struct Loop {
    const Body& body;
    int64_t count;
  };
  const Loop loop{body, count};
  run_team(
      workers,
      [](const void* context, int worker, int team) {
        const Loop& shared = *static_cast<const Loop*>(context);
        const int64_t begin = shared.count * worker / team;
        const int64_t end = shared.count * (worker + 1) / team;
        if (begin < end) shared.body(begin, end, worker);
      },
      &loop);
}

/// Calls `body(task, worker)` for each task in [0, count), handing them in order to whichever
/// worker is free. For tasks of unequal length; put the long ones first.
template <class Body>
void parallel_tasks(int workers, int64_t count, const Body& body) {
  std::atomic<int64_t> next = 0;
  parallel_for(workers, count, [&](int64_t, int64_t, int worker) {
    for (int64_t task = 0; (task = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
      body(task, worker);
    }
  });
}

}  // namespace crosswarp::graph::cpu
