// A norm with its fused neighbours, as its kernels see it.
#pragma once

#include "gpu/norms/sweep.h"
#include "gpu/source/fusion.h"

namespace crosswarp::graph::gpu::norms {

struct Problem {
  Problem(const Program& its_program, const Nodes& its_claim);

  const Program& program;
  const Nodes& claim;
  const Node& node;
  /// X's. Where all tensors allow it, an axis takes in the next slower one, whose dim is then 1:
  /// an accessor's offset is linear in each index, so the longer index reaches the same element.
  Space space;
  Dims statistics;  ///< These two are the space's dims, with some set to 1.
  Dims parameters;

  /// Whether the scale differs among a group's members.
  bool scales_members() const;
};

/// The forward and backward passes, and BN_FINALIZE.
Outcome<std::unique_ptr<Kernel>> build_forward(const Gpu& gpu, const Problem& problem);
Outcome<std::unique_ptr<Kernel>> build_backward(const Gpu& gpu, const Problem& problem);
Outcome<std::unique_ptr<Kernel>> build_finalize(const Gpu& gpu, const Problem& problem);

}  // namespace crosswarp::graph::gpu::norms
