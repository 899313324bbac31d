// A block of queries, and its scores against one tile of keys at a time: what the forward and the
// backward pass share. The block's rows go through a group of heads for each query in turn, so the
// rows of a strip see nearly the same keys.
#pragma once

#include "cpu/attention/callbacks.h"
#include "cpu/attention/operands.h"

namespace crosswarp::graph::cpu::attention {

struct Query {
  int64_t head;
  int64_t index;
  Span visible;
  float alibi_slope;
};

/// A granule of a block's rows, against a tile of keys.
struct Strip {
  int64_t first_row;
  int64_t rows;
  Span keys;  ///< Whole granules, outside which all is masked. They are the columns of its scores.
};

/// One thread's.
class Block {
 public:
  Block(const Problem& problem, const Callbacks& callbacks, Arena& arena);

  /// Packs Q. `queries` lie within the batch's length.
  void begin(const Operands& operands, int64_t batch, int64_t first_head, Span queries);

  int64_t batch() const { return batch_; }
  int64_t rows() const { return rows_; }
  const Query& query(int64_t row) const { return queries_[row]; }
  /// No query of the block sees a key outside these.
  Span keys() const { return {queries_[0].visible.begin, queries_[rows_ - 1].visible.end}; }
  Matrix packed_queries() const { return q_; }

  /// For a loop over the block's rows of a tensor, which has come to `row`.
  void prefetch_after(const View& view, int64_t row) const {
    if (row + prefetch_rows >= rows_) return;
    const Query& ahead = queries_[row + prefetch_rows];
    view.prefetch(batch_, ahead.head, ahead.index);
  }

  /// The block's rows of a tensor, as a left operand. The last strip is filled up with zeros.
  void pack_rows(const View& view, Matrix to) const;
  /// The rows of K or V in a tile, as right operands: with a column for each key, and with the keys
  /// along the depth. Either may be left out.
  void pack_keys(const View& view, int64_t tile, Panels as_columns, Panels as_depth) const;

  /// Lists the addresses of rows of K or V in `starts`.
  KeyRows locate_keys(const View& view, Span wanted, const void** starts) const;

  /// `tile` is its first key. The strip's `keys` are empty if it can be skipped.
  Strip strip(int64_t first_row, int64_t tile) const;
  /// Whether the block mask, if there is one, leaves any of the tile.
  bool sees(int64_t tile) const;

  /// Sets masked products to minus infinity.
  void mask(const Strip& strip, Matrix scores) const;
  /// Turns one row of products into scores: scale, callback, bias, ALiBi and masks.
  void adjust(int64_t row, Span keys, float* scores);
  /// Runs the backward callback on the row that `adjust` was last given.
  void adjust_gradient(int64_t row, Span keys, float* gradient);
  /// What dropout multiplies a row's weights by. It lasts until the next call, or `adjust`.
  const float* dropout_factors(int64_t row, Span keys) const;

 private:
  void pack_row(const View& view, int64_t head, int64_t index, float* to) const;
  bool is_in_kept_block(const Query& query, int64_t key) const;
  /// Reads a query's visible part of `keys` into `spare_`, with zeros around it.
  void read_visible(const View& view, const Query& query, Span keys) const;

  const Problem& problem_;
  const Callbacks& callbacks_;
  Query* queries_;
  Matrix q_;
  Matrix staged_;  ///< A granule of keys.
  float* spare_;
  Registers registers_;
  const Operands* operands_ = nullptr;
  int64_t batch_ = 0;
  int64_t rows_ = 0;
};

}  // namespace crosswarp::graph::cpu::attention
