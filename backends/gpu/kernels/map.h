// Runs a Body at every index: in runs of neighbours, or in tiles where layouts cross.
#pragma once

#include "walk.h"

namespace cw {

template <class From, class To>
struct Copy {
  template <int N, int Axis, int R>
  static CROSSWARP_DEVICE void run(const Arguments& a, const Index (&at)[R]) {
    To::template put<N, Axis>(a, at, From::template load<N, Axis>(a, at));
  }
};

/// Each thread takes `P::width` neighbours on `P::axis`, or what is left of its `P::length`.
template <class P>
CROSSWARP_DEVICE void map_runs(const Arguments& a) {
  const Index place = place_in_grid<P::threads>();
  if (place >= P::Runs::count) return;
  auto here = P::Runs::from(Position<P::rank>{}, place);
  if constexpr (P::length % P::width != 0) {
    if (here.at[P::axis] + P::width > P::length) {
#pragma unroll 1
      for (; here.at[P::axis] < P::length; ++here.at[P::axis]) {
        P::Body::template run<1, P::axis>(a, here.at);
      }
      return;
    }
  }
  P::Body::template run<P::width, P::axis>(a, here.at);
}

/// One axis of a tile, which covers `Size` of its `Length` indices in runs of `Width`.
template <int Axis, Index Length, int Size, int Width>
struct TileSide {
  static constexpr int axis = Axis;
  static constexpr Index length = Length;
  static constexpr int size = Size;
  static constexpr int width = Width;
};

/// Calls `visit` with each run of a tile along `Fast`, the places past the tensor's edge too.
template <int Threads, class Fast, class Slow, int Unroll, int R, class Visit>
CROSSWARP_DEVICE void for_each_run(const Position<R>& origin, Visit visit) {
  constexpr u32 in_line = Fast::size / Fast::width;
  constexpr u32 runs = in_line * Slow::size;
#pragma unroll Unroll
  for (u32 first = 0; first < runs; first += Threads) {
    const u32 run = first + thread_id();
    if (runs % Threads != 0 && run >= runs) break;
    Position<R> here = origin;
    here.at[Fast::axis] += run % in_line * Fast::width;
    here.at[Slow::axis] += run / in_line;
    visit(here, here.at[Fast::axis] < Fast::length && here.at[Slow::axis] < Slow::length);
  }
}

/// Stands in for a tensor that lies along `Cross`, while the Body goes along `Main`. The block's
/// tile of it is in shared memory, where each line is padded to start in another bank.
template <class Base, class Main, class Cross, bool IsWritten>
struct Staged {
  using Element = typename Base::Element;

  template <int N, int Axis, int R>
  static CROSSWARP_DEVICE Vector<Element, N> load(const Arguments&, const Index (&at)[R]) {
    Vector<Element, N> all;
    CROSSWARP_UNROLL
    for (int k = 0; k < N; ++k) all[k] = cell<Axis>(at, k);
    return all;
  }
  template <int N, int Axis, int R>
  static CROSSWARP_DEVICE auto get(const Arguments& a, const Index (&at)[R]) {
    return convert<typename Base::Value>(load<N, Axis>(a, at));
  }
  template <int N, int Axis, int R, class From>
  static CROSSWARP_DEVICE void put(const Arguments&, const Index (&at)[R],
                                   const Vector<From, N>& values) {
    CROSSWARP_UNROLL
    for (int k = 0; k < N; ++k) cell<Axis>(at, k) = convert<Element>(values[k]);
  }

  /// Past the edge it reads the edge again, so that no branch keeps the loads apart.
  template <int Threads, int R>
  static CROSSWARP_DEVICE void fill(const Arguments& a, const Position<R>& origin) {
    if constexpr (!IsWritten) {
      for_each_run<Threads, Cross, Main, 16>(origin, [&](const Position<R>& here, bool) {
        Position<R> inside = here;
        inside.at[Main::axis] = smaller(here.at[Main::axis], Main::length - 1);
        inside.at[Cross::axis] = smaller(here.at[Cross::axis], Cross::length - Cross::width);
        put<Cross::width, Cross::axis>(
            a, here.at, Base::template load<Cross::width, Cross::axis>(a, inside.at));
      });
    }
  }

  template <int Threads, int R>
  static CROSSWARP_DEVICE void drain(const Arguments& a, const Position<R>& origin) {
    if constexpr (IsWritten) {
      barrier();
      for_each_run<Threads, Cross, Main, 2>(origin, [&](const Position<R>& here, bool is_inside) {
        if (!is_inside) return;
        Base::template put<Cross::width, Cross::axis>(a, here.at,
                                                      load<Cross::width, Cross::axis>(a, here.at));
      });
    }
  }

 private:
  static constexpr int pitch = Main::size + (sizeof(Element) < 4 ? 4 / sizeof(Element) : 1);

  static CROSSWARP_DEVICE Element* tile() {
    CROSSWARP_SHARED Element cells[Cross::size * pitch];
    return cells;
  }

  template <int Axis, int R>
  static CROSSWARP_DEVICE Element& cell(const Index (&at)[R], int distance) {
    const u32 line = static_cast<u32>(at[Cross::axis]) % Cross::size;
    const u32 column = static_cast<u32>(at[Main::axis]) % Main::size;
    return tile()[line * pitch + column + distance * (Axis == Main::axis ? 1 : pitch)];
  }
};

/// Each block takes one tile.
template <class P, class... Stages>
CROSSWARP_DEVICE void map_tiles(const Arguments& a) {
  using Main = typename P::Main;
  const auto origin = P::Tiles::from(Position<P::rank>{}, block_x());
  (Stages::template fill<P::threads>(a, origin), ...);
  barrier();
  for_each_run<P::threads, Main, typename P::Cross, 2>(
      origin, [&](const Position<P::rank>& here, bool is_inside) {
        if (is_inside) P::Body::template run<Main::width, Main::axis>(a, here.at);
      });
  (Stages::template drain<P::threads>(a, origin), ...);
}

}  // namespace cw
