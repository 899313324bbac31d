// GROUPED_GEMM_SWIGLU. The product's columns are taken in an order that puts each run of values
// beside its gates, so that one thread has both. If D is quantized, it first goes to scratch.
#pragma once

#include "gemm.h"
#include "swiglu.h"

namespace cw {

template <class G>
struct ExpertTiles {
  /// The rows of the tiles in use end here.
  static CROSSWARP_DEVICE Index end(const Arguments& a) {
    const Index tiles = clamp<i64>(G::TileCount::get(a), 0, G::tiles);
    return smaller<Index>(tiles * G::tile_rows, G::rows);
  }
  static CROSSWARP_DEVICE Index expert(const Arguments& a, Index tile) {
    return clamp<i64>(G::TileExperts::get(a, {tile}), 0, G::experts - 1);
  }
};

/// An operand of gemm.h: X times its block scales. They are multiplied only once a tile has
/// arrived, so that its loads overlap the product before it. `route` gives the row of X for a line.
template <class Real, class X, class Scales, Index Block, bool IsAlongK, int Run, class Route>
struct ScaledOperand {
  static constexpr Along direction = IsAlongK ? Along::k : Along::lines;
  static constexpr int run = Run;
  template <class>
  static constexpr bool holds_chunks_of = false;
  using Element = typename X::Element;
  static constexpr bool is_packed = is_nibble<Element> && Run > 1;
  static constexpr int scale_count = IsAlongK ? 1 : Run;
  using Values = Either<is_packed, InFlight<u8, (Run + 1) / 2>, InFlight<Element, Run>>;
  using Factors = InFlight<typename Scales::Element, scale_count>;

  struct Fetched {
    Values values;
    Factors factors;

    template <bool>
    CROSSWARP_DEVICE Vector<Real, Run> land() {
      const auto stored = values.template land<true>();
      const auto scales = convert<Real>(factors.template land<true>());
      Vector<Real, Run> scaled;
      CROSSWARP_UNROLL
      for (int at = 0; at < Run; ++at) {
        Element element;
        if constexpr (is_packed) {
          element.bits = stored[at / 2] >> at % 2 * 4 & 15;
        } else {
          element = stored[at];
        }
        scaled[at] = convert<Real>(element) * scales[at % scale_count];
      }
      return scaled;
    }
  };

  const Arguments& a;
  Index batch;
  Index lines;
  Route route;

  CROSSWARP_DEVICE Fetched fetch(Index row, Index k, bool is_inside) const {
    Fetched fetched{};
    if (!is_inside) return fetched;
    if constexpr (is_packed) {
      const u8* bytes = reinterpret_cast<const u8*>(X::data(a)) + (X::offset({batch, row, k}) >> 1);
      fetched.values = Values::of(load<Run / 2, alignment_of<X::alignment | Run / 2>>(bytes));
    } else {
      fetched.values = Values::of(X::template load<Run, IsAlongK ? 2 : 1>(a, {batch, row, k}));
    }
    const Index block = static_cast<UnsignedIndex>(k) / Block;
    fetched.factors = Factors::of(Scales::template load<scale_count, 1>(a, {batch, row, block}));
    return fetched;
  }
};

template <class G, class P>
CROSSWARP_DEVICE void grouped_gemm_swiglu(const Arguments& a) {
  using Real = ValueOf<typename P::Element>;
  constexpr int run = G::pair_run;
  constexpr Index slices = (G::tile_rows + P::tile_m - 1) / P::tile_m;
  const TilePlace place =
      tile_in_order<G::tiles * slices, (G::columns + P::tile_n - 1) / P::tile_n>();
  const Index tile = place.m / slices;
  const Index first_m = tile * G::tile_rows + place.m % slices * P::tile_m;
  const Index first_n = place.n * P::tile_n;
  const Index end_m = smaller<Index>((tile + 1) * G::tile_rows, ExpertTiles<G>::end(a));
  if (first_m >= end_m) return;
  const Index expert = ExpertTiles<G>::expert(a, tile);

  const auto paired = [](UnsignedIndex n) -> Index {
    return value_column<G::block_columns>(n / (2 * run) * run + n % run) +
           n / run % 2 * G::block_columns;
  };
  using Left = ScaledOperand<Real, typename G::A, typename G::ScaleA, G::block_size,
                             G::is_a_along_k, G::a_run, SameLine>;
  using Right = ScaledOperand<Real, typename G::B, typename G::ScaleB, G::block_size,
                              G::is_b_along_k, G::b_run, decltype(paired)>;
  const auto sums = Gemm<P>::multiply(Left{a, 0, G::rows, {}}, Right{a, expert, G::columns, paired},
                                      first_m, first_n, 0, G::depth);

  const Real alpha = G::Alpha::get(a, {expert});
  Real largest = 0;
  Gemm<P>::template store<2 * run>(
      sums, first_m, first_n, end_m, G::columns,
      [&](Index m, Index n, const Vector<Real, 2 * run>& pair) {
        const auto values = vector_of<run>([&](int k) { return alpha * pair[k]; });
        const auto gates = vector_of<run>([&](int k) { return alpha * pair[run + k]; });
        G::C::template put<run, 2>(a, {0, m, paired(n)}, values);
        G::C::template put<run, 2>(a, {0, m, paired(n + run)}, gates);
        Real prob = 1;
        if constexpr (G::Prob::is_present) prob = G::Prob::get(a, {m});
        const auto d = vector_of<run>([&](int k) { return prob * gated(values[k], gates[k]); });
        G::D::template put<run, 2>(a, {0, m, n / 2}, d);
        CROSSWARP_UNROLL
        for (int k = 0; k < run; ++k) largest = larger(largest, fabs(d[k]));
      });
  if constexpr (G::Peaks::is_present) {
    // The bits of magnitudes rank as they do. The sign bit marks an expert that has rows.
    const u64 bits = bit_cast<u64>(static_cast<double>(wave_reduce(largest, Largest{})));
    if (lane_id() == 0)
      atomic_max(reinterpret_cast<u64*>(G::Peaks::data(a)) + expert, bits | 1ULL << 63);
  }
}

template <class G>
CROSSWARP_DEVICE void write_expert_amax(const Arguments& a) {
  const Index expert = static_cast<Index>(block_x()) * lanes + thread_id();
  if (expert >= G::experts) return;
  const u64 bits = G::Peaks::get(a, {expert});
  G::Amax::put(a, {expert, 0, 0}, bits == 0 ? -infinity() : fabs(bit_cast<double>(bits)));
}

/// With `Q::Groups`, each expert's scales are an F8_128x4 array, after those of the experts before.
template <class G, class Q, class S>
CROSSWARP_DEVICE void quantize_tiles(const Arguments& a) {
  const auto put_scale = [&](const Index(&at)[3], typename S::Real scale) {
    const Index block = at[1];
    const Index column = at[2];
    if constexpr (Q::axis == 2) {
      Q::Scale::put(a, at, scale);
    } else if constexpr (!Q::Groups::is_present) {
      Q::Scale::put(a, {0, column, block}, scale);
    } else {
      const Index expert = ExpertTiles<G>::expert(a, block * Q::block_size / G::tile_rows);
      const auto first_block = [&](Index group) -> Index {
        return clamp<i64>(Q::Groups::get(a, {group}), 0, G::rows) / Q::block_size;
      };
      const Index first = first_block(expert);
      const Index end = first_block(expert + 1);
      if (block < first || (block - first) / 4 >= (end - first) / 4) return;
      const Index tiles = first / 4 * ((G::columns / 2 + 127) / 128) +
                          column / 128 * ((end - first) / 4) + (block - first) / 4;
      Q::Scale::store_at(a,
                         tiles * 512 + column % 32 * 16 + column / 32 % 4 * 4 + (block - first) % 4,
                         repeat<1>(convert<typename Q::Scale::Element>(scale)));
    }
  };
  quantize_blocks<Q, S>(
      a, [&](const Index(&at)[3]) { return at[1] < ExpertTiles<G>::end(a); }, put_scale);
}

}  // namespace cw
