// A kernel's argument, and the accessors that `Source` declares for its tensors. An accessor is a
// type with static members only. With `X` as one, and `a` the Arguments:
//
//   X::get(a, {b, i, j})               the element's Value: float, double, i32 or i64
//   X::load(a, {b, i, j})              the Element as it is stored, such as a Half
//   X::put(a, {b, i, j}, value)        rounds a value of any type, and stores it
//   X::template get<8, 2>(a, {b, i, j})   a Vector of 8 neighbours along axis 2. So for load and
//   put.
//
// Indices are logical, and in range. They line up with the last axes, and dims of 1 broadcast.
// With N neighbours, the index on that axis is a multiple of N, and all N are in range. They move
// in one access where the layout allows, and else one by one. Chains have these members too.
#pragma once

#include "prelude.h"

namespace cw {

/// i32, unless a tensor is ragged or large, or `Source::need_index` asks for more.
using Index = CROSSWARP_INDEX;
using UnsignedIndex = Either<sizeof(Index) == 4, u32, u64>;

struct Arguments {
  void* pointers[CROSSWARP_POINTERS];
  u64 values[CROSSWARP_VALUES];
};

// An axis gives what an index adds to the offset. Each of its `run`s of indices is contiguous in
// memory, and starts at a multiple of `step`.

template <Index Dim, Index Stride>
struct Strided {
  static constexpr Index dim = Dim;
  static constexpr Index stride = Dim == 1 ? 0 : Stride;
  static constexpr Index run = stride == 1 ? Index{1} << 30 : 1;
  static constexpr Index step = stride;
  static CROSSWARP_DEVICE Index offset(Index at) { return at * stride; }
};

/// The lanes of a vectorized tensor, or the columns of F8_128x4.
template <Index Dim, Index Stride, Index Group>
struct Grouped {
  static constexpr Index dim = Dim;
  static constexpr Index stride = Stride;
  static constexpr Index run = Group;
  static constexpr Index step = Dim == 1 ? 0 : 1;
  static CROSSWARP_DEVICE Index offset(UnsignedIndex at) {
    return Dim == 1 ? 0 : at / Group * Stride + at % Group;
  }
};

/// The rows of F8_128x4.
template <Index Dim, Index Stride>
struct Tiled {
  static constexpr Index dim = Dim;
  static constexpr Index stride = Stride;
  static constexpr Index run = 1;
  static constexpr Index step = 4;
  static CROSSWARP_DEVICE Index offset(UnsignedIndex at) {
    return Dim == 1 ? 0 : at / 128 * Stride + at % 32 * 16 + at / 32 % 4 * 4;
  }
};

/// `Alignment` is in bytes.
template <int Slot, int Alignment>
struct Pointer {
  static constexpr int alignment = Alignment;
  static CROSSWARP_DEVICE void* address(const Arguments& a) { return a.pointers[Slot]; }
};

template <int Slot>
struct ByValue {
  static constexpr int alignment = 8;
  static CROSSWARP_DEVICE void* address(const Arguments& a) {
    return const_cast<u64*>(&a.values[Slot]);
  }
};

/// Stands for a port that is not in use. Test `is_present` with `if constexpr`.
struct Absent {
  static constexpr bool is_present = false;
  using Element = float;
  using Value = float;
};

/// `Start` is the offset of the first element.
template <class T, class Place, Index Start, class... Axes>
struct Tensor {
  static constexpr bool is_present = true;
  using Element = T;
  using Value = ValueOf<T>;
  static constexpr int rank = sizeof...(Axes);
  /// Of `data`, in bytes, as far as it is known.
  static constexpr int alignment = Place::alignment < sizeof(T) ? sizeof(T) : Place::alignment;

  static CROSSWARP_DEVICE constexpr Index dim(int axis) {
    const Index all[] = {Axes::dim...};
    return all[axis];
  }
  /// It is 0 where the dim is 1. Vectorized and F8_128x4 tensors need `offset`.
  static CROSSWARP_DEVICE constexpr Index stride(int axis) {
    const Index all[] = {Axes::stride...};
    return all[axis];
  }

  static CROSSWARP_DEVICE T* data(const Arguments& a) { return static_cast<T*>(Place::address(a)); }

  template <int R>
  static CROSSWARP_DEVICE Index offset(const Index (&at)[R]) {
    Index sum = Start;
    int axis = R - rank;
    ((sum += axis < 0 ? 0 : Axes::offset(at[axis < 0 ? 0 : axis]), ++axis), ...);
    return sum;
  }

  /// N elements that are contiguous from an offset, which is a multiple of `Multiple`. These two
  /// serve kernels that find their own way, as through ragged offsets.
  template <int N = 1, int Multiple = N>
  static CROSSWARP_DEVICE Vector<T, N> load_at(const Arguments& a, Index offset) {
    if constexpr (!is_nibble<T>) {
      return cw::load<N, alignment_of<alignment | Multiple * sizeof(T)>>(data(a) + offset);
    } else {
      const auto* bytes = static_cast<const u8*>(Place::address(a));
      Vector<T, N> all;
      if constexpr (N % 2 == 0 && Multiple % 2 == 0) {
        const auto pairs =
            cw::load<N / 2, alignment_of<alignment | Multiple / 2>>(bytes + (offset >> 1));
        CROSSWARP_UNROLL
        for (int k = 0; k < N; ++k) all[k].bits = pairs[k / 2] >> (k % 2 * 4) & 15;
      } else {
        CROSSWARP_UNROLL
        for (int k = 0; k < N; ++k)
          all[k].bits = bytes[(offset + k) >> 1] >> ((offset + k) & 1) * 4 & 15;
      }
      return all;
    }
  }

  template <int Multiple = 1, int N>
  static CROSSWARP_DEVICE void store_at(const Arguments& a, Index offset, const Vector<T, N>& all) {
    if constexpr (!is_nibble<T>) {
      cw::store<alignment_of<alignment | Multiple * sizeof(T)>>(data(a) + offset, all);
    } else {
      auto* bytes = static_cast<u8*>(Place::address(a));
      if constexpr (N % 2 == 0 && Multiple % 2 == 0) {
        Vector<u8, N / 2> pairs;
        CROSSWARP_UNROLL
        for (int k = 0; k < N / 2; ++k) pairs[k] = all[2 * k].bits | all[2 * k + 1].bits << 4;
        cw::store<alignment_of<alignment | Multiple / 2>>(bytes + (offset >> 1), pairs);
      } else {
        CROSSWARP_UNROLL
        for (int k = 0; k < N; ++k)
          store_nibble(bytes + ((offset + k) >> 1), (offset + k) & 1, all[k].bits);
      }
    }
  }

  template <int N, int Axis, int R>
  static CROSSWARP_DEVICE Vector<T, N> load(const Arguments& a, const Index (&at)[R]) {
    constexpr int own = Axis + rank - R;
    if constexpr (N == 1 || is_broadcast(own)) {
      return repeat<N>(load_at(a, offset(at))[0]);
    } else if constexpr (is_contiguous(own, N)) {
      return load_at<N, multiple(own, N)>(a, offset(at));
    } else {
      Vector<T, N> all;
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) all[k] = load_at(a, neighbour<Axis>(at, k))[0];
      return all;
    }
  }

  template <int N, int Axis, int R>
  static CROSSWARP_DEVICE Vector<Value, N> get(const Arguments& a, const Index (&at)[R]) {
    return convert<Value>(load<N, Axis>(a, at));
  }

  template <int N, int Axis, int R, class From>
  static CROSSWARP_DEVICE void put(const Arguments& a, const Index (&at)[R],
                                   const Vector<From, N>& values) {
    constexpr int own = Axis + rank - R;
    const Vector<T, N> all = convert<T>(values);
    if constexpr (N > 1 && is_contiguous(own, N)) {
      store_at<multiple(own, N)>(a, offset(at), all);
    } else {
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) store_at(a, neighbour<Axis>(at, k), repeat<1>(all[k]));
    }
  }

  template <int R>
  static CROSSWARP_DEVICE T load(const Arguments& a, const Index (&at)[R]) {
    return load_at(a, offset(at))[0];
  }
  template <int R>
  static CROSSWARP_DEVICE Value get(const Arguments& a, const Index (&at)[R]) {
    return value_of(load(a, at));
  }
  /// The first element, as of a scalar.
  static CROSSWARP_DEVICE Value get(const Arguments& a) { return value_of(load_at(a, Start)[0]); }
  template <int R, class From>
  static CROSSWARP_DEVICE void put(const Arguments& a, const Index (&at)[R], From value) {
    store_at(a, offset(at), repeat<1>(convert<T>(value)));
  }

  /// As `get`. A prologue's `take` also stores what escapes from it.
  template <int N, int Axis, int R>
  static CROSSWARP_DEVICE Vector<Value, N> take(const Arguments& a, const Index (&at)[R]) {
    return get<N, Axis>(a, at);
  }
  template <int R>
  static CROSSWARP_DEVICE Value take(const Arguments& a, const Index (&at)[R]) {
    return get(a, at);
  }

  /// Whether `count` neighbours on one of its own axes are neighbours in memory.
  static CROSSWARP_DEVICE constexpr bool is_contiguous(int axis, int count) {
    const Index runs[] = {Axes::run...};
    return axis >= 0 && (stride(axis) == 1 || runs[axis] % count == 0);
  }

 private:
  static CROSSWARP_DEVICE constexpr bool is_broadcast(int axis) {
    return axis < 0 || stride(axis) == 0;
  }

  /// A power of two that divides the offset of each such group of neighbours.
  static CROSSWARP_DEVICE constexpr int multiple(int axis, int count) {
    const Index steps[] = {Axes::step...};
    Index bits = Start | count | 32 | (stride(axis) == 1 ? 0 : stride(axis));
    for (int other = 0; other < rank; ++other) bits |= other == axis ? 0 : steps[other];
    return static_cast<int>(bits & -bits);
  }

  template <int Axis, int R>
  static CROSSWARP_DEVICE Index neighbour(const Index (&at)[R], int distance) {
    Index moved[R];
    CROSSWARP_UNROLL
    for (int axis = 0; axis < R; ++axis) moved[axis] = at[axis] + (axis == Axis ? distance : 0);
    return offset(moved);
  }
};

}  // namespace cw
