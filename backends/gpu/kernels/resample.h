// Pooling and interpolation. A thread visits the taps of one place, for `width` channels.
#pragma once

#include "walk.h"

namespace cw {

enum class ResampleMode {
  AVGPOOL_EXCLUDE_PADDING,
  AVGPOOL_INCLUDE_PADDING,
  BILINEAR,
  NEAREST,
  MAXPOOL
};
enum class PaddingMode { EDGE_VAL_PAD, NEG_INF_PAD, ZERO_PAD };

template <class P>
struct Tap {
  using T = typename P::T;
  Position<P::rank> position;  ///< For padding, that of the nearest element.
  bool is_padding = false;
  T weight = 1;

  /// `places` counts through the window on each axis.
  CROSSWARP_DEVICE Tap(const Position<P::rank>& result, const Position<P::rank>& places)
      : position(result) {
    CROSSWARP_UNROLL
    for (int axis = 2; axis < P::rank; ++axis) {
      Index at = result.at[axis] * P::stride(axis - 2) - P::pre_padding(axis - 2);
      if constexpr (P::mode == ResampleMode::NEAREST || P::mode == ResampleMode::BILINEAR) {
        // The sample is at start + (window + stride) / 2 - 1, here in units of 1 / whole.
        constexpr Index whole = 2 * P::denominator;
        const Index sample = 2 * at - whole + P::window(axis - 2) + P::stride(axis - 2) +
                             (P::mode == ResampleMode::NEAREST ? whole / 2 : 0);
        at = sample / whole - (sample % whole < 0);
        if constexpr (P::mode == ResampleMode::BILINEAR) {
          const Index part = sample - at * whole;
          weight *= static_cast<T>(places.at[axis] == 0 ? whole - part : part) / whole;
        }
      }
      at += places.at[axis];
      position.at[axis] = clamp<Index>(at, 0, P::X::dim(axis) - 1);
      is_padding |= position.at[axis] != at;
    }
  }

  CROSSWARP_DEVICE Vector<T, P::width> values(const Arguments& a) const {
    auto all = convert<T>(P::X::template load<P::width, P::axis>(a, position.at));
    CROSSWARP_UNROLL
    for (int k = 0; k < P::width; ++k) {
      if (is_padding && P::padding != PaddingMode::EDGE_VAL_PAD) {
        all[k] = P::padding == PaddingMode::NEG_INF_PAD ? -infinity() : 0;
      }
    }
    return all;
  }
};

template <class P>
CROSSWARP_DEVICE void resample(const Arguments& a) {
  using T = typename P::T;
  constexpr int width = P::width;
  constexpr bool is_max = P::mode == ResampleMode::MAXPOOL;
  const Index place = place_in_grid<P::threads>();
  if (place >= P::Runs::count) return;
  const auto here = P::Runs::from(Position<P::rank>{}, place);

  auto results = repeat<width>(static_cast<T>(is_max ? -infinity() : 0));
  Vector<Index, width> best{};
  T total_weight = 0;
#pragma unroll P::unroll
  for (Index index = 0; index < P::Taps::count; ++index) {
    const Tap<P> tap(here, P::Taps::from(Position<P::rank>{}, index));
    const auto values = tap.values(a);
    const bool counts =
        tap.weight > 0 && !(tap.is_padding && P::mode == ResampleMode::AVGPOOL_EXCLUDE_PADDING);
    total_weight += counts ? tap.weight : 0;
    CROSSWARP_UNROLL
    for (int k = 0; k < width; ++k) {
      if constexpr (is_max) {
        // The first of the largest, or the first NaN.
        const bool is_better = results[k] == results[k] && !(values[k] <= results[k]);
        results[k] = is_better ? values[k] : results[k];
        best[k] = is_better ? index : best[k];
      } else {
        results[k] += counts ? tap.weight * values[k] : 0;
      }
    }
  }
  if constexpr (!is_max) {
    CROSSWARP_UNROLL
    for (int k = 0; k < width; ++k) results[k] = total_weight > 0 ? results[k] / total_weight : 0;
  }
  P::Y::template put<width, P::axis>(a, here.at, results);
  if constexpr (P::Places::is_present) P::Places::template put<width, P::axis>(a, here.at, best);
}

}  // namespace cw
