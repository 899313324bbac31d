// How a grid covers a tensor whose axes are each kept or summed. The kept ones number its *groups*,
// and the others each group's *members*. A thread takes `width` neighbours on the fastest axis:
// members of one group or, if the sweep `is_across`, one member of as many groups. Such a run
// counts as one below. P comes from gpu/norms/sweep.h.
#pragma once

#include "tensor.h"

namespace cw {

template <int Rank>
struct Place {
  Index at[Rank];
};

/// The same place in an array that has one more axis in front.
template <int Rank>
CROSSWARP_DEVICE Place<Rank + 1> in_part(Index part, const Place<Rank>& place) {
  Place<Rank + 1> longer{{part}};
  CROSSWARP_UNROLL
  for (int axis = 0; axis < Rank; ++axis) longer.at[axis + 1] = place.at[axis];
  return longer;
}

template <int N, class Item>
CROSSWARP_DEVICE auto vector_of(Item item) {
  Vector<decltype(item(0)), N> all;
  CROSSWARP_UNROLL
  for (int k = 0; k < N; ++k) all[k] = item(k);
  return all;
}

template <class T, int N>
struct TwoSums {
  Vector<T, N> first;
  Vector<T, N> second;
};

template <class Combine>
struct Each {
  template <class T, int N>
  CROSSWARP_DEVICE Vector<T, N> operator()(const Vector<T, N>& x, const Vector<T, N>& y) const {
    return vector_of<N>([&](int k) { return Combine{}(x[k], y[k]); });
  }
};

/// Combines the threads whose ids are equal modulo `Inner`, a power of two. Each gets the result.
template <int Threads, int Inner, class Combine = Sum, class T, int N>
CROSSWARP_DEVICE Vector<T, N> reduce_across(Vector<T, N> value) {
  value = wave_reduce<lanes, Inner>(value, Each<Combine>{});
  constexpr u32 span = larger(Inner, lanes);
  if constexpr (Threads > span) {
    CROSSWARP_SHARED T parts[N][Threads / span][Inner];
    const u32 thread = thread_id();
    if (thread % span < Inner) {
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) parts[k][thread / span][thread % Inner] = value[k];
    }
    barrier();
    CROSSWARP_UNROLL
    for (u32 part = 0; part < Threads / span; ++part) {
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) {
        const T item = parts[k][part][thread % Inner];
        value[k] = part == 0 ? item : Combine{}(value[k], item);
      }
    }
    barrier();
  }
  return value;
}

/// A place of the sweep S.
template <class S>
using At = Place<S::rank>;

template <class P>
struct Sweep : P {
  using Real = typename P::Real;
  /// A block has `keepers` groups, each shared by `P::sharers` threads.
  static constexpr int keepers = P::threads / P::sharers;
  /// How many real groups a thread has.
  static constexpr int held = P::is_across ? P::width : 1;
  using Members = Vector<Real, P::width>;
  using Groups = Vector<Real, held>;

  static CROSSWARP_DEVICE int sharer() {
    const u32 thread = static_cast<u32>(thread_id()) % P::threads;
    return P::is_across ? thread / keepers : thread % P::sharers;
  }
  static CROSSWARP_DEVICE int keeper() {
    const u32 thread = static_cast<u32>(thread_id()) % P::threads;
    return P::is_across ? thread % keepers : thread / P::sharers;
  }
  /// It may lie past the last group.
  static CROSSWARP_DEVICE Index group() {
    return static_cast<Index>(static_cast<u32>(block_x()) % P::tiles) * keepers + keeper();
  }
  static CROSSWARP_DEVICE bool has_group() {
    return P::groups % keepers == 0 || group() < P::groups;
  }
  /// Whether this is the one thread of the block that writes its group's results.
  static CROSSWARP_DEVICE bool leads() { return has_group() && sharer() == 0; }
  /// Which of the `P::parts` blocks that share the members this is.
  static CROSSWARP_DEVICE Index part() {
    return P::parts == 1 ? 0 : static_cast<u32>(block_x()) / P::tiles;
  }

  static CROSSWARP_DEVICE At<P> place(UnsignedIndex group, UnsignedIndex member = 0) {
    At<P> place;
    CROSSWARP_UNROLL
    for (int axis = 0; axis < P::rank; ++axis) {
      UnsignedIndex index = (P::is_summed(axis) ? member : group) / P::step(axis);
      if (P::period(axis) != 0) index %= P::period(axis);
      place.at[axis] = index * (axis == P::axis ? P::width : 1);
    }
    return place;
  }
  /// That of the thread's group, or of the last one if it has none.
  static CROSSWARP_DEVICE At<P> home() { return place(has_group() ? group() : P::groups - 1); }

  /// Calls `visit(place)` for each of the thread's members.
  template <int Unrolled, class Visit>
  static CROSSWARP_DEVICE void for_each(Visit visit) {
    constexpr Index share = Index{P::turns} * P::sharers;
    const Index end = has_group() ? smaller<Index>((part() + 1) * share, P::members) : 0;
#pragma unroll Unrolled
    for (Index member = part() * share + sharer(); member < end; member += P::sharers) {
      visit(place(group(), member));
    }
  }

  /// Calls `visit(turn, place)` with constant turns, for a sweep of one part.
  template <class Visit>
  static CROSSWARP_DEVICE void for_each_turn(Index group, bool is_inside, Visit visit) {
    if (!is_inside) return;
    CROSSWARP_UNROLL
    for (int turn = 0; turn < P::turns; ++turn) {
      const int member = turn * P::sharers + sharer();
      if (member < P::members) visit(turn, place(group, member));
    }
  }

  /// Over the block's threads of each group. All must call these.
  template <class Combine = Sum, int N>
  static CROSSWARP_DEVICE Vector<Real, N> total(const Vector<Real, N>& values) {
    if constexpr (P::is_across) {
      return reduce_across<P::threads, keepers, Combine>(values);
    } else {
      return block_reduce<P::threads, P::sharers>(values, Each<Combine>{});
    }
  }
  static CROSSWARP_DEVICE TwoSums<Real, held> total(const TwoSums<Real, held>& sums) {
    return bit_cast<TwoSums<Real, held>>(total(bit_cast<Vector<Real, 2 * held>>(sums)));
  }

  /// N neighbours from an accessor, or zeros from an absent one.
  template <class X, int N = P::width, int Rank>
  static CROSSWARP_DEVICE Vector<Real, N> get(const Arguments& a, const Place<Rank>& place) {
    if constexpr (X::is_present) {
      return convert<Real>(X::template get<N, P::axis + Rank - P::rank>(a, place.at));
    } else {
      return {};
    }
  }
  template <class X>
  static CROSSWARP_DEVICE Members take(const Arguments& a, const At<P>& place) {
    return convert<Real>(X::template take<P::width, P::axis>(a, place.at));
  }
  template <class X, int N, int Rank>
  static CROSSWARP_DEVICE void put(const Arguments& a, const Place<Rank>& place,
                                   const Vector<Real, N>& values) {
    if constexpr (X::is_present) X::template put<N, P::axis + Rank - P::rank>(a, place.at, values);
  }
};

}  // namespace cw
