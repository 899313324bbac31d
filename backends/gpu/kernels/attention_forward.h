// Flash attention: a block keeps some queries, streams the keys and values past them, and rescales
// its sums as the rows' maxima rise. With few queries, several blocks split the keys between them.
#pragma once

#include "attention_scores.h"

namespace cw::attention {

template <class P, class S>
class Forward {
  using Values = Sums<S, S::lines>;
  using M = typename Values::M;
  static constexpr int slice_width = S::v_width / S::slices;
  using KeyTile = Tile<S, typename P::K, S::lines, S::qk_width, 0>;
  using ValueTile = Tile<S, typename P::V, S::lines, slice_width, KeyTile::end, S::slices>;
  using Stages = Ring<S, ValueTile::end>;
  static constexpr bool is_fp8 = Batch<P>::is_fp8;

 public:
  CROSSWARP_DEVICE Forward(const Arguments& a, Place place)
      : batch_(a, place.unit / (S::slices * S::splits * (P::heads / S::pack))),
        at_{batch_, place.unit / (S::slices * S::splits) % (P::heads / S::pack) * S::pack,
            place.tile * S::rows, 0},
        slice_(place.unit % S::slices),
        split_(place.unit / S::slices % S::splits),
        k_(a, batch_.index, batch_.keys),
        v_(a, batch_.index, batch_.keys),
        tiles_(at_.tiles()) {
    if constexpr (S::splits > 1) {
      const int share = (tiles_.end - tiles_.begin + S::splits - 1) / S::splits;
      tiles_.begin += split_ * share;
      tiles_.end = smaller(tiles_.end, tiles_.begin + share);
    }
    tiles_.begin = kept_from(tiles_.begin);
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      rows_[slot] = batch_.first_softmax(at_.head_of_slot(slot), split_ == 0 && Values::leads());
    }
  }

  CROSSWARP_DEVICE void run() {
    fetch<!is_fp8>(tiles_.begin);
    q_.fetch(typename P::Q(batch_.a, batch_.index, batch_.queries), at_.first_head, at_.first_row);
    q_.settle();
    // FP8 rounds the final probabilities, so a first sweep must find the sums.
    if constexpr (is_fp8) {
      sweep<false>();
      join_sums();
      fetch<true>(tiles_.begin);
      sweep<true>();
      raise_amax<P>(batch_.a, Amax::S, amax_);
    } else {
      sweep<true>();
      join_sums();
    }
    if constexpr (S::splits > 1) {
      write_parts();
    } else {
      write_results();
    }
  }

 private:
  CROSSWARP_DEVICE int kept_from(int tile) const {
    if constexpr (P::BlockMask::is_present) {
      while (tile < tiles_.end &&
             !batch_.keeps_block(at_.first_head, at_.first_row, tile * S::lines)) {
        ++tile;
      }
    }
    return tile;
  }

  template <bool WithValues>
  CROSSWARP_DEVICE void fetch(int tile) {
    if (tile >= tiles_.end) return;
    key_tile_.fetch(ring_.next(), k_, at_.first_head, tile * S::lines);
    if constexpr (WithValues) {
      value_tile_.fetch(ring_.next(), v_, at_.first_head, tile * S::lines, slice_);
    }
  }

  template <bool WithValues>
  CROSSWARP_DEVICE void sweep() {
    _Pragma("unroll 1") for (int tile = tiles_.begin; tile < tiles_.end;) {
      u8* const stage = WithValues ? ring_.turn(key_tile_, value_tile_) : ring_.turn(key_tile_);
      at_.first_line = tile * S::lines;
      tile = kept_from(tile + 1);
      fetch<WithValues>(tile);

      Values values = q_.times(KeyTile::in(stage));
      at_.scale_and_modify(values);
      at_.mask(values);
      if constexpr (!is_fp8 || !WithValues) raise_maxima(values);
      CROSSWARP_UNROLL
      for (int n = 0; n < Values::count; ++n) {
        Softmax<float>& row = rows_[Values::slot(n)];
        float p = batch_.power(values[n] - row.origin());
        if constexpr (is_fp8 && WithValues) {
          p *= reciprocals_[Values::slot(n)];
        } else {
          row.sum += p;
        }
        if constexpr (WithValues) {
          p *= batch_.dropout(at_.head(n), at_.query(n), at_.key(n), p);
          if constexpr (is_fp8) amax_ = larger(amax_, fabs(p));
          values[n] = batch_.weight_operand(p);
        }
      }
      if constexpr (WithValues) o_.template add<ValueTile::pitch>(values, ValueTile::in(stage));
    }
  }

  /// Any number near the maximum serves as well, so it follows only once a score is 32 times as
  /// likely. Most tiles then need no shuffles, and on NVIDIA no rescaling.
  CROSSWARP_DEVICE void raise_maxima(Values& values) {
    float highest[Values::slots];
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) highest[slot] = rows_[slot].maximum;
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) {
      highest[Values::slot(n)] = fmax(highest[Values::slot(n)], values[n]);
    }
    constexpr bool is_exact = P::Max::is_present || P::SumExp::is_present;
    constexpr float slack = is_exact ? 0 : Batch<P>::to_units(5 * static_cast<float>(ln_2));
    bool rises = false;
    float factors[Values::slots];
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      rises |= highest[slot] - rows_[slot].maximum > slack;
      factors[slot] = 1;
    }
    if (wave_any(rises)) {
      CROSSWARP_UNROLL
      for (int slot = 0; slot < Values::slots; ++slot) {
        Softmax<float>& row = rows_[slot];
        const float before = row.maximum;
        row.maximum = M::reduce_row(highest[slot], [](float x, float y) { return fmax(x, y); });
        factors[slot] = batch_.power(before - row.origin());
        row.sum *= factors[slot];
      }
      if constexpr (!is_fp8 && !CROSSWARP_AMD) o_.scale(factors);
    }
    // Under the branch, clang 19 would keep the sums twice and copy them in every tile.
    if constexpr (!is_fp8 && CROSSWARP_AMD) o_.scale(factors);
  }

  CROSSWARP_DEVICE void join_sums() {
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      rows_[slot].sum = M::reduce_row(rows_[slot].sum, Sum{});
      reciprocals_[slot] = rows_[slot].reciprocal();
    }
  }

  CROSSWARP_DEVICE void write_results() {
    if constexpr (!is_fp8) o_.scale(reciprocals_);
    o_.template finish<P, S::pack>(batch_.a, typename P::O(batch_.a, batch_.index, batch_.queries),
                                   at_.first_head, at_.first_row, slice_, batch_.o_factor());
    if (slice_ != 0 || !Values::leads()) return;
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      batch_.put_statistics(at_.head_of_slot(slot), at_.row(slot), rows_[slot]);
    }
  }

  /// For `merge_splits`.
  CROSSWARP_DEVICE void write_parts() {
    const int part = batch_.index * S::splits + split_;
    o_.template write<S::pack>(typename S::Parts(batch_.a, part, P::queries), at_.first_head,
                               at_.first_row, slice_);
    if (slice_ != 0 || !Values::leads()) return;
    const typename S::OtherParts softmaxes(batch_.a, part, P::queries);
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      if (!softmaxes.has_row(at_.row(slot))) continue;
      softmaxes.template store<2>(at_.head_of_slot(slot), at_.row(slot), 0,
                                  Vector<float, 2>{{rows_[slot].maximum, rows_[slot].sum}});
    }
  }

  const Batch<P> batch_;
  Scores<P, S> at_;
  const int slice_, split_;
  const typename P::K k_;
  const typename P::V v_;
  Range tiles_;
  Stages ring_;
  KeyTile key_tile_;
  ValueTile value_tile_;
  Resident<S, typename P::Q, S::qk_width, Stages::resident_start, S::pack> q_;
  Totals<S, slice_width, S::slices> o_;
  /// Until `join_sums`, each lane has its own share of a row's sum.
  Softmax<float> rows_[Values::slots];
  float reciprocals_[Values::slots];
  float amax_ = 0;
};

template <class P, class S>
CROSSWARP_DEVICE void forward(const Arguments& a) {
  Forward<P, S>(a, place_of_block<S>()).run();
}

/// A block of `Threads` for each query of each head.
template <class P, class S, int Threads>
CROSSWARP_DEVICE void merge_splits(const Arguments& a) {
  const int query = block_x() % P::queries;
  const int head = block_x() / P::queries % P::heads;
  const Batch<P> batch(a, block_x() / P::queries / P::heads);
  const int first_part = batch.index * S::splits;

  static_assert(S::splits <= Threads);
  Softmax<float> own{-infinity(), 0};
  if (thread_id() < S::splits) {
    const auto pair = typename S::OtherParts(a, first_part + thread_id(), P::queries)
                          .template load<2, 2>(head, query, 0);
    own = {pair[0], pair[1]};
  }
  Softmax<float> row{block_reduce<Threads>(own.maximum, Largest{}), 0};
  const float factor = batch.power(own.maximum - row.origin());
  row.sum = block_reduce<Threads>(own.sum * factor, Sum{});
  CROSSWARP_SHARED float factors[Threads];
  factors[thread_id()] = factor * row.reciprocal();
  barrier();

  if (thread_id() == 0) batch.put_statistics(head, query, row);
  const typename P::O o(a, batch.index, batch.queries);
  for (int first = 0; first < P::O::width; first += Threads) {
    const int column = first + thread_id();
    float total = 0;
    _Pragma("unroll 8") for (int split = 0; split < S::splits; ++split) {
      total += factors[split] * typename S::Parts(a, first_part + split, P::queries)
                                    .get(head, query, smaller(column, P::O::width - 1));
    }
    put_result<P>(a, o, head, query, column, total);
  }
}

}  // namespace cw::attention
