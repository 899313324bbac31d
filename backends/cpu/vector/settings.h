// The knobs of the vector engines.
#pragma once

#include <string>

#include "cpu/processor.h"
#include "cpu/vector/fusion.h"

namespace crosswarp::graph::cpu::vector {

struct Settings {
  explicit Settings(const KnobChoices& choices);

  /// CTA_COUNT if it is set, and otherwise as many as the work is worth.
  int workers(double nanoseconds) const;
  /// Whether to write a result of this size past the caches.
  bool streams(const Tensor& like) const;
  /// Such as "AVX2, 8 threads".
  std::string describe(int workers) const;

  Isa isa = chosen_isa();
  int64_t tile_size;  ///< TILE_SIZE
  int threads;        ///< CTA_COUNT, or 0.
  int64_t stores;     ///< KERNEL_CFG: 0 through the caches, 1 past them; or -1.
};

/// A claim with the knob CTA_COUNT.
Claim threaded_claim(Nodes nodes);
/// With KERNEL_CFG too, for work on tensors like this one.
Claim streaming_claim(Nodes nodes, const Tensor& like);
/// With TILE_SIZE as well.
Claim tiled_claim(Nodes nodes, const Tensor& like);

/// Rounds up to whole cache lines.
constexpr int64_t padded_bytes(int64_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace crosswarp::graph::cpu::vector
