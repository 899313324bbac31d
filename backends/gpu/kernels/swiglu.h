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
  const auto element_at = [](const At<S>& place, Index block_size) {
    Place<rank> element;
    CROSSWARP_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      element.at[axis] =
          axis == Q::axis ? place.at[axis] * block_size + place.at[rank] : place.at[axis];
    }
    return element;
  };
  const bool is_block_used = S::has_group() && is_used(element_at(S::home(), Q::block_size).at);
  const auto is_inside = [&](const Place<rank>& element) {
    return is_block_used && (Q::extent % Q::block_size == 0 || element.at[Q::axis] < Q::extent);
  };
  const auto read = [&](const Place<rank>& element) {
    return convert<Real>(Q::X::template get<S::width, run_axis>(a, element.at));
  };

  typename S::Groups largest{};
  S::template for_each<4>([&](const At<S>& place) {
    const Place<rank> element = element_at(place, Q::block_size);
    const auto x = is_inside(element) ? read(element) : typename S::Members{};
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
  S::template for_each<1>([&](const At<S>& place) {
    const Place<rank> element = element_at(place, Q::block_size);
    if (!is_inside(element)) return;
    const auto x = read(element);
    Q::Y::template put<S::width, run_axis>(
        a, element.at, vector_of<S::width>([&](int k) { return x[k] * factors[k % S::held]; }));
  });
}

template <class Q, class S>
CROSSWARP_DEVICE void quantize(const Arguments& a) {
  using Indices = Index[S::rank - 1];
  quantize_blocks<Q, S>(
      a, [](const Indices&) { return true; },
      [&](const Indices& at, typename S::Real scale) { Q::Scale::put(a, at, scale); });
}

}  // namespace cw
