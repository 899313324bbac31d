// A block's product of two operands of gemm_operands.h: C[m][n] = sum over k of A[m][k] * B[n][k].
//
//   const auto sums = Gemm<P>::multiply(left, right, first_m, first_n, 0, depth);
//   Gemm<P>::template store<4>(sums, first_m, first_n, rows, columns, [&](m, n, values) {...});
//
// P comes from `define_tiling` of gpu/products/tiling.h. It has the `Element` that is multiplied,
// `tile_m`, `tile_n` and `tile_k`, `waves_m` and `waves_n`, `stages`, the `shared_bytes` of the
// launch, and `has_whole_depth` if every range of k is made of whole tiles.
#pragma once

#include "gemm_operands.h"

namespace cw {

struct TilePlace {
  Index m;
  Index n;
  Index layer;
};

/// The tile of this block, in a grid of `TilesM * TilesN * Layers`. Blocks that run together get a
/// patch of eight rows of tiles, so that they share their operands in the L2 cache.
template <Index TilesM, Index TilesN, Index Layers = 1>
CROSSWARP_DEVICE TilePlace tile_in_order() {
  UnsignedIndex block = block_x();
#ifdef __gfx942__
  // Blocks are dealt in turn to up to eight chiplets, each with a cache of its own.
  constexpr UnsignedIndex share = TilesM * TilesN * Layers / 8;
  if (block < share * 8) block = block % 8 * share + block / 8;
#endif
  const Index layer = Layers == 1 ? 0 : block / (TilesM * TilesN);
  block -= layer * TilesM * TilesN;
  const UnsignedIndex first_row = block / (8 * TilesN) * 8;
  const UnsignedIndex height = TilesM % 8 == 0 || first_row + 8 <= TilesM ? 8 : TilesM % 8;
  block -= first_row * TilesN;
  return {static_cast<Index>(first_row + block % height), static_cast<Index>(block / height),
          layer};
}

template <class P>
struct Gemm {
  using T = typename P::Element;
  using M = Mma<T, widest_depth<T>>;
  using Sum = typename M::Sum;
  static constexpr int threads = P::waves_m * P::waves_n * lanes;
  static constexpr int count_m = P::tile_m / 16 / P::waves_m;
  static constexpr int count_n = P::tile_n / 16 / P::waves_n;

  /// A wave's part of the tile. The waves take groups of 16 lines in turn.
  struct Sums {
    typename M::C parts[count_m][count_n];
  };

  /// While one tile of k is multiplied, the next ones are on their way. All threads must call it.
  /// It leaves shared memory free.
  template <class Left, class Right>
  static CROSSWARP_DEVICE Sums multiply(const Left& left, const Right& right, Index first_m,
                                        Index first_n, Index first_k, Index end_k) {
    using MoverA = TileMover<P, P::tile_m, Left>;
    using MoverB = TileMover<P, P::tile_n, Right>;
    constexpr int stage_size = MoverA::elements + MoverB::elements;
    constexpr int ahead = larger(MoverA::ahead, MoverB::ahead);
    static_assert(P::stages * stage_size * sizeof(T) <= P::shared_bytes);
    MoverA mover_a(left, first_m);
    MoverB mover_b(right, first_n);
    const auto tile_a = [](int stage) { return dynamic_shared<T>() + stage * stage_size; };
    const auto tile_b = [&](int stage) { return tile_a(stage) + MoverA::elements; };

    CROSSWARP_UNROLL
    for (int stage = 0; stage < ahead; ++stage) {
      const Index k = first_k + stage * P::tile_k;
      if (stage < MoverA::ahead) mover_a.start(tile_a(stage), k, end_k);
      if (stage < MoverB::ahead) mover_b.start(tile_b(stage), k, end_k);
      commit_copies();
    }

    Sums sums{};
    int reading = 0;
    int writing = P::stages - 1;
#pragma unroll 1
    for (Index k = first_k; k < end_k; k += P::tile_k) {
      if (P::stages == 1) barrier();
      mover_a.finish(tile_a(reading));
      mover_b.finish(tile_b(reading));
      wait_for_copies<ahead - 1>();
      barrier();
      mover_a.start(tile_a(writing), k + MoverA::ahead * P::tile_k, end_k);
      mover_b.start(tile_b(writing), k + MoverB::ahead * P::tile_k, end_k);
      commit_copies();
      add_tile<MoverA, MoverB>(sums, tile_a(reading), tile_b(reading));
      writing = reading;
      reading = reading + 1 >= P::stages ? 0 : reading + 1;
    }
    barrier();
    return sums;
  }

  /// As many whole rows of the tile as shared memory holds. `ByColumns` stores them transposed.
  template <bool ByColumns>
  struct Slab {
    static constexpr int gap = ByColumns || M::run != 2 ? 16 / sizeof(Sum) : 8;
    static CROSSWARP_DEVICE constexpr int bytes(int height) {
      return sizeof(Sum) * (ByColumns ? (height + gap) * P::tile_n : height * (P::tile_n + gap));
    }
    static CROSSWARP_DEVICE constexpr int fitting(int height) {
      return bytes(height) <= P::shared_bytes ? height : fitting(height / 2);
    }
  };
  template <bool ByColumns = false>
  static constexpr int slab_rows = Slab<ByColumns>::fitting(P::tile_m);

  /// Brings the tile to shared memory, `slab_rows` at a time. All threads call
  /// `visit(first_row, slab, pitch)` for each slab, where `first_row` counts within the tile.
  template <bool ByColumns = false, class Visit>
  static CROSSWARP_DEVICE void for_each_slab(const Sums& sums, Visit visit) {
    constexpr int height = slab_rows<ByColumns>;
    constexpr int pitch = (ByColumns ? height : P::tile_n) + Slab<ByColumns>::gap;
    constexpr int parts_m = height / 16 / P::waves_m;
    static_assert(parts_m > 0);
    Sum* const slab = dynamic_shared<Sum>();
#pragma unroll 1
    for (int pass = 0; pass < count_m / parts_m; ++pass) {
      CROSSWARP_UNROLL
      for (int i = 0; i < count_m; ++i) {
        if (i / parts_m != pass) continue;
        CROSSWARP_UNROLL
        for (int j = 0; j < count_n; ++j) {
          spread<ByColumns, pitch>(slab, sums.parts[i][j],
                                   own_row() + i % parts_m * 16 * P::waves_m,
                                   own_column() + j * 16 * P::waves_n);
        }
      }
      barrier();
      visit(pass * height, static_cast<const Sum*>(slab), pitch);
      barrier();
    }
  }

  /// Calls `put(m, n, values)` once for each `Width` neighbours of a row that lie below `end_m` and
  /// `end_n`, or of a column with `ByColumns`. Neighbouring threads get neighbouring values.
  /// `Width` is a power of two up to 16, and divides that end.
  template <int Width, bool ByColumns = false, class Put>
  static CROSSWARP_DEVICE void store(const Sums& sums, Index first_m, Index first_n, Index end_m,
                                     Index end_n, Put put) {
    constexpr u32 height = slab_rows<ByColumns>;
    constexpr u32 across = (ByColumns ? height : P::tile_n) / Width;
    for_each_slab<ByColumns>(sums, [&](int first_row, const Sum* slab, int pitch) {
#pragma unroll 1
      for (u32 item = thread_id(); item < height * P::tile_n / Width; item += threads) {
        const int outer = item / across;
        const int inner = item % across * Width;
        const Index m = first_m + first_row + (ByColumns ? inner : outer);
        const Index n = first_n + (ByColumns ? outer : inner);
        if (m < end_m && n < end_n) put(m, n, load<Width>(slab + outer * pitch + inner));
      }
    });
  }

 private:
  /// Where the wave's first part lies.
  static CROSSWARP_DEVICE int own_row() {
    return static_cast<u32>(wave_id()) / P::waves_n % P::waves_m * 16;
  }
  static CROSSWARP_DEVICE int own_column() { return static_cast<u32>(wave_id()) % P::waves_n * 16; }

  template <class MoverA, class MoverB>
  static CROSSWARP_DEVICE void add_tile(Sums& sums, T* tile_a, T* tile_b) {
    if constexpr (M::uses_matrix_cores) {
      CROSSWARP_UNROLL
      for (int k = 0; k < P::tile_k; k += M::depth) {
        add_step<MoverA, MoverB>(sums, tile_a, tile_b, k);
      }
    } else {
#pragma unroll 1
      for (int k = 0; k < P::tile_k; k += M::depth) {
        add_step<MoverA, MoverB>(sums, tile_a, tile_b, k);
      }
    }
  }

  template <class MoverA, class MoverB>
  static CROSSWARP_DEVICE void add_step(Sums& sums, T* tile_a, T* tile_b, int k) {
    typename M::A a[count_m];
    typename M::B b[count_n];
    CROSSWARP_UNROLL
    for (int i = 0; i < count_m; ++i) {
      a[i] = MoverA::read_a(tile_a, own_row(), i * 16 * P::waves_m, k);
    }
    CROSSWARP_UNROLL
    for (int j = 0; j < count_n; ++j) {
      b[j] = MoverB::read_b(tile_b, own_column(), j * 16 * P::waves_n, k);
    }
    CROSSWARP_UNROLL
    for (int j = 0; j < count_n; ++j) {
      CROSSWARP_UNROLL
      for (int i = 0; i < count_m; ++i) M::multiply(sums.parts[i][j], a[i], b[j]);
    }
  }

  template <bool ByColumns, int Pitch>
  static CROSSWARP_DEVICE void spread(Sum* slab, const typename M::C& part, int first_row,
                                      int first_column) {
    constexpr int run = ByColumns ? 1 : M::run;
    CROSSWARP_UNROLL
    for (int first = 0; first < M::count; first += run) {
      const int row = first_row + M::row(lane_id(), first);
      const int column = first_column + M::column(lane_id(), first);
      Vector<Sum, run> values;
      CROSSWARP_UNROLL
      for (int e = 0; e < run; ++e) values[e] = part.at[first + e];
      cw::store(slab + (ByColumns ? column * Pitch + row : row * Pitch + column), values);
    }
  }
};

}  // namespace cw
