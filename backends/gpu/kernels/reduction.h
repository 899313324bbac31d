// Reductions. A block has `across` groups of results and `along` threads for each. With several
// splits, a second kernel combines their parts. The order is fixed, so results repeat exactly.
#pragma once

#include "chain_functions.h"
#include "walk.h"

namespace cw {

enum class ReductionMode { ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2, MUL_NO_ZEROS };

CROSSWARP_DEVICE Unbounded larger(Unbounded a, Unbounded b) {
  return (a.rough == b.rough ? static_cast<i64>(a.low - b.low) > 0 : a.rough > b.rough) ? a : b;
}

/// T is float, double, or Unbounded for INT64.
template <ReductionMode Mode, class T, class Y>
struct Reducer {
  using State = T;
  using M = ReductionMode;
  static constexpr bool is_exact = is_same<T, Unbounded>;
  static constexpr bool multiplies = Mode == M::MUL || Mode == M::MUL_NO_ZEROS;
  static constexpr bool compares = Mode == M::MIN || Mode == M::MAX || Mode == M::AMAX;

  static CROSSWARP_DEVICE T neutral() {
    const float value = Mode == M::MIN || Mode == M::MAX ? -infinity() : multiplies ? 1.0F : 0.0F;
    if constexpr (is_exact) {
      return {multiplies, value};
    } else {
      return value;
    }
  }

  /// The least is found as the largest of the negatives.
  template <class Value>
  static CROSSWARP_DEVICE T term(Value value) {
    if (Mode == M::MUL_NO_ZEROS && value == 0) return neutral();
    T x;
    if constexpr (is_exact) {
      x = unbounded(value);
    } else {
      x = static_cast<T>(value);
    }
    if (Mode == M::AMAX || Mode == M::NORM1) return magnitude(x);
    return Mode == M::NORM2 ? x * x : Mode == M::MIN ? -x : x;
  }

  CROSSWARP_DEVICE T operator()(T a, T b) const {
    return compares ? larger(a, b) : multiplies ? a * b : a + b;
  }

  static CROSSWARP_DEVICE auto result(T state, i64 terms) {
    if constexpr (is_exact && Mode != M::AVG && Mode != M::NORM2) {
      return settle<typename Y::Element>(Mode == M::MIN ? -state : state);
    } else if constexpr (is_exact) {
      return Reducer<Mode, double, Y>::result(settle<double>(state), terms);
    } else {
      if (Mode == M::AVG) return state / static_cast<T>(terms);
      return Mode == M::NORM2 ? sqrt(state) : Mode == M::MIN ? -state : state;
    }
  }

  template <int Axis, int N, int R>
  static CROSSWARP_DEVICE void finish(const Arguments& a, const Index (&at)[R],
                                      const Vector<T, N>& states, i64 terms) {
    Vector<decltype(result(states[0], 0)), N> results;
    CROSSWARP_UNROLL
    for (int k = 0; k < N; ++k) results[k] = result(states[k], terms);
    Y::template put<N, Axis>(a, at, results);
  }
};

/// GENSTATS.
template <class T, class Sums, class Squares>
struct Moments {
  using State = Vector<T, 2>;

  static CROSSWARP_DEVICE State neutral() { return {}; }
  template <class Value>
  static CROSSWARP_DEVICE State term(Value value) {
    const auto x = static_cast<T>(value);
    return {{x, x * x}};
  }
  CROSSWARP_DEVICE State operator()(State a, State b) const { return {{a[0] + b[0], a[1] + b[1]}}; }

  template <int Axis, int N, int R>
  static CROSSWARP_DEVICE void finish(const Arguments& a, const Index (&at)[R],
                                      const Vector<State, N>& states, i64) {
    Vector<T, N> sums;
    Vector<T, N> squares;
    CROSSWARP_UNROLL
    for (int k = 0; k < N; ++k) {
      sums[k] = states[k][0];
      squares[k] = states[k][1];
    }
    Sums::template put<N, Axis>(a, at, sums);
    Squares::template put<N, Axis>(a, at, squares);
  }
};

/// Combines threads that are `Across` apart. Those of the first row get the results.
template <int Threads, int Across, class Combine, class State, int N>
CROSSWARP_DEVICE void combine_rows(Vector<State, N>& states) {
  if constexpr (Across < Threads) {
    CROSSWARP_SHARED State parts[N][Threads];
    CROSSWARP_UNROLL
    for (int half = Threads / 2; half >= Across; half /= 2) {
      const int thread = thread_id();
      if (thread >= half && thread < 2 * half) {
        CROSSWARP_UNROLL
        for (int k = 0; k < N; ++k) parts[k][thread] = states[k];
      }
      barrier();
      if (thread < half) {
        CROSSWARP_UNROLL
        for (int k = 0; k < N; ++k) states[k] = Combine{}(states[k], parts[k][thread + half]);
      }
    }
  }
}

/// Threads read `width` neighbours on X's fastest axis, and neighbouring threads the next. If that
/// axis is kept, a group is `width` results; else it is one.
template <class P>
CROSSWARP_DEVICE void reduce(const Arguments& a) {
  using Combine = typename P::Combine;
  using State = typename Combine::State;
  constexpr int results = P::keeps_axis ? P::width : 1;
  constexpr u32 across = P::threads / P::along;
  const u32 thread = thread_id();
  const Index group =
      Index{block_x()} * across + (P::keeps_axis ? thread % across : thread / P::along);
  const int member = P::keeps_axis ? thread / across : thread % P::along;
  const bool is_inside = group < P::Groups::count;
  const auto first = P::Groups::from(Position<P::rank>{}, group);

  auto states = repeat<results>(Combine::neutral());
  if (is_inside) {
#pragma unroll P::unroll
    for (Index step = block_y() * P::along + member; step < P::Steps::count;
         step += P::splits * P::along) {
      const auto values = P::X::template take<P::width, P::axis>(a, P::Steps::from(first, step).at);
      CROSSWARP_UNROLL
      for (int k = 0; k < P::width; ++k) {
        states[k % results] = Combine{}(states[k % results], Combine::term(values[k]));
      }
    }
  }
  if constexpr (P::keeps_axis) {
    combine_rows<P::threads, across, Combine>(states);
  } else {
    states[0] = block_reduce<P::threads, P::along>(states[0], Combine{});
  }

  if (!is_inside || member != 0) return;
  if constexpr (P::splits == 1) {
    Combine::template finish<P::axis>(a, first.at, states, P::terms);
  } else {
    auto* parts = reinterpret_cast<State*>(P::Parts::data(a));
    CROSSWARP_UNROLL
    for (int k = 0; k < results; ++k) {
      parts[(group * results + k) * P::splits + block_y()] = states[k];
    }
  }
}

/// `Along` threads combine the parts of each result.
template <class P, int Along>
CROSSWARP_DEVICE void combine_splits(const Arguments& a) {
  using Combine = typename P::Combine;
  using State = typename Combine::State;
  constexpr u32 results = P::keeps_axis ? P::width : 1;
  const UnsignedIndex place = place_in_grid<P::threads>();
  const UnsignedIndex result = place / Along;
  const bool is_inside = result < P::Groups::count * results;
  const auto* parts = reinterpret_cast<const State*>(P::Parts::data(a));
  State state = Combine::neutral();
  for (int split = place % Along; is_inside && split < P::splits; split += Along) {
    state = Combine{}(state, parts[result * P::splits + split]);
  }
  state = block_reduce<P::threads, Along>(state, Combine{});
  if (!is_inside || place % Along != 0) return;
  auto here = P::Groups::from(Position<P::rank>{}, result / results);
  here.at[P::axis] += result % results;
  Combine::template finish<P::axis>(a, here.at, repeat<1>(state), P::terms);
}

}  // namespace cw
