// Products that would waste most of a tile, such as depthwise convolutions: a thread, or a team of
// lanes, sums `Width` neighbouring results straight from global memory.
#pragma once

#include "tensor.h"

namespace cw {

/// `left(k)` and `right(k)` give a Vector<Sum, Width> each. Every lane of a team gets the sums.
template <class Sum, int Width, int Team, int Unroll, class Left, class Right>
CROSSWARP_DEVICE Vector<Sum, Width> direct_sums(Index first_k, Index end_k, Left left,
                                                Right right) {
  Vector<Sum, Width> sums{};
#pragma unroll Unroll
  for (Index k = first_k + lane_id() % Team; k < end_k; k += Team) {
    const Vector<Sum, Width> from_left = left(k);
    const Vector<Sum, Width> from_right = right(k);
    CROSSWARP_UNROLL
    for (int at = 0; at < Width; ++at) sums[at] += from_left[at] * from_right[at];
  }
  CROSSWARP_UNROLL
  for (int at = 0; at < Width; ++at) sums[at] = wave_reduce<Team>(sums[at], cw::Sum{});
  return sums;
}

/// Adds `part(split)` in the order of the splits, so that the result never varies.
template <Index Splits, class Part>
CROSSWARP_DEVICE auto sum_of_splits(Part part) {
  auto sums = part(0);
#pragma unroll 8
  for (Index split = 1; split < Splits; ++split) {
    const auto values = part(split);
    CROSSWARP_UNROLL
    for (int at = 0; at < static_cast<int>(sizeof sums / sizeof sums[0]); ++at) {
      sums[at] += values[at];
    }
  }
  return sums;
}

}  // namespace cw
