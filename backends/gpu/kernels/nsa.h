// Native sparse attention: selection and compression. P comes from gpu/fused/nsa.cpp.
//
// The query heads that share a key head see the same keys, so they are the rows of one product. A
// block takes `P::heads` of them at each of `P::positions` queries, 16 rows to a wave, and walks
// over its keys in tiles of `P::keys` with an online softmax.
#pragma once

#include "gemm_indices.h"
#include "matrix.h"

namespace cw {

/// A block's queries, and their sequence.
template <class P>
struct QueryTile {
  using T = typename P::Element;
  using M = Mma<T>;
  using Real = typename M::Sum;
  static constexpr int threads = P::waves * lanes;
  static constexpr int depth_steps = (P::depth + 15) / 16;
  static constexpr int key_pitch = M::pitch(16 * depth_steps);
  static constexpr int key_steps = P::keys / 16;

  Index batch, key_head, first_head;  ///< `first_head` counts within the key head's group.
  Index first_query, queries, first_key, keys;
  Index first_position;  ///< From the sequence's start.

  /// Late queries see the most keys, so their blocks start first.
  CROSSWARP_DEVICE explicit QueryTile(const Arguments& a) {
    UnsignedIndex block = block_x();
    first_head = block % P::head_blocks * P::heads;
    block /= P::head_blocks;
    key_head = block % P::key_heads;
    block /= P::key_heads;
    batch = block % P::batches;
    const Index tile = P::tiles - 1 - block / P::batches;
    if constexpr (P::QueryOffsets::is_present) {
      constexpr Index count = P::QueryOffsets::dim(0);
      const GroupTile rows =
          group_tile<typename P::QueryOffsets, count, P::query_rows, P::positions>(a, tile);
      const Index sequence = clamp<Index>(rows.group, 0, count - 2);
      first_query = clamp<i64>(P::QueryOffsets::get(a, {sequence, 0, 0}), 0, P::query_rows);
      queries = sequence == rows.group ? rows.end_row - first_query : 0;
      first_position = larger<Index>(rows.first_row - first_query, 0);
      first_key = clamp<i64>(P::KeyOffsets::get(a, {sequence, 0, 0}), 0, P::key_rows);
      keys = clamp<i64>(P::KeyOffsets::get(a, {sequence + 1, 0, 0}), first_key, P::key_rows) -
             first_key;
    } else {
      first_query = first_key = 0;
      queries = P::query_rows;
      keys = P::key_rows;
      first_position = tile * P::positions;
    }
  }

  CROSSWARP_DEVICE bool is_empty() const { return first_position >= queries; }
  CROSSWARP_DEVICE Index last_position() const {
    return smaller<Index>(first_position + P::positions, queries) - 1;
  }

  /// A spare row stands in for a real one, and is not stored.
  struct Row {
    Index head, position;
    bool is_real;
  };
  /// Of the calling wave.
  CROSSWARP_DEVICE Row row(int line) const {
    const u32 number = wave_id() * 16 + line;
    const Index head = first_head + number % P::heads;
    const Index position = first_position + number / P::heads;
    return {key_head * P::group + smaller<Index>(head, P::group - 1),
            smaller(position, last_position()), head < P::group && position <= last_position()};
  }

  /// A wave's rows of Q. Without matrix cores they would fill its registers, so they lie at the
  /// start of shared memory instead.
  struct Queries {
    typename M::A parts[M::uses_matrix_cores ? depth_steps : 1];
  };
  static CROSSWARP_DEVICE T* shared_queries(int wave) {
    return dynamic_shared<T>() + (M::uses_matrix_cores ? 0 : 16 * wave * key_pitch);
  }
  static CROSSWARP_DEVICE T* shared_keys() { return shared_queries(P::waves); }

  CROSSWARP_DEVICE void load_queries(const Arguments& a, Queries& q) const {
    // A lane asks for this many neighbours, and the compiler merges their equal loads.
    constexpr int run = M::uses_matrix_cores && P::depth % 4 == 0 ? M::run : 1;
    const auto element = [&](int line, int d) {
      if (P::depth % 16 != 0 && d >= P::depth) return T{};
      const Row from = row(line);
      const Index at[] = {batch, from.head, first_query + from.position, d & -run};
      return convert<T>(P::Q::template load<run, 3>(a, at)[d & (run - 1)]);
    };
    if constexpr (M::uses_matrix_cores) {
      CROSSWARP_UNROLL
      for (int step = 0; step < depth_steps; ++step) {
        q.parts[step] =
            M::make_a(lane_id(), [&](int line, int k) { return element(line, 16 * step + k); });
      }
    } else {
      constexpr u32 columns = 16 * depth_steps;
#pragma unroll 4
      for (u32 item = lane_id(); item < 16 * columns; item += lanes) {
        shared_queries(wave_id())[item / columns * key_pitch + item % columns] =
            element(item / columns, item % columns);
      }
      wave_barrier();
    }
  }

  /// Copies the tile of K or V from key `first`. Keys from `end` on repeat the last.
  template <class X, int Run>
  CROSSWARP_DEVICE void stage(const Arguments& a, T* tile, Index first, Index end) const {
    constexpr int columns = (X::dim(3) + 15) / 16 * 16;
    constexpr u32 runs = P::keys * columns / Run;
#pragma unroll 4
    for (u32 turn = 0; turn < (runs + threads - 1) / threads; ++turn) {
      const u32 run = turn * threads + thread_id();
      if (runs % threads != 0 && run >= runs) break;
      const int line = run / (columns / Run);
      const int column = run % (columns / Run) * Run;
      Vector<T, Run> values{};
      if (columns == X::dim(3) || column < X::dim(3)) {
        const Index key = first_key + smaller<Index>(first + line, end - 1);
        values = convert<T>(X::template load<Run, 3>(a, {batch, key_head, key, column}));
      }
      store<smaller<int>(M::row_alignment_bytes, 16)>(tile + line * M::pitch(columns) + column,
                                                      values);
    }
  }

  /// The products of the wave's rows with 16 of the staged keys.
  static CROSSWARP_DEVICE typename M::C products(const Queries& q, int key_step) {
    const T* keys = shared_keys() + 16 * key_step * key_pitch;
    typename M::C sums{};
    if constexpr (M::uses_matrix_cores) {
      CROSSWARP_UNROLL
      for (int step = 0; step < depth_steps; ++step) {
        M::multiply(sums, q.parts[step], M::load_b(keys + 16 * step, key_pitch, lane_id()));
      }
    } else {
#pragma unroll 1
      for (int d = 0; d < P::depth; d += 16) {
        M::multiply(sums, M::load_a(shared_queries(wave_id()) + d, key_pitch, lane_id()),
                    M::load_b(keys + d, key_pitch, lane_id()));
      }
    }
    return sums;
  }
};

template <class P>
class SparseAttention {
  using Tile = QueryTile<P>;
  using T = typename Tile::T;
  using M = typename Tile::M;
  using Real = typename Tile::Real;
  static constexpr int value_steps = (P::V::dim(3) + 15) / 16;

 public:
  CROSSWARP_DEVICE SparseAttention(const Arguments& a, const Tile& tile)
      : a_(a), tile_(tile), scale_(P::Scale::get(a)) {
    tile.load_queries(a, q_);
    CROSSWARP_UNROLL
    for (int slot = 0; slot < M::rows; ++slot) highest_[slot] = -infinity();
  }

  /// The keys from `first` to `end`, of which a row sees those before `end_of(position)`.
  template <class EndOf>
  CROSSWARP_DEVICE void attend(Index first, Index end, EndOf end_of) {
    Index ends[M::rows];
    CROSSWARP_UNROLL
    for (int slot = 0; slot < M::rows; ++slot) ends[slot] = end_of(row(slot).position);
    T* const keys = Tile::shared_keys();
    T* const values = keys + P::keys * Tile::key_pitch;
#pragma unroll 1
    for (; first < end; first += P::keys) {
      tile_.template stage<typename P::K, P::key_run>(a_, keys, first, end);
      tile_.template stage<typename P::V, P::value_run>(a_, values, first, end);
      barrier();
      typename M::C scores[Tile::key_steps];
      CROSSWARP_UNROLL
      for (int step = 0; step < Tile::key_steps; ++step) scores[step] = Tile::products(q_, step);
      for_each(scores, [&](Real& score, int slot, int column) {
        score = first + column < ends[slot] ? score * scale_ : -infinity();
      });
      to_weights(scores);
      add_values(scores, values);
      barrier();
    }
  }

  CROSSWARP_DEVICE void finish() {
    Real factors[M::rows];
    CROSSWARP_UNROLL
    for (int slot = 0; slot < M::rows; ++slot) {
      const Real total = M::reduce_row(totals_[slot], Sum{});
      Real scale = 1;
      if constexpr (P::ScaleO::is_present) scale = P::ScaleO::get(a_);
      factors[slot] = total == 0 ? 0 : scale / total;
      if (M::column(lane_id(), 0) != 0) continue;
      put<typename P::SumExp>(slot, 0, repeat<1>(total));
      put<typename P::Max>(slot, 0, repeat<1>(highest_[slot]));
      put<typename P::Stats>(slot, 0, repeat<1>(highest_[slot] + log(total)));
    }
    constexpr int run = P::V::dim(3) % M::run == 0 ? M::run : 1;
    CROSSWARP_UNROLL
    for (int step = 0; step < value_steps; ++step) {
      CROSSWARP_UNROLL
      for (int first = 0; first < M::count; first += run) {
        const int slot = M::row_slot(first);
        const int column = 16 * step + M::column(lane_id(), first);
        Vector<Real, run> values;
        CROSSWARP_UNROLL
        for (int e = 0; e < run; ++e) values[e] = sums_[step].at[first + e] * factors[slot];
        if (column < P::V::dim(3)) put<typename P::O>(slot, column, values);
      }
    }
  }

 private:
  CROSSWARP_DEVICE auto row(int slot) const { return tile_.row(M::row_of_slot(lane_id(), slot)); }

  template <class X, int N>
  CROSSWARP_DEVICE void put(int slot, Index column, const Vector<Real, N>& values) const {
    if constexpr (X::is_present) {
      const auto to = row(slot);
      if (!to.is_real) return;
      X::template put<N, 3>(a_, {tile_.batch, to.head, tile_.first_query + to.position, column},
                            values);
    }
  }

  template <int Steps, class Visit>
  static CROSSWARP_DEVICE void for_each(typename M::C (&parts)[Steps], Visit visit) {
    CROSSWARP_UNROLL
    for (int step = 0; step < Steps; ++step) {
      CROSSWARP_UNROLL
      for (int e = 0; e < M::count; ++e) {
        visit(parts[step].at[e], M::row_slot(e), 16 * step + M::column(lane_id(), e));
      }
    }
  }

  /// Moves the sums to each row's new maximum, and the scores to their weights under it.
  CROSSWARP_DEVICE void to_weights(typename M::C (&scores)[Tile::key_steps]) {
    Real bases[M::rows];
    Real fades[M::rows];
    CROSSWARP_UNROLL
    for (int slot = 0; slot < M::rows; ++slot) bases[slot] = highest_[slot];
    for_each(scores, [&](Real& score, int slot, int) { bases[slot] = fmax(bases[slot], score); });
    CROSSWARP_UNROLL
    for (int slot = 0; slot < M::rows; ++slot) {
      const Real highest = M::reduce_row(bases[slot], Largest{});
      bases[slot] = highest == -infinity() ? 0 : highest;
      fades[slot] = fast_exp2((highest_[slot] - bases[slot]) * static_cast<Real>(log2_e));
      highest_[slot] = highest;
      totals_[slot] *= fades[slot];
    }
    for_each(sums_, [&](Real& sum, int slot, int) { sum *= fades[slot]; });
    for_each(scores, [&](Real& score, int slot, int) {
      score = fast_exp2((score - bases[slot]) * static_cast<Real>(log2_e));
      totals_[slot] += score;
    });
  }

  CROSSWARP_DEVICE void add_values(const typename M::C (&weights)[Tile::key_steps],
                                   const T* values) {
    constexpr int pitch = M::pitch(16 * value_steps);
    CROSSWARP_UNROLL
    for (int key_step = 0; key_step < Tile::key_steps; ++key_step) {
      const typename M::A left = M::to_a(weights[key_step], lane_id());
      CROSSWARP_UNROLL
      for (int step = 0; step < value_steps; ++step) {
        M::multiply(
            sums_[step], left,
            M::load_b_transposed(values + 16 * (key_step * pitch + step), pitch, lane_id()));
      }
    }
  }

  const Arguments& a_;
  const Tile& tile_;
  const Real scale_;
  typename Tile::Queries q_;
  typename M::C sums_[value_steps] = {};
  Real highest_[M::rows];
  Real totals_[M::rows] = {};  ///< Of the lane's own columns.
};

template <class P>
CROSSWARP_DEVICE void nsa_compression(const Arguments& a) {
  const QueryTile<P> tile(a);
  if (tile.is_empty()) return;
  const Index queries_per_key = larger<Index>(tile.queries / larger<Index>(tile.keys, 1), 1);
  const auto end_of = [&](Index position) {
    return smaller<Index>((position + 1) / queries_per_key, tile.keys);
  };
  SparseAttention<P> attention(a, tile);
  attention.attend(0, end_of(tile.last_position()), end_of);
  attention.finish();
}

/// A block has one position. It passes over indices that are out of range or came before.
template <class P>
CROSSWARP_DEVICE void nsa_selection(const Arguments& a) {
  const QueryTile<P> tile(a);
  if (tile.is_empty()) return;
  const Index query = tile.first_query + tile.first_position;
  const auto listed = [&](Index slot) {
    return P::Blocks::get(a, {tile.batch, tile.key_head, query, slot});
  };
  const Index count =
      clamp<i64>(P::Counts::get(a, {tile.batch, tile.key_head, query, 0}), 0, P::Blocks::dim(3));
  SparseAttention<P> attention(a, tile);
#pragma unroll 1
  for (Index slot = 0; slot < count; ++slot) {
    const auto block = listed(slot);
    bool is_wrong = block < 0 || block >= (tile.keys + P::block_size - 1) / P::block_size;
#pragma unroll 1
    for (Index earlier = lane_id(); earlier < slot; earlier += lanes)
      is_wrong |= listed(earlier) == block;
    if (wave_any(is_wrong)) continue;
    const Index first = static_cast<Index>(block) * P::block_size;
    const Index end = smaller<Index>(first + P::block_size, tile.keys);
    attention.attend(first, end, [&](Index) { return end; });
  }
  attention.finish();
}

}  // namespace cw
