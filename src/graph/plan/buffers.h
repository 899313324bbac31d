// Matches the caller's buffers with a program's tensors, and checks them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "crosswarp/graph/graph.h"
#include "graph/plan/workspace.h"

namespace crosswarp::graph::plan {

/// "tensor 'x' (uid 3)"
std::string label_of(const Tensor& tensor);

/// The tensors that the caller gives memory for.
class Parameters {
 public:
  explicit Parameters(const Program& program);

  /// Writes each one's address into `data`, which is by slot and starts as null.
  Outcome<> bind(std::span<const Buffer> buffers, void** data) const;

  /// Points each input that overlaps an output at a copy, so that a graph may work in place
  /// whatever the order of its steps.
  Outcome<> copy_overwritten_inputs(std::span<const Buffer> buffers, void** data,
                                    std::vector<HostMemory>& copies) const;

  struct Entry {
    int64_t uid;
    const Tensor* tensor;
    int64_t least_bytes;
    uintptr_t alignment_mask;
    bool is_written;
  };
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;  ///< In order of uid.
};

bool has_ragged_port(const Node& node);

/// How far a ragged tensor reaches depends on its offsets and lengths, so it is checked just before
/// its node runs, when `data` holds those.
Outcome<> check_ragged_buffers(const Node& node, std::span<const Buffer> buffers,
                               void* const* data);

}  // namespace crosswarp::graph::plan
