// SwiGLU, and the quantization of the fused APIs. src/graph/fused/rules.h has their rules.
#pragma once

#include "sweep.h"

namespace cw {

/// Where the value behind a column of the result lies. Its gate is a block further on.
template <Index Block>
CROSSWARP_DEVICE Index value_column(UnsignedIndex column) {
  return column / Block * (2 * Block) + column % Block;
}

template <class Real>
CROSSWARP_DEVICE Real gated(Real value, Real gate) {
  return value * (gate * sigmoid(gate));
}

/// S has a thread for each run of Y.
template <class N, class S>
CROSSWARP_DEVICE void swiglu(const Arguments& a) {
  if (!S::has_group()) return;
  const auto place = S::home();
  auto from = place;
  Index& column = from.at[S::rank - 1];
  column = value_column<N::block_columns>(column);
  const auto values = S::template take<typename N::X>(a, from);
  column += N::block_columns;
  const auto gates = S::template take<typename N::X>(a, from);
  S::template put<typename N::Y>(
      a, place, vector_of<S::width>([&](int k) { return gated(values[k], gates[k]); }));
}

/// As `Scale` holds it. NVIDIA's conversion to E8M0 rounds up, and the others to the nearest.
template <class Scale, class Real>
CROSSWARP_DEVICE Real rounded_scale(Real wanted) {
  const Real scale = round_to<Scale>(wanted);
  return is_same<Scale, E8M0> && scale < wanted ? round_to<Scale>(2 * scale) : scale;
}

/// Quantizes X in blocks along `Q::axis`. S's groups are the blocks, and its last axis runs within
/// one. `is_used(at)` is asked about a block's first element, and `put_scale(at, scale)` gets the
/// place of its scale.
template <class Q, class S, class IsUsed, class PutScale>
CROSSWARP_DEVICE void quantize_blocks(const Arguments& a, IsUsed is_used, PutScale put_scale) {
  using Real = typename S::Real;
  constexpr int rank = S::rank - 1;
  constexpr int run_axis = S::is_across ? S::axis : Q::axis;
  const auto element_at = [](const typename S::At& place, Index block_size) {
    Place<rank> element;
    CROSSWARP_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      element.at[axis] =
          axis == Q::axis ? place.at[axis] * block_size + place.at[rank] : place.at[axis];
    }
    return element;
  };
  const bool is_block_used = S::has_group() && is_used(element_at(S::home(), Q::block_size).at);
  const auto for_each_run = [&](auto visit) {
    if (!is_block_used) return;
    S::template for_each<4>([&](const auto& place) {
      const Place<rank> element = element_at(place, Q::block_size);
      if (Q::extent % Q::block_size != 0 && element.at[Q::axis] >= Q::extent) return;
      visit(element, convert<Real>(Q::X::template get<S::width, run_axis>(a, element.at)));
    });
  };

  typename S::Groups largest{};
  for_each_run([&](const auto&, const typename S::Members& x) {
    CROSSWARP_UNROLL
    for (int k = 0; k < S::width; ++k)
      largest[k % S::held] = larger(largest[k % S::held], fabs(x[k]));
  });
  largest = S::template total<Largest>(largest);
  const Real norm = Q::Norm::get(a);
  typename S::Groups factors;
  CROSSWARP_UNROLL
  for (int k = 0; k < S::held; ++k) {
    const Real scale = rounded_scale<typename Q::Scale::Element>(largest[k] * norm / Q::limit);
    factors[k] = scale == 0 ? 0 : smaller<Real>(norm / scale, 0x1.fffffep127F);
    Place<rank> block = element_at(S::home(), 1);
    block.at[run_axis] += k;
    if (is_block_used && S::sharer() == 0) put_scale(block.at, scale);
  }
  for_each_run([&](const Place<rank>& element, const typename S::Members& x) {
    Q::Y::template put<S::width, run_axis>(
        a, element.at, vector_of<S::width>([&](int k) { return x[k] * factors[k % S::held]; }));
  });
}

template <class Q, class S>
CROSSWARP_DEVICE void quantize(const Arguments& a) {
  quantize_blocks<Q, S>(
      a, [](const auto&) { return true; },
      [&](const auto& at, auto scale) { Q::Scale::put(a, at, scale); });
}

}  // namespace cw
