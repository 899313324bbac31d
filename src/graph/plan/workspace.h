// Places a plan's virtual tensors and scratch memory in its workspace.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/plan/schedule.h"

namespace crosswarp::graph::plan {

/// Memory that is aligned to 256 bytes. Null if the system refuses it.
using HostMemory = std::unique_ptr<std::byte, void (*)(void*)>;
HostMemory allocate_host_memory(int64_t bytes);

struct WorkspaceLayout {
  struct Placement {
    int slot;
    int64_t offset;
  };
  std::vector<Placement> tensors;
  std::vector<int64_t> scratch_offsets;  ///< By step.
  int64_t size_bytes = 0;                ///< Counted from an aligned address.
};

/// Memory is used again once its last reader has run. `scratch_bytes` has an entry for each step.
Outcome<WorkspaceLayout> lay_out_workspace(const Program& program, const Schedule& schedule,
                                           const std::vector<size_t>& scratch_bytes,
                                           int64_t alignment);

}  // namespace crosswarp::graph::plan
