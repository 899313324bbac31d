// BLOCK_SCALE_QUANTIZE. `along` lanes share a block: they find its scale, then read it once more.
#pragma once

#include "walk.h"

namespace cw {

/// The least Element that is not below `magnitude`, or else the `largest`.
template <class Element>
CROSSWARP_DEVICE Element round_up(double magnitude, double largest) {
  if (magnitude >= largest && magnitude < infinity()) return convert<Element>(largest);
  const auto nearest = convert<Element>(magnitude);
  const auto value = static_cast<double>(value_of(nearest));
  if (!(value < magnitude) || value == largest) return nearest;
  // In every type, the codes of the values from zero up are consecutive.
  using Code = Either<sizeof(Element) == 8, u64, pieces::Piece<sizeof(Element)>>;
  return bit_cast<Element>(static_cast<Code>(bit_cast<Code>(nearest) + 1));
}

/// Calls `visit` with the place and values of each run that `member` takes in the block at `first`.
template <class P, class Visit>
CROSSWARP_DEVICE void visit_block(const Arguments& a, const Position<P::rank>& first, Index length,
                                  int member, Visit visit) {
#pragma unroll P::unroll
  for (Index round = 0; round < P::block_size; round += P::along * P::width) {
    const Index start = round + member * P::width;
    if (start >= P::block_size || start >= length) continue;
    auto here = first;
    here.at[P::axis] += start;
    visit(here, convert<typename P::T>(P::X::template get<P::width, P::axis>(a, here.at)));
  }
}

template <class P>
CROSSWARP_DEVICE void quantize(const Arguments& a) {
  using T = typename P::T;
  using ScaleElement = typename P::Scale::Element;
  constexpr int width = P::width;
  const UnsignedIndex place = place_in_grid<P::threads>();
  const int member = place % P::along;
  const bool has_scale = place / P::along < P::Scales::count;
  const auto block = P::Scales::from(Position<P::rank>{}, place / P::along);

  // Tiled scales may be padded, and those blocks are empty.
  auto first = block;
  first.at[P::axis] *= P::block_size;
  bool is_inside = has_scale;
  CROSSWARP_UNROLL
  for (int axis = 0; axis < P::rank; ++axis) is_inside &= first.at[axis] < P::dim(axis);
  const Index length = is_inside ? P::dim(P::axis) - first.at[P::axis] : 0;

  T amax = 0;
  visit_block<P>(a, first, length, member,
                 [&](const Position<P::rank>&, const Vector<T, width>& values) {
                   CROSSWARP_UNROLL
                   for (int k = 0; k < width; ++k) amax = larger(amax, fabs(values[k]));
                 });
  amax = wave_reduce<P::along>(amax, Largest{});
  const auto scale = round_up<ScaleElement>(amax / P::largest_y(), P::largest_scale());
  const T divisor = value_of(scale) == 0 ? 1 : static_cast<T>(value_of(scale));
  const T reciprocal = 1 / divisor;

  visit_block<P>(
      a, first, length, member, [&](const Position<P::rank>& here, Vector<T, width> values) {
        CROSSWARP_UNROLL
        for (int k = 0; k < width; ++k) {
          values[k] = is_same<ScaleElement, E8M0> ? values[k] * reciprocal : values[k] / divisor;
        }
        P::Y::template put<width, P::axis>(a, here.at, values);
      });
  if (has_scale && member == 0) P::Scale::put(a, block.at, scale);
}

}  // namespace cw
