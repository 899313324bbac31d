#include "cpu/attention/block.h"

#include <cmath>
#include <cstring>

namespace crosswarp::graph::cpu::attention {

Block::Block(const Problem& problem, const Callbacks& callbacks, Arena& arena)
    : problem_(problem),
      callbacks_(callbacks),
      queries_(arena.take<Query>(problem.block_rows)),
      q_(arena.matrix(problem.block_rows, problem.words(problem.qk_columns))),
      staged_(
          arena.matrix(granule, problem.words(std::max(problem.qk_columns, problem.v_columns)))),
      spare_(arena.take<float>(std::max({problem.tile_keys, problem.qk_size, problem.v_size}))),
      registers_(callbacks.registers(arena)) {}

void Block::begin(const Operands& operands, int64_t batch, int64_t first_head, Span queries) {
  operands_ = &operands;
  batch_ = batch;
  rows_ = 0;
  const Lengths lengths = operands.lengths(batch);
  for (int64_t index = queries.begin; index < queries.end; ++index) {
    const Span visible = operands.band(lengths, index);
    for (int64_t head = first_head; head < first_head + problem_.group; ++head) {
      float slope = 0;
      if (index > queries.begin) {
        slope = queries_[head - first_head].alibi_slope;
      } else if (operands.has_alibi) {
        slope = static_cast<float>(alibi_slope(head, problem_.heads));
      }
      queries_[rows_++] = {head, index, visible, slope};
    }
  }
  pack_rows(operands.q, q_);
}

void Block::pack_row(const View& view, int64_t head, int64_t index, float* to) const {
  const int64_t size = view.width();
  const int64_t padding = round_up(size, granule) - size;
  if (problem_.form == Form::FLOATS) {
    view.read(batch_, head, index, {0, size}, to);
    std::fill_n(to + size, padding, 0.0F);
    return;
  }
  Bf16* const halves = reinterpret_cast<Bf16*>(to);
  if (view.type() == DataType::BFLOAT16 && view.column_stride() == 1) {
    std::memcpy(halves, view.address(batch_, head, index), size * sizeof(Bf16));
  } else {
    view.read(batch_, head, index, {0, size}, spare_);
    problem_.runs.write(DataType::BFLOAT16, halves, 0, 1, size, spare_);
  }
  if (padding > 0) std::memset(halves + size, 0, padding * sizeof(Bf16));
}

void Block::pack_rows(const View& view, Matrix to) const {
  for (int64_t row = 0; row < rows_; ++row) {
    prefetch_after(view, row);
    pack_row(view, queries_[row].head, queries_[row].index, to.row(row));
  }
  std::fill(to.row(rows_), to.row(round_up(rows_, granule)), 0.0F);
}

void Block::pack_keys(const View& view, int64_t tile, Panels as_columns, Panels as_depth) const {
  const int64_t columns = round_up(view.width(), granule);
  const int64_t words = problem_.words(columns);
  const Span wanted = keys().within({tile, tile + problem_.tile_keys});
  const int64_t end = keys().end;
  const Span padded = wanted.widened(granule);
  for (int64_t first = padded.begin; first < padded.end; first += granule) {
    for (int64_t key = first; key < first + granule; ++key) {
      float* const row = staged_.row(key - first);
      if (key >= wanted.begin && key < wanted.end) {
        if (key + prefetch_rows < end) view.prefetch(batch_, queries_[0].head, key + prefetch_rows);
        pack_row(view, queries_[0].head, key, row);
      } else {
        std::fill_n(row, words, 0.0F);
      }
    }
    for (int64_t row = 0; as_columns.data && row < granule; row += panel_width) {
      problem_.tiles.transpose(staged_.at(row, 0), words,
                               {as_columns.at(0, first - tile + row).data, panel_width});
    }
    if (as_depth.data) {
      problem_.tiles.to_panels(staged_, columns, as_depth.at(problem_.words(first - tile), 0));
    }
  }
}

KeyRows Block::locate_keys(const View& view, Span wanted, const void** starts) const {
  const Span listed = keys().within({wanted.begin, wanted.end + prefetch_rows});
  view.locate(batch_, queries_[0].head, listed, starts);
  std::fill(starts + listed.size(), starts + wanted.size() + prefetch_rows, starts[0]);
  return {view.type(), starts, wanted.size(), view.width()};
}

bool Block::is_in_kept_block(const Query& query, int64_t key) const {
  if (!operands_->block_mask) return true;
  const int64_t block = key / mask_block;
  const float bits =
      operands_->block_mask.at(batch_, query.head, query.index / mask_block, block / 8);
  return (static_cast<int>(bits) >> (block % 8) & 1) != 0;
}

Strip Block::strip(int64_t first_row, int64_t tile) const {
  const int64_t rows = std::min(granule, rows_ - first_row);
  const Query* const queries = queries_ + first_row;
  const Span seen = Span{queries[0].visible.begin, queries[rows - 1].visible.end}.within(
      {tile, tile + problem_.tile_keys});
  const auto is_kept = [&](const Query& query) { return is_in_kept_block(query, tile); };
  if (seen.empty() || std::none_of(queries, queries + rows, is_kept)) return {first_row, rows, {}};
  return {first_row, rows, seen.widened(granule)};
}

bool Block::sees(int64_t tile) const {
  return std::any_of(queries_, queries_ + rows_,
                     [&](const Query& query) { return is_in_kept_block(query, tile); });
}

void Block::mask(const Strip& strip, Matrix scores) const {
  const Query* const queries = queries_ + strip.first_row;
  const Span keys = strip.keys;
  if (queries[strip.rows - 1].visible.begin <= keys.begin && queries[0].visible.end >= keys.end) {
    return;
  }
  for (int64_t row = 0; row < strip.rows; ++row) {
    const Span visible = queries[row].visible;
    problem_.rows.fill_outside(scores.row(row), keys.size(), visible.begin - keys.begin,
                               visible.end - keys.begin, -HUGE_VALF);
  }
}

void Block::read_visible(const View& view, const Query& query, Span keys) const {
  const Span visible = query.visible.within(keys);
  const int64_t first = visible.begin - keys.begin;
  if (!visible.empty()) view.read(batch_, query.head, query.index, visible, spare_ + first);
  problem_.rows.fill_outside(spare_, keys.size(), first, visible.end - keys.begin, 0);
}

void Block::adjust(int64_t row, Span keys, float* scores) {
  const Operands& operands = *operands_;
  const RowKernels& kernels = problem_.rows;
  const Query& query = queries_[row];
  const Span visible = query.visible.within(keys);
  if (visible.empty() || !is_in_kept_block(query, keys.begin)) {
    return kernels.fill_outside(scores, keys.size(), 0, 0, -HUGE_VALF);
  }
  const int64_t first = visible.begin - keys.begin;
  kernels.scale_and_shift(scores, keys.size(), operands.score_scale, 0);
  if (problem_.node.score_mod) {
    callbacks_.modify_scores(operands.call, {batch_, query.head, query.index, visible}, registers_,
                             scores + first);
  }
  if (operands.bias) {
    read_visible(operands.bias, query, keys);
    kernels.add(scores, keys.size(), spare_);
  }
  if (operands.has_alibi) {
    kernels.add_ramp(scores, keys.size(), query.alibi_slope,
                     static_cast<float>(keys.begin - query.index));
  }
  kernels.fill_outside(scores, keys.size(), first, first + visible.size(), -HUGE_VALF);
}

void Block::adjust_gradient(int64_t row, Span keys, float* gradient) {
  const Query& query = queries_[row];
  const Span visible = query.visible.within(keys);
  if (visible.empty()) return;
  callbacks_.modify_gradient(operands_->call, {batch_, query.head, query.index, visible},
                             registers_, gradient + (visible.begin - keys.begin));
}

const float* Block::dropout_factors(int64_t row, Span keys) const {
  const Operands& operands = *operands_;
  const Query& query = queries_[row];
  if (operands.dropout_mask) {
    read_visible(operands.dropout_mask, query, keys);
  } else {
    problem_.rows.draw(spare_, keys.size(), operands.dropout_key,
                       operands.position(batch_, query.head, query.index, keys.begin),
                       operands.dropout_probability);
  }
  problem_.rows.scale_and_shift(spare_, keys.size(), operands.dropout_scale, 0);
  return spare_;
}

}  // namespace crosswarp::graph::cpu::attention
