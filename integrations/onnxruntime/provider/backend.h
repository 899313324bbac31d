// The back end that a session's graphs are built for.
#pragma once

#include <string>

#include "crosswarp/graph/graph.h"

namespace crosswarp::onnx::provider {

struct FoundBackend {
  std::string name;
  const graph::Device* device = nullptr;  ///< Null for one that runs on the host's threads.
};

/// The one called `name`, or if that is empty, the one that a graph would get by itself.
graph::Outcome<FoundBackend> find_backend(const std::string& name);

/// Whether the kernels of both take the same addresses. Null is the host.
bool share_memory(const graph::Device* one, const graph::Device* other);

/// Sets the number of OpenMP's threads for the calling thread, for as long as it lives.
class ThreadCount {
 public:
  /// 0 changes nothing.
  explicit ThreadCount(int threads);
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount();

 private:
  int before_ = 0;
};

}  // namespace crosswarp::onnx::provider
