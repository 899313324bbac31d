// Reads what ptxas -v, or clang's remarks on resource usage, say of a kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace crosswarp::graph::gpu::runtime {

struct Usage {
  int64_t registers = 0;  ///< Of each thread; on AMD's GPUs, the vector and accumulator ones.
  int64_t spilled_bytes = 0;
  int64_t stack_bytes = 0;  ///< Each thread's private memory, with the spills.
  int64_t static_shared_bytes = 0;
};

std::optional<Usage> usage_in(std::string_view report, std::string_view kernel);

}  // namespace crosswarp::graph::gpu::runtime
