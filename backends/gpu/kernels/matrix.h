// A wave's product of tiles: C[m][n] += sum over k of A[m][k] * B[n][k], with 16 lines in A and B.
//
// `Mma<T>` has one interface over three bodies: MFMA, mma.sync, and plain arithmetic for all other
// GPUs and types. T is Half, BFloat16, float, double, i8 or int. Each body gives
//
//   Sum, A, B, C              the type of the sums, and the fragments; C{} is zero
//   count, rows, run          a lane's elements of C, its rows, and how many columns are adjacent
//   row_slot(e)               which of the lane's rows holds element e
//   row_of_slot(lane, slot), column(lane, e)
//   reduce_row(value, join)   joins the lanes that share a row; each gets the result
//   make_a(lane, element)     A from element(m, k)
//   to_a(c, lane)             C, rounded, as the A of a following product
//   multiply(c, a, b)
//
// All lanes of the wave must make these calls together.
#pragma once

#include "matrix_mfma.h"
#include "matrix_mma_sync.h"
#include "matrix_portable.h"

namespace cw {

template <class T, int Depth = 16>
struct Mma : MatrixBody<T, Depth> {
  using Body = MatrixBody<T, Depth>;
  using A = typename Body::A;
  using B = typename Body::B;
  static constexpr int depth = Depth;

  static CROSSWARP_DEVICE int row(int lane, int element) {
    return Body::row_of_slot(lane, Body::row_slot(element));
  }

  /// The distance between rows in shared memory that spreads a fragment over all banks.
  static CROSSWARP_DEVICE constexpr int pitch(int columns) {
    constexpr int unit = Body::row_alignment_bytes / static_cast<int>(sizeof(T));
    return ((columns + unit - 1) / unit | 1) * unit;
  }

  // These read a tile of shared memory that is stored as [line][k], or transposed as [k][line].
  // The portable B only points into that memory, which must stay unchanged until `multiply`.

  static CROSSWARP_DEVICE A load_a(const T* tile, int pitch, int lane) {
    return Body::read_a(Rows{tile, pitch}, lane);
  }
  static CROSSWARP_DEVICE B load_b(const T* tile, int pitch, int lane) {
    return Body::read_b(Rows{tile, pitch}, lane);
  }
  static CROSSWARP_DEVICE A load_a_transposed(const T* tile, int pitch, int lane) {
    return Body::read_a_transposed(Rows{tile, pitch}, lane);
  }
  static CROSSWARP_DEVICE B load_b_transposed(const T* tile, int pitch, int lane) {
    return Body::read_b_transposed(Rows{tile, pitch}, lane);
  }

 private:
  struct Rows {
    const T* tile;
    int pitch;
    CROSSWARP_DEVICE const T* operator()(int row, int column) const {
      return tile + row * pitch + column;
    }
  };
};

/// The depth at which a lane reads shared memory 16 bytes at a time. The bodies' `read_` functions
/// take any `address(row, column)` that keeps such pieces whole.
template <class T>
constexpr int widest_depth = (MatrixBody<T, 64 / sizeof(T)>::uses_matrix_cores   ? 64
                              : MatrixBody<T, 32 / sizeof(T)>::uses_matrix_cores ? 32
                                                                                 : 16) /
                             sizeof(T);

}  // namespace cw
