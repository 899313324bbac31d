// A tile of scores in a wave's registers: which score each element is, and the masks.
#pragma once

#include "attention_products.h"

namespace cw::attention {

/// The block's rows from `first_row` against the streamed lines from `first_line`. Rows are keys if
/// `S::of_keys`. Otherwise row n is query n / pack of head n % pack.
template <class P, class S>
struct Scores {
  using Values = Sums<S, S::lines>;
  using M = typename Values::M;

  /// A copy: an object that points into itself would be kept in memory, not in registers.
  const Batch<P> batch;
  int first_head;
  int first_row;
  int first_line;

  CROSSWARP_DEVICE int row(int slot) const {
    return static_cast<u32>(first_row + Values::row(slot)) / S::pack;
  }
  CROSSWARP_DEVICE int head_of_slot(int slot) const {
    return first_head + static_cast<u32>(first_row + Values::row(slot)) % S::pack;
  }
  CROSSWARP_DEVICE int head(int n) const { return head_of_slot(Values::slot(n)); }
  CROSSWARP_DEVICE int query(int n) const {
    return S::of_keys ? first_line + Values::column(n) : row(Values::slot(n));
  }
  CROSSWARP_DEVICE int key(int n) const {
    return S::of_keys ? row(Values::slot(n)) : first_line + Values::column(n);
  }

  /// The numbers of the tiles that these rows must visit.
  CROSSWARP_DEVICE Range tiles() const {
    const int first = first_row / S::pack;
    const int last = (first_row + S::rows - 1) / S::pack;
    const Range lines =
        S::of_keys ? batch.queries_to_visit(first, last) : batch.keys_to_visit(first, last);
    if (lines.begin >= lines.end) return {0, 0};
    return {lines.begin / S::lines, (lines.end + S::lines - 1) / S::lines};
  }

  /// From products to scores.
  CROSSWARP_DEVICE void scale_and_modify(Values& values) const {
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) values[n] = batch.scaled(values[n]);
    if constexpr (Batch<P>::is_modified) {
      constexpr int run = alignment_of < M::run | (S::of_keys ? P::queries : P::keys) > ;
      CROSSWARP_UNROLL
      for (int n = 0; n < Values::count; n += run) {
        Vector<float, run> part;
        CROSSWARP_UNROLL
        for (int k = 0; k < run; ++k) part[k] = values[n + k];
        part = batch.template modified<S::of_keys ? 2 : 3>(head(n), query(n), key(n), part);
        CROSSWARP_UNROLL
        for (int k = 0; k < run; ++k) values[n + k] = part[k];
      }
    }
  }

  /// Sets what the rows do not see to -infinity. Only a tile on an edge pays for it.
  CROSSWARP_DEVICE void mask(Values& values) const {
    if (!has_begin && !has_end) return;
    const Range common = seen_by((first_row + S::rows - 1) / S::pack, first_row / S::pack);
    if (first_line >= common.begin && first_line + S::lines <= common.end) return;
    Range seen[Values::slots];
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Values::slots; ++slot) {
      const Range lines = seen_by(row(slot), row(slot));
      const int origin = first_line + Values::column(0);
      seen[slot] = {lines.begin - origin, lines.end - origin};
    }
    CROSSWARP_UNROLL
    for (int n = 0; n < Values::count; ++n) {
      const Range lines = seen[Values::slot(n)];
      if ((has_begin && Values::step(n) < lines.begin) ||
          (has_end && Values::step(n) >= lines.end)) {
        values[n] = -infinity();
      }
    }
  }

 private:
  static constexpr bool has_begin = S::of_keys ? P::has_right : P::has_left;
  static constexpr bool has_end = (S::of_keys ? P::has_left : P::has_right) ||
                                  P::KeyLengths::is_present ||
                                  P::queries % (S::of_keys ? S::lines : S::rows) != 0 ||
                                  P::keys % (S::of_keys ? S::rows : S::lines) != 0;

  CROSSWARP_DEVICE Range seen_by(int first, int last) const {
    return S::of_keys ? batch.queries_of(first, last) : batch.keys_of(first, last);
  }
};

}  // namespace cw::attention
