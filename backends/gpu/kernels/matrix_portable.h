// The body of matrix.h that needs no matrix cores. Sixteen lanes hold one row each, and the wave's
// two or four such groups divide the columns.
#pragma once

#include "prelude.h"

// `Source` defines this as the target says.
#ifndef CROSSWARP_MATRIX_CORES
#if defined(__gfx90a__) || defined(__gfx942__) || \
    (!CROSSWARP_AMD && (defined(__clang__) || __CUDA_ARCH__ >= 800))
#define CROSSWARP_MATRIX_CORES 1
#else
#define CROSSWARP_MATRIX_CORES 0
#endif
#endif
#define CROSSWARP_MFMA (CROSSWARP_MATRIX_CORES && CROSSWARP_AMD)
#define CROSSWARP_MMA_SYNC (CROSSWARP_MATRIX_CORES && !CROSSWARP_AMD)

namespace cw {

/// The layout of the sums, which MFMA shares.
template <class T>
struct OneRowToALane {
  using Sum = ValueOf<T>;
  static constexpr int count = 256 / lanes;
  static constexpr int rows = 1;
  static constexpr int run = count;
  static constexpr bool has_transposing_load = false;
  struct C {
    Sum at[count];
  };

  static CROSSWARP_DEVICE constexpr int row_slot(int) { return 0; }
  static CROSSWARP_DEVICE int row_of_slot(int lane, int) { return lane & 15; }
  static CROSSWARP_DEVICE int column(int lane, int element) {
    return (lane >> 4) * count + element;
  }

  template <class Value, class Join>
  static CROSSWARP_DEVICE Value reduce_row(Value value, Join join) {
    return wave_reduce<lanes, 16>(value, join);
  }
};

template <class T, int Depth, class = void>
struct MatrixBody : OneRowToALane<T> {
  using Layout = OneRowToALane<T>;
  using Sum = typename Layout::Sum;
  using C = typename Layout::C;
  using Layout::column;
  using Layout::count;
  static constexpr bool uses_matrix_cores = false;
  static constexpr int row_alignment_bytes = 16;

  using A = Vector<T, Depth>;
  /// Lanes that share columns read the same addresses, which costs less than a shuffle.
  struct B {
    const T* lines[count];
    int transposed_pitch;
    bool is_transposed;
  };

  template <class Element>
  static CROSSWARP_DEVICE A make_a(int lane, Element element) {
    A a;
    CROSSWARP_UNROLL
    for (int k = 0; k < Depth; ++k) a[k] = element(lane & 15, k);
    return a;
  }

  static CROSSWARP_DEVICE A to_a(const C& c, int lane) {
    static_assert(Depth == 16);
    Vector<T, count> own;
    CROSSWARP_UNROLL
    for (int e = 0; e < count; ++e) own[e] = convert<T>(c.at[e]);
    constexpr int word_count = sizeof own / 4;
    const auto words = bit_cast<Vector<u32, word_count>>(own);
    Vector<u32, sizeof(A) / 4> row;
    CROSSWARP_UNROLL
    for (int word = 0; word < static_cast<int>(sizeof(A) / 4); ++word) {
      row[word] = shuffle(words[word % word_count], word / word_count * 16 + (lane & 15));
    }
    return bit_cast<A>(row);
  }

  template <class Address>
  static CROSSWARP_DEVICE A read_a(Address address, int lane) {
    return load<Depth>(address(lane & 15, 0));
  }
  template <class Address>
  static CROSSWARP_DEVICE A read_a_transposed(Address address, int lane) {
    return make_a(lane, [&](int m, int k) { return *address(k, m); });
  }
  template <class Address>
  static CROSSWARP_DEVICE B read_b(Address address, int lane) {
    B b{};
    CROSSWARP_UNROLL
    for (int e = 0; e < count; ++e) b.lines[e] = address(column(lane, e), 0);
    return b;
  }
  template <class Address>
  static CROSSWARP_DEVICE B read_b_transposed(Address address, int lane) {
    return {{address(0, column(lane, 0))}, static_cast<int>(address(1, 0) - address(0, 0)), true};
  }

  static CROSSWARP_DEVICE void multiply(C& c, const A& a, const B& b) {
    if (b.is_transposed) {
      CROSSWARP_UNROLL
      for (int k = 0; k < Depth; ++k) {
        const auto row = load<count>(b.lines[0] + k * b.transposed_pitch);
        CROSSWARP_UNROLL
        for (int e = 0; e < count; ++e) c.at[e] += convert<Sum>(a[k]) * convert<Sum>(row[e]);
      }
      return;
    }
    CROSSWARP_UNROLL
    for (int e = 0; e < count; ++e) {
      const A line = load<Depth>(b.lines[e]);
      CROSSWARP_UNROLL
      for (int k = 0; k < Depth; ++k) c.at[e] += convert<Sum>(a[k]) * convert<Sum>(line[k]);
    }
  }
};

}  // namespace cw
