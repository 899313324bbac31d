// How convolutions and grouped products find their way: the parts that are not sums of digits.
#pragma once

#include "tensor.h"

namespace cw {

/// The taps of a strided convolution that touch one class of image positions, modulo the stride.
struct Phase {
  Index first_tap;
  Index taps;
  Index first_output;  ///< That which the first tap joins to the class's first position.
};

/// `position` counts from the start of the padding. Such taps lie `Step` apart.
template <Index Filter, Index Stride, Index Dilation, Index Step>
CROSSWARP_DEVICE Phase phase_of(Index position) {
  for (Index tap = 0; tap < smaller(Step, Filter); ++tap) {
    const Index distance = position - tap * Dilation;
    if (distance % Stride == 0) return {tap, (Filter - 1 - tap) / Step + 1, distance / Stride};
  }
  return {0, 0, 0};
}

/// Rows of one group. Group -1 has the rows before the first offset.
struct GroupTile {
  Index group;
  Index first_row;
  Index end_row;
};

/// Group g's tiles have the numbers from offset[g] / Height + g + 1, which leaves room for all of
/// them within Rows / Height + Groups + 1 tiles. The spare ones are empty.
template <class Offsets, Index Groups, Index Rows, Index Height>
CROSSWARP_DEVICE GroupTile group_tile(const Arguments& a, Index tile) {
  const auto start = [&](Index group) -> Index {
    if (group < 0) return 0;
    return group == Groups ? Rows : clamp<Index>(Offsets::get(a, {group, 0, 0}), 0, Rows);
  };
  const auto first_tile = [&](Index group) { return start(group) / Height + group + 1; };
  Index group = -1;
  for (Index end = Groups; end - group > 1;) {
    const Index middle = group + (end - group) / 2;
    if (first_tile(middle) <= tile) {
      group = middle;
    } else {
      end = middle;
    }
  }
  return {group, start(group) + (tile - first_tile(group)) * Height, start(group + 1)};
}

}  // namespace cw
