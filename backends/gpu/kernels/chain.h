// The faces of a generated chain, which source/chain.h describes, and the functions that it calls.
#pragma once

#include "chain_functions.h"

namespace cw {

template <class Body>
struct ChainFace {
  static constexpr bool is_present = true;
  static constexpr int rank = Body::rank;
  using Element = typename Body::Element;
  using Value = typename Body::Value;
};

template <class Body>
struct WholeChain : ChainFace<Body> {
  template <int N, int Axis>
  static CROSSWARP_DEVICE void run(const Arguments& a, const Index (&at)[Body::rank]) {
    Body::template run<N, Axis, true>(a, at, 0, 0);
  }
};

template <class Body>
struct Epilogue : ChainFace<Body> {
  template <int N, int Axis, class From>
  static CROSSWARP_DEVICE void put(const Arguments& a, const Index (&at)[Body::rank],
                                   const Vector<From, N>& values) {
    Body::template run<N, Axis, true>(a, at, values, 0);
  }
  template <class From>
  static CROSSWARP_DEVICE void put(const Arguments& a, const Index (&at)[Body::rank], From value) {
    put<1, 0>(a, at, repeat<1>(value));
  }
};

template <class Body>
struct Prologue : ChainFace<Body> {
  template <int N, int Axis>
  static CROSSWARP_DEVICE auto get(const Arguments& a, const Index (&at)[Body::rank]) {
    return Body::template run<N, Axis, false>(a, at, 0, 0);
  }
  template <int N, int Axis>
  static CROSSWARP_DEVICE auto take(const Arguments& a, const Index (&at)[Body::rank]) {
    return Body::template run<N, Axis, true>(a, at, 0, 0);
  }
  template <int N, int Axis>
  static CROSSWARP_DEVICE auto load(const Arguments& a, const Index (&at)[Body::rank]) {
    return convert<typename Body::Element>(get<N, Axis>(a, at));
  }

  static CROSSWARP_DEVICE auto get(const Arguments& a, const Index (&at)[Body::rank]) {
    return get<1, 0>(a, at)[0];
  }
  static CROSSWARP_DEVICE auto take(const Arguments& a, const Index (&at)[Body::rank]) {
    return take<1, 0>(a, at)[0];
  }
  static CROSSWARP_DEVICE auto load(const Arguments& a, const Index (&at)[Body::rank]) {
    return load<1, 0>(a, at)[0];
  }
};

template <class Body>
struct Callback : ChainFace<Body> {
  template <int N, int Axis, class T>
  static CROSSWARP_DEVICE Vector<T, N> apply(const Arguments& a, const Index (&at)[4],
                                             const Vector<T, N>& values,
                                             const Vector<T, N>& scores = {}) {
    return convert<T>(Body::template run<N, Axis, false>(a, at, values, scores));
  }
  template <class T>
  static CROSSWARP_DEVICE T apply(const Arguments& a, const Index (&at)[4], T value, T score = {}) {
    return apply<1, 0>(a, at, repeat<1>(value), repeat<1>(score))[0];
  }
};

/// The scales of N neighbours. A block's size is 0 on an axis that has only one.
template <class Scale, int N, int Axis, Index... Sizes, int R>
CROSSWARP_DEVICE auto block_scales(const Arguments& a, const Index (&at)[R]) {
  constexpr UnsignedIndex sizes[] = {Sizes...};
  constexpr bool is_one_block = sizes[Axis] % N == 0;
  Vector<typename Scale::Value, N> scales;
  CROSSWARP_UNROLL
  for (int k = 0; k < N; ++k) {
    Index block[R];
    CROSSWARP_UNROLL
    for (int axis = 0; axis < R; ++axis) {
      const UnsignedIndex index = at[axis] + (axis == Axis && !is_one_block ? k : 0);
      block[axis] = sizes[axis] == 0 ? 0 : index / sizes[axis];
    }
    scales[k] = Scale::get(a, block);
  }
  return scales;
}

}  // namespace cw
