// What strided gradients, grouped rows and sizes for each batch add to a plain product.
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

/// Sends row r to `Tokens[r] * TopK + Choices[r]`. `Claims` starts as zeros, and gets for each
/// destination one more than the last row that names it, so that only one row writes there.
template <class Tokens, class Choices, class Claims, Index Rows, Index TopK>
struct Scatter {
  static CROSSWARP_DEVICE Index destination(const Arguments& a, Index row) {
    const i64 wanted = i64{Tokens::get(a, {0, row, 0})} * TopK + Choices::get(a, {0, row, 0});
    return static_cast<Index>(clamp<i64>(wanted, 0, Rows - 1));
  }
  static CROSSWARP_DEVICE bool is_claimed_by(const Arguments& a, Index place, Index row) {
    return Claims::get(a, {place}) == row + 1;
  }

  /// A kernel of 256 threads to a block, with a thread for each row.
  template <class Offsets>
  static CROSSWARP_DEVICE void claim(const Arguments& a) {
    const Index row = Index{block_x()} * 256 + thread_id();
    if (row >= Rows || row < Offsets::get(a)) return;
    atomic_max(reinterpret_cast<u64*>(Claims::data(a)) + destination(a, row),
               static_cast<u64>(row) + 1);
  }

  /// A kernel with a block for each row of the result.
  template <class Result, Index Columns, int Threads>
  static CROSSWARP_DEVICE void fill_unclaimed(const Arguments& a) {
    const Index row = block_x();
    if (!is_claimed_by(a, row, -1)) return;
    for (Index n = thread_id(); n < Columns; n += Threads) Result::put(a, {0, row, n}, 0.0F);
  }
};

/// Pads the values that lie past a batch's own sizes, which end `rows` and `columns` from the
/// first.
template <class T, int N>
CROSSWARP_DEVICE void pad(Vector<T, N>& values, Index rows, Index columns, int step_m, int step_n,
                          double padding) {
  CROSSWARP_UNROLL
  for (int at = 0; at < N; ++at) {
    if (at * step_m >= rows || at * step_n >= columns) values[at] = static_cast<T>(padding);
  }
}

}  // namespace cw
