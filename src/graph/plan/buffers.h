// Matches the caller's buffers with a program's tensors, and checks them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "crosswarp/graph/graph.h"
#include "graph/plan/backends.h"
#include "graph/plan/workspace.h"

namespace crosswarp::graph::plan {

/// "tensor 'x' (uid 3)"
std::string label_of(const Tensor& tensor);

/// `fault` reads as "is too small: give a larger one".
Failure bad_buffer(const Tensor& tensor, std::string_view fault);

/// The tensors that the caller gives memory for.
class Parameters {
 public:
  explicit Parameters(const Program& program);

  /// Writes each one's address into `data`, which is by slot and starts as null.
  Outcome<> bind(std::span<const Buffer> buffers, void** data) const;

  /// Refuses a buffer that is in memory which `backend` cannot use.
  Outcome<> check_places(std::span<const Buffer> buffers, const ChosenBackend& backend) const;

  struct Overwritten {
    const Tensor* tensor;
    int64_t bytes;
  };
  /// The inputs that overlap an output. A call reads copies of them, so that a graph may work in
  /// place whatever the order of its steps.
  std::vector<Overwritten> overwritten_inputs(std::span<const Buffer> buffers,
                                              void* const* data) const;

  struct Entry {
    int64_t uid;
    const Tensor* tensor;
    int64_t least_bytes;
    uintptr_t alignment_mask;
    bool is_written;
  };
  const std::vector<Entry>& entries() const { return entries_; }
  /// Null if no such tensor takes a buffer.
  const Entry* find(int64_t uid) const;

 private:
  std::vector<Entry> entries_;  ///< In order of uid.
};

/// A ragged tensor's extent is unknown here, so it is taken to fill its buffer.
int64_t extent_of(const Parameters::Entry& entry, std::span<const Buffer> buffers);

bool has_ragged_port(const Node& node);

/// How far a ragged tensor reaches depends on its offsets and lengths, so it is checked just before
/// its node runs, when `data` holds those.
Outcome<> check_ragged_buffers(const Node& node, std::span<const Buffer> buffers,
                               void* const* data);

}  // namespace crosswarp::graph::plan
