// Chooses the blocks and threads of kernels/sweep.h, which explains the terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/source/source.h"

namespace crosswarp::graph::gpu::norms {

/// The elements that a kernel visits.
struct Space {
  Dims dims;
  std::vector<size_t> order;  ///< Of the axes in memory, fastest first.
  int64_t width = 1;          ///< It divides the fastest axis.
  int64_t element_bytes = 4;
  DataType real = DataType::FLOAT;  ///< What sums are kept in.

  /// That of an array of `parts` times `kept`, which are `dims` with some set to 1.
  Space of_parts(int64_t parts, const Dims& kept) const;
  /// The longest run that 16 bytes and a thread's registers hold, and that divides `extent`.
  int64_t widest_run(int64_t extent) const;
  /// Packed in this order.
  Dims strides() const;
};

/// A tensor's dims in its order, with runs of 1.
Space space_of(const Tensor& tensor, DataType real);

struct Sweep {
  Space space;
  Dims kept;  ///< The dims, with 1 on the axes that are summed.
  bool is_across = false;
  int64_t groups = 1;
  int64_t members = 1;
  int64_t threads = 256;
  int64_t sharers = 1;
  int64_t parts = 1;

  int64_t tiles() const { return divide_up(groups, threads / sharers); }
  int64_t turns() const { return divide_up(members, sharers * parts); }
  Grid grid() const { return {.blocks = {tiles() * parts, 1, 1}, .threads = threads}; }
  /// Appends its struct, and gives the name of the device's Sweep.
  std::string define(Source& source) const;
};

/// One that keeps each group in the registers of one block, with at most `most_held` members in
/// each thread. Nothing if they do not fit, or if that would leave most of the GPU idle.
std::optional<Sweep> resident_sweep(const Target& target, const Space& space, const Dims& kept,
                                    int64_t most_held);
/// One with as many parts as fill the GPU.
Sweep parted_sweep(const Target& target, const Space& space, const Dims& kept);
/// One of one part, for a small array.
Sweep final_sweep(const Target& target, const Space& space, const Dims& kept);

}  // namespace crosswarp::graph::gpu::norms
