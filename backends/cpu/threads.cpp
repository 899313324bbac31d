#include "cpu/threads.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>

namespace crosswarp::graph::cpu {
namespace {

/// Waking a thread takes a few microseconds, so it needs more work than that.
constexpr double least_nanoseconds_per_worker = 5000;

/// A child of `fork` has none of the pool's threads, and GCC's OpenMP would wait for them for ever.
std::atomic<bool> has_lost_pool = false;

/// From the start, since oneDNN or PyTorch may be the one to make the pool.
[[gnu::constructor]] void watch_for_fork() {
  pthread_atfork(nullptr, nullptr, [] { has_lost_pool = true; });
}

}  // namespace

int thread_count() { return has_lost_pool || omp_in_parallel() ? 1 : omp_get_max_threads(); }

int workers_for(int64_t tasks, double nanoseconds) {
  const double worthwhile =
      std::min(static_cast<double>(tasks), nanoseconds / least_nanoseconds_per_worker);
  return static_cast<int>(std::clamp<double>(worthwhile, 1, thread_count()));
}

std::string describe_workers(int workers) {
  return std::to_string(workers) + (workers == 1 ? " thread" : " threads");
}

void run_team(int workers, void (*body)(const void*, int, int), const void* context) {
  const int threads = thread_count();
  if (std::min(workers, threads) <= 1) return body(context, 0, 1);
  // GCC's OpenMP ends the threads that a smaller team leaves out, so the team is always whole.
#pragma omp parallel num_threads(threads)
  {
    const int team = std::min(workers, omp_get_num_threads());
    if (omp_get_thread_num() < team) body(context, omp_get_thread_num(), team);
  }
}

}  // namespace crosswarp::graph::cpu
