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
  /// Such as "AVX2, 8 threads".
  std::string describe(int workers) const;

  Isa isa = chosen_isa();
  int64_t tile_size;  ///< TILE_SIZE
  int threads;        ///< CTA_COUNT, or 0.
};

/// A claim with the knob CTA_COUNT.
Claim threaded_claim(Nodes nodes);
/// A claim with TILE_SIZE too, for sweeps over these dims.
Claim tiled_claim(Nodes nodes, const Dims& dims);

int64_t knob_or(const KnobChoices& choices, KnobType knob, int64_t otherwise);

/// Rounds up to whole cache lines.
constexpr int64_t padded_bytes(int64_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace crosswarp::graph::cpu::vector
