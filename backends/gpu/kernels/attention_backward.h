// Attention's gradients. One kernel keeps queries and sums dQ, and another keeps keys and sums dK
// and dV. Both recompute the probabilities, so no two blocks add to one element, and every run
// gives the same bits.
#pragma once

#include "attention_scores.h"

namespace cw::attention {

/// The two operands that a tile of scores gives to the gradients' products. `prepared(n)` has
/// element n's log-sum-exp and dO·O.
template <class P, class S>
class TileGradients {
  using Values = Sums<S, S::lines>;

 public:
  template <class Prepared>
  CROSSWARP_DEVICE TileGradients(const Scores<P, S>& at, const Values& products, Prepared prepared)
      : weights(products), at_(at), products_(products) {
    if constexpr (Batch<P>::is_modified) at.scale_and_modify(weights);
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) {
      const float log_sum = prepared(n)[0];
      weights[n] = Batch<P>::is_modified ? weights[n] - log_sum
                                         : fma(weights[n], at.batch.product_scale, -log_sum);
    }
    at.mask(weights);
  }

  /// Completes `weights`, and turns the products of dO and V into dS.
  template <class Prepared>
  CROSSWARP_DEVICE void through_softmax(Values& losses, Prepared prepared) {
    const Batch<P>& batch = at_.batch;
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) {
      const float p = batch.power(weights[n]);
      const float dropout = batch.dropout(at_.head(n), at_.query(n), at_.key(n), p);
      weights[n] = batch.weight_operand(p * dropout);
      losses[n] = batch.score_gradient(p, dropout, losses[n], prepared(n)[1]);
    }
  }

  /// Turns dS into the operand for dQ or dK.
  CROSSWARP_DEVICE void through_product(Values& ds, float& amax) {
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) {
      ds[n] = at_.batch.gradient_operand(at_.head(n), at_.query(n), at_.key(n), ds[n],
                                         at_.batch.scaled(products_[n]), amax);
    }
  }

  Values weights;

 private:
  const Scores<P, S>& at_;
  Values products_;
};

/// A block's rows of Q and dO, and the tiles of K and V that pass them.
template <class P, class S>
class QueryBlock {
 public:
  using Values = Sums<S, S::lines>;
  using KeyTile = Tile<S, typename P::K, S::lines, S::qk_width, 0>;
  using ValueTile = Tile<S, typename P::V, S::lines, S::v_width, KeyTile::end>;

  CROSSWARP_DEVICE explicit QueryBlock(const Scores<P, S>& at)
      : at_(at),
        k_(at.batch.a, at.batch.index, at.batch.keys),
        v_(at.batch.a, at.batch.index, at.batch.keys) {}

  CROSSWARP_DEVICE void fetch(int tile) {
    key_tile_.fetch(ring_.next(), k_, at_.first_head, tile * S::lines);
    value_tile_.fetch(ring_.next(), v_, at_.first_head, tile * S::lines);
  }

  CROSSWARP_DEVICE void load_rows() {
    const Batch<P>& batch = at_.batch;
    q_.fetch(typename P::Q(batch.a, batch.index, batch.queries), at_.first_head, at_.first_row);
    loss_.fetch(typename P::DO(batch.a, batch.index, batch.queries), at_.first_head, at_.first_row);
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      prepared_[slot] = batch.prepared(at_.first_head, at_.row(slot));
    }
    q_.settle();
    loss_.settle();
  }

  CROSSWARP_DEVICE u8* turn() { return ring_.turn(key_tile_, value_tile_); }

  /// dS, or with `IsOperand` what multiplies K.
  template <bool IsOperand>
  CROSSWARP_DEVICE Values score_gradients(u8* stage, float& amax) const {
    const auto prepared = [&](int n) { return prepared_[Values::slot(n)]; };
    TileGradients<P, S> gradients(at_, q_.times(KeyTile::in(stage)), prepared);
    Values ds = loss_.times(ValueTile::in(stage));
    gradients.through_softmax(ds, prepared);
    if constexpr (IsOperand) gradients.through_product(ds, amax);
    return ds;
  }

 private:
  using Stages = Ring<S, ValueTile::end>;
  using Queries = Resident<S, typename P::Q, S::qk_width, Stages::resident_start>;

  const Scores<P, S>& at_;
  const typename P::K k_;
  const typename P::V v_;
  Stages ring_;
  KeyTile key_tile_;
  ValueTile value_tile_;
  Queries q_;
  Resident<S, typename P::DO, S::v_width, Queries::end> loss_;
  Vector<float, 2> prepared_[Values::slots];
};

template <class P, class S>
CROSSWARP_DEVICE void query_gradients(const Arguments& a) {
  using KeyTile = typename QueryBlock<P, S>::KeyTile;
  constexpr int width = S::qk_width / S::slices;
  const Place place = place_of_block<S>();
  const int slice = place.unit % S::slices;
  const Batch<P> batch(a, place.unit / (S::slices * P::heads));
  Scores<P, S> at{batch, place.unit / S::slices % P::heads, place.tile * S::rows, 0};
  const Range tiles = at.tiles();

  QueryBlock<P, S> block(at);
  if (tiles.begin < tiles.end) block.fetch(tiles.begin);
  block.load_rows();
  Totals<S, width, S::slices> dq;
  float amax = 0;
  _Pragma("unroll 1") for (int tile = tiles.begin; tile < tiles.end; ++tile) {
    u8* const stage = block.turn();
    if (tile + 1 < tiles.end) block.fetch(tile + 1);
    at.first_line = tile * S::lines;
    dq.template add<KeyTile::pitch>(block.template score_gradients<true>(stage, amax),
                                    KeyTile::in(stage) + slice * width);
  }
  raise_amax<P>(a, Amax::dP, amax);
  dq.template finish<P>(a, typename P::DQ(a, batch.index, batch.queries), at.first_head,
                        at.first_row, slice, batch.dq_factor());
}

/// A block sums one tile of dS over the batches, heads and tiles that share a tile of `S::Parts`.
/// That is dBias itself, or an array that `sum_down` reduces to it.
template <class P, class S>
CROSSWARP_DEVICE void bias_gradients(const Arguments& a) {
  using Out = typename S::Parts;
  using Values = Sums<S, S::lines>;
  constexpr int all_rows = (P::queries + S::rows - 1) / S::rows;
  constexpr int all_lines = (P::keys + S::lines - 1) / S::lines;
  constexpr int own_rows = (Out::dim(2) + S::rows - 1) / S::rows;
  constexpr int own_lines = (Out::dim(3) + S::lines - 1) / S::lines;
  const int line_tile = block_x() % own_lines;
  const int row_tile = block_x() / own_lines % own_rows;
  const int own_head = block_x() / own_lines / own_rows % Out::dim(1);
  const int own_batch = block_x() / own_lines / own_rows / Out::dim(1);

  constexpr int lines = all_lines / own_lines, rows = all_rows / own_rows;
  constexpr int heads = P::heads / Out::dim(1), batches = P::batches / Out::dim(0);
  Values sums{};
  _Pragma("unroll 1") for (Index part = 0; part < Index{batches} * heads * rows * lines; ++part) {
    const Batch<P> batch(a, own_batch + static_cast<int>(part / lines / rows / heads));
    const int tile = line_tile + static_cast<int>(part % lines);
    const Scores<P, S> at{batch, own_head + static_cast<int>(part / lines / rows % heads),
                          (row_tile + static_cast<int>(part / lines % rows)) * S::rows,
                          tile * S::lines};
    if (const Range tiles = at.tiles(); tile < tiles.begin || tile >= tiles.end) continue;
    QueryBlock<P, S> block(at);
    barrier();
    block.fetch(tile);
    block.load_rows();
    float unused = 0;
    Values ds = block.template score_gradients<false>(block.turn(), unused);
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) sums[n] += ds[n];
  }
  CROSSWARP_UNROLL
  for (int n = 0; n < Values::count; ++n) {
    const int row = row_tile * S::rows + Values::row(Values::slot(n));
    const int column = line_tile * S::lines + Values::column(n);
    if (row < Out::dim(2) && column < Out::dim(3)) {
      Out::put(a, {own_batch, own_head, row, column}, sums[n]);
    }
  }
}

/// dK, dV or both, for some keys and the `S::heads` query heads that follow each other. Its scores
/// are transposed, so that they too pass from one product to the next in registers.
template <class P, class S>
class KeyBlock {
  using Values = Sums<S, S::lines>;
  /// A row of this has the pairs of 16 queries.
  using PreparedRows = Rows<typename P::Prepared, 1, true>;
  using QueryTile = Tile<S, typename P::Q, S::lines, S::qk_width, 0>;
  using LossTile = Tile<S, typename P::DO, S::lines, S::v_width, QueryTile::end>;
  using PreparedTile = Tile<S, PreparedRows, S::lines / 16, 32, LossTile::end, 1, 1, float>;
  using Stages = Ring<S, PreparedTile::end>;
  using Keys = Resident<S, typename P::K, S::qk_width, Stages::resident_start>;
  static constexpr int dk_width = S::sums_dk ? S::qk_width / S::slices : 16;
  static constexpr int dv_width = S::sums_dv ? S::v_width / S::slices : 16;

 public:
  CROSSWARP_DEVICE KeyBlock(const Arguments& a, Place place)
      : batch_(a, place.unit / (S::slices * (P::heads / S::heads))),
        head_(place.unit / S::slices % (P::heads / S::heads) * S::heads),
        slice_(place.unit % S::slices),
        at_{batch_, head_, place.tile * S::rows, 0},
        q_(a, batch_.index, batch_.queries),
        loss_(a, batch_.index, batch_.queries),
        prepared_(a, batch_.index, PreparedRows::length_limit) {}

  CROSSWARP_DEVICE void run() {
    const Range tiles = at_.tiles();
    int head = tiles.begin < tiles.end ? head_ : head_ + S::heads;
    int tile = tiles.begin;
    fetch(head, tile);
    k_.fetch(typename P::K(batch_.a, batch_.index, batch_.keys), head_, at_.first_row);
    if constexpr (S::sums_dk) {
      v_.fetch(typename P::V(batch_.a, batch_.index, batch_.keys), head_, at_.first_row);
      v_.settle();
    }
    k_.settle();

    _Pragma("unroll 1") while (head < head_ + S::heads) {
      u8* const stage = ring_.turn(query_tile_, loss_tile_, prepared_tile_);
      at_.first_head = head;
      at_.first_line = tile * S::lines;
      if (++tile == tiles.end) {
        tile = tiles.begin;
        ++head;
      }
      fetch(head, tile);
      add(stage);
    }
    if constexpr (S::sums_dk) write<typename P::DK, typename S::Parts>(dk_, batch_.dk_factor());
    if constexpr (S::sums_dv)
      write<typename P::DV, typename S::OtherParts>(dv_, batch_.dv_factor());
  }

 private:
  CROSSWARP_DEVICE void fetch(int head, int tile) {
    if (head >= head_ + S::heads) return;
    query_tile_.fetch(ring_.next(), q_, head, tile * S::lines);
    loss_tile_.fetch(ring_.next(), loss_, head, tile * S::lines);
    prepared_tile_.fetch(ring_.next(), prepared_, head, tile * (S::lines / 16));
  }

  CROSSWARP_DEVICE void add(u8* stage) {
    const auto prepared = [&](int n) {
      const int step = Values::step(n / 2 * 2);
      const auto pairs = load<4>(PreparedTile::in(stage) + step / 16 * PreparedTile::pitch +
                                 2 * (Values::column(0) + step % 16));
      return Vector<float, 2>{{pairs[n % 2 * 2], pairs[n % 2 * 2 + 1]}};
    };
    TileGradients<P, S> gradients(at_, k_.times(QueryTile::in(stage)), prepared);
    Values ds{};
    if constexpr (S::sums_dk) ds = v_.times(LossTile::in(stage));
    gradients.through_softmax(ds, prepared);
    if constexpr (S::sums_dv) {
      dv_.template add<LossTile::pitch>(gradients.weights, LossTile::in(stage) + slice_ * dv_width);
    }
    if constexpr (S::sums_dk) {
      float unused = 0;
      gradients.through_product(ds, unused);
      dk_.template add<QueryTile::pitch>(ds, QueryTile::in(stage) + slice_ * dk_width);
    }
  }

  /// `Parts` is for `merge_heads`, if other blocks have heads that share these keys.
  template <class Out, class Parts, class Result>
  CROSSWARP_DEVICE void write(Result& result, float factor) {
    if constexpr (Parts::is_present) {
      result.write(Parts(batch_.a, batch_.index, P::keys), head_, at_.first_row, slice_);
    } else {
      result.template finish<P>(batch_.a, Out(batch_.a, batch_.index, batch_.keys), head_,
                                at_.first_row, slice_, factor);
    }
  }

  const Batch<P> batch_;
  const int head_, slice_;
  Scores<P, S> at_;
  const typename P::Q q_;
  const typename P::DO loss_;
  const PreparedRows prepared_;
  Stages ring_;
  QueryTile query_tile_;
  LossTile loss_tile_;
  PreparedTile prepared_tile_;
  Keys k_;
  Either<S::sums_dk, Resident<S, typename P::V, S::v_width, Keys::end>, Absent> v_;
  Totals<S, dk_width, S::slices> dk_;
  Totals<S, dv_width, S::slices> dv_;
};

template <class P, class S>
CROSSWARP_DEVICE void key_gradients(const Arguments& a) {
  KeyBlock<P, S>(a, place_of_block<S>()).run();
}

/// Sums `Parts` over the heads that share one of `Out`, dK or dV. A thread for each element.
template <class P, class Parts, class Out, int Threads>
CROSSWARP_DEVICE void merge_heads(const Arguments& a) {
  constexpr int per_head = (Index{P::keys} * Out::width + Threads - 1) / Threads;
  const int head = block_x() / per_head % Out::heads * Out::group;
  const Batch<P> batch(a, block_x() / per_head / Out::heads);
  const Index element = Index{block_x() % per_head} * Threads + thread_id();
  const int key = element / Out::width, column = element % Out::width;
  const Parts parts(a, batch.index, P::keys);
  float total = 0;
  for (int part = 0; part < Out::group && key < batch.keys; part += Parts::group) {
    total += parts.get(head + part, key, column);
  }
  total *= Out::amax == Amax::dK ? batch.dk_factor() : batch.dv_factor();
  put_result<P>(a, Out(a, batch.index, batch.keys), head, key, column, total);
}

}  // namespace cw::attention
