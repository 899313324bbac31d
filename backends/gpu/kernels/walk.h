// Turns a count into indices. Dims are constants, so each division is a multiplication.
#pragma once

#include "tensor.h"

namespace cw {

/// `Count` places on an axis, `Scale` indices apart.
template <int Axis, UnsignedIndex Count, UnsignedIndex Scale>
struct Stage {
  static constexpr int axis = Axis;
  static constexpr UnsignedIndex count = Count;
  static constexpr UnsignedIndex scale = Scale;
};

template <int Rank>
struct Position {
  Index at[Rank];
};

/// The first stage is the fastest.
template <class... Stages>
struct Walk {
  static constexpr Index count = (Index{1} * ... * Stages::count);

  template <int Rank>
  static CROSSWARP_DEVICE Position<Rank> from(Position<Rank> start, UnsignedIndex place) {
    if constexpr (sizeof...(Stages) > 0) advance<Stages...>(start.at, place);
    return start;
  }

 private:
  template <class First, class... Rest>
  static CROSSWARP_DEVICE void advance(Index* at, UnsignedIndex place) {
    if constexpr (sizeof...(Rest) == 0) {
      at[First::axis] += place * First::scale;
    } else {
      at[First::axis] += place % First::count * First::scale;
      advance<Rest...>(at, place / First::count);
    }
  }
};

template <int Threads>
CROSSWARP_DEVICE Index place_in_grid() {
  return Index{block_x()} * Threads + thread_id();
}

}  // namespace cw
