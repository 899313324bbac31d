// NSA_TOP_K, on the tiles of nsa.h. Each tile's probabilities are summed over the heads in shared
// memory. Then a thread for each position adds up its blocks, and keeps the best in a sorted list.
#pragma once

#include "nsa.h"

namespace cw {

/// One position's `P::kept` best blocks. Blocks are offered in order, so a tie keeps the lower.
template <class P, class Real>
class BestBlocks {
 public:
  /// The lists of all positions are interleaved.
  CROSSWARP_DEVICE BestBlocks(Real* scores, i32* blocks) : scores_(scores), blocks_(blocks) {}

  CROSSWARP_DEVICE void offer(Real score, i32 block) {
    if (!(rank_of(score) > worst_)) return;
    count_ = smaller(count_ + 1, P::kept);
    int at = (count_ - 1) * P::positions;
    for (; at > 0 && rank_of(scores_[at - P::positions]) < rank_of(score); at -= P::positions) {
      scores_[at] = scores_[at - P::positions];
      blocks_[at] = blocks_[at - P::positions];
    }
    scores_[at] = score;
    blocks_[at] = block;
    if (count_ == P::kept) worst_ = rank_of(scores_[(P::kept - 1) * P::positions]);
  }

  CROSSWARP_DEVICE void write(const Arguments& a, Index batch, Index head, Index query) const {
#pragma unroll 1
    for (int i = 0; i < P::Scores::dim(3); ++i) {
      P::Scores::put(a, {batch, head, query, i},
                     i < count_ ? scores_[i * P::positions] : -infinity());
      P::Indices::put(a, {batch, head, query, i}, i < count_ ? blocks_[i * P::positions] : -1);
    }
  }

 private:
  /// A NaN ranks first, so that it is seen.
  static CROSSWARP_DEVICE Real rank_of(Real score) { return score != score ? infinity() : score; }

  Real* scores_;
  i32* blocks_;
  int count_ = 0;
  Real worst_ = -1;
};

template <class P>
CROSSWARP_DEVICE void nsa_top_k(const Arguments& a) {
  using Tile = QueryTile<P>;
  using M = typename Tile::M;
  using Real = typename Tile::Real;
  Tile tile(a);
  if (tile.is_empty()) return;
  constexpr int pitch = P::keys + 1;
  auto* const keys = Tile::shared_keys();
  Real* const shares = reinterpret_cast<Real*>(keys + P::keys * Tile::key_pitch);
  Real* const sums = shares + 16 * P::waves * pitch;
  Real* const lists = sums + P::positions * pitch;
  BestBlocks<P, Real> best(lists + thread_id(),
                           reinterpret_cast<i32*>(lists + P::kept * P::positions) + thread_id());

  const auto end_block_of = [](Index position) { return (position + 1) / P::block_size - 2; };
  const auto end_key_of = [&](Index position) {
    return smaller<Index>(end_block_of(position) * P::block_keys, tile.keys);
  };
  const Index position = tile.first_position + thread_id();
  const bool has_position = position <= tile.last_position();
  const Index own_end = has_position ? end_key_of(position) : 0;
  const Index end = end_key_of(tile.last_position());
  const Real scale = static_cast<Real>(P::Scale::get(a)) * static_cast<Real>(log2_e);

  typename Tile::Queries q;
  Real lse[M::rows];
  const auto load_rows = [&] {
    tile.load_queries(a, q);
    CROSSWARP_UNROLL
    for (int slot = 0; slot < M::rows; ++slot) {
      const auto row = tile.row(M::row_of_slot(lane_id(), slot));
      lse[slot] = P::Lse::get(a, {tile.batch, row.head, tile.first_query + row.position, 0});
    }
  };
  const auto write_shares = [&] {
    CROSSWARP_UNROLL
    for (int step = 0; step < Tile::key_steps; ++step) {
      const typename M::C products = Tile::products(q, step);
      CROSSWARP_UNROLL
      for (int e = 0; e < M::count; ++e) {
        shares[(16 * wave_id() + M::row(lane_id(), e)) * pitch + 16 * step +
               M::column(lane_id(), e)] = fast_exp2(products.at[e] * scale + lse[M::row_slot(e)]);
      }
    }
  };
  const auto add_heads = [&] {
    const int heads = smaller<Index>(P::heads, P::group - tile.first_head);
#pragma unroll 1
    for (u32 item = thread_id(); item < P::positions * P::keys; item += Tile::threads) {
      const int line = item / P::keys;
      const int key = item % P::keys;
      Real sum = tile.first_head == 0 ? 0 : sums[line * pitch + key];
      for (int head = 0; head < heads; ++head)
        sum += shares[(line * P::heads + head) * pitch + key];
      sums[line * pitch + key] = sum;
    }
  };

  if (P::group == P::heads) load_rows();
  Real score = 0;
  Index block = 1;
#pragma unroll 1
  for (Index first = P::block_keys; first < end; first += P::keys) {
    tile.template stage<typename P::K, P::key_run>(a, keys, first, end);
    barrier();
#pragma unroll 1
    for (tile.first_head = 0; tile.first_head < P::group; tile.first_head += P::heads) {
      if (P::group != P::heads) load_rows();
      write_shares();
      barrier();
      add_heads();
      barrier();
    }
#pragma unroll 1
    for (Index key = first; key < smaller<Index>(first + P::keys, own_end); ++key) {
      score += sums[thread_id() * pitch + (key - first)];
      if (key + 1 < (block + 1) * P::block_keys) continue;
      best.offer(score, block++);
      score = 0;
    }
  }
  if (!has_position) return;
  // Blocks that lie partly or wholly past the last key are candidates too.
#pragma unroll 1
  for (const Index last = smaller<Index>(end_block_of(position) - 1, block + P::kept);
       block <= last; ++block) {
    best.offer(score, block);
    score = 0;
  }
  best.write(a, tile.batch, tile.key_head, tile.first_query + position);
}

}  // namespace cw
