// Each strip computes P again from the statistics, then dP and dS, and adds dS K to dQ. dK and dV
// are summed transposed, as Q' dS and dO' P, so that no tile of scores needs transposing.
#include "cpu/attention/gradients.h"

#include <cmath>
#include <limits>

namespace crosswarp::graph::cpu::attention {

BackwardOperands::BackwardOperands(const Problem& built, const Call& current, float* bias_sums)
    : Operands(built, current),
      o(problem, call, "O"),
      d_o(problem, call, "dO"),
      stats(problem, call, "Stats"),
      dbias(problem, call, "dBias"),
      dq{View(problem, call, "dQ"),
         is_fp8 ? scalar("Descale_dP") * scalar("Descale_K") : attention_scale, scalar("Scale_dQ")},
      dk{View(problem, call, "dK"),
         is_fp8 ? scalar("Descale_dP") * scalar("Descale_Q") : attention_scale, scalar("Scale_dK")},
      dv{View(problem, call, "dV"), scalar("Descale_S") * scalar("Descale_dO"), scalar("Scale_dV")},
      delta_descale(scalar("Descale_O") * scalar("Descale_dO")),
      dp_descale(scalar("Descale_dO") * scalar("Descale_V")),
      weight_scale(scalar("Scale_S")),
      ds_scale(scalar("Scale_dP")),
      dbias_sums(bias_sums) {
  if (!dbias) return;
  const Dims& dims = problem.node.output("dBias")->dims;
  int64_t stride = 1;
  for (size_t axis = 4; axis-- > 0; stride *= dims[axis]) {
    dbias_strides[axis] = dims[axis] == 1 ? 0 : stride;
  }
}

float BackwardOperands::delta(int64_t batch, int64_t head, int64_t query, float* spare,
                              float* other_spare) const {
  o.read(batch, head, query, {0, problem.v_size}, spare);
  d_o.read(batch, head, query, {0, problem.v_size}, other_spare);
  std::fill(spare + problem.v_size, spare + problem.v_columns, 0.0F);
  std::fill(other_spare + problem.v_size, other_spare + problem.v_columns, 0.0F);
  return problem.rows.dot(spare, problem.v_columns, other_spare) * delta_descale;
}

GradientWorker::GradientWorker(const Problem& problem, const Callbacks& callbacks,
                               int64_t task_keys, Arena& arena)
    : problem_(problem),
      block_(problem, callbacks, arena),
      d_o_(arena.matrix(problem.block_rows, problem.words(problem.v_columns))),
      q_transposed_(arena.matrix(problem.qk_columns, problem.words(problem.block_rows))),
      d_o_transposed_(arena.matrix(problem.v_columns, problem.words(problem.block_rows))),
      dq_sums_(arena.matrix(problem.block_rows, problem.qk_columns)),
      stats_(arena.take<float>(problem.block_rows)),
      deltas_(arena.take<float>(problem.block_rows)),
      k_columns_(arena.panels(problem.words(problem.qk_columns), problem.tile_keys)),
      v_columns_(arena.panels(problem.words(problem.v_columns), problem.tile_keys)),
      k_depth_(arena.panels(problem.words(problem.tile_keys), problem.qk_columns)),
      scores_(arena.matrix(granule, problem.tile_keys)),
      dp_(arena.matrix(granule, problem.tile_keys)),
      ds_rows_(arena.matrix(granule, problem.words(problem.tile_keys))),
      p_staged_(arena.panels(problem.words(stage_rows), problem.tile_keys)),
      ds_staged_(arena.panels(problem.words(stage_rows), problem.tile_keys)),
      spare_panels_(arena.panels(granule, std::max(problem.qk_columns, problem.v_columns))),
      spare_rows_(arena.matrix(key_step, std::max(problem.qk_columns, problem.v_columns))),
      dk_sums_(arena.take<float>(task_keys * problem.qk_columns)),
      dv_sums_(arena.take<float>(task_keys * problem.v_columns)) {}

GradientAmax GradientWorker::run(const BackwardOperands& operands, const GradientTask& task) {
  operands_ = &operands;
  task_ = task;
  is_plain_ = !operands.adjusts_scores && !operands.has_dropout && !operands.is_fp8 &&
              !operands.dbias && !problem_.node.score_mod_bprop;
  for (int64_t batch = task.batches.begin; batch < task.batches.end; ++batch) {
    for (int64_t head = task.heads.begin; head < task.heads.end; head += problem_.group) {
      run_group(batch, head);
    }
  }
  return amax_;
}

void GradientWorker::run_group(int64_t batch, int64_t first_head) {
  const BackwardOperands& operands = *operands_;
  const Lengths lengths = operands.lengths(batch);
  const int64_t end_head = first_head + problem_.group;
  if (task_.finds_the_rest) {
    const Span keys = task_.keys.within({0, lengths.keys});
    const int64_t count = keys.empty() ? 0 : round_up(keys.size(), key_step);
    if (first_head % problem_.heads_per_k == 0)
      std::fill_n(dk_sums_, count * problem_.qk_columns, 0.0F);
    if (first_head % problem_.heads_per_v == 0)
      std::fill_n(dv_sums_, count * problem_.v_columns, 0.0F);
  }

  const Span queries = task_.queries.within({0, lengths.queries});
  for (int64_t first = queries.begin; first < queries.end; first += problem_.block_queries) {
    const Span part = queries.within({first, first + problem_.block_queries});
    const Span seen{operands.band(lengths, first).begin, operands.band(lengths, part.end - 1).end};
    if (task_.finds_dq || !seen.within(task_.keys).empty()) run_block(batch, first_head, part);
  }

  for (int64_t head = first_head; task_.finds_dq && head < end_head; ++head) {
    operands.dq.view.pad(batch, head, task_.queries.within({lengths.queries, problem_.queries}), 0);
  }
  if (task_.finds_the_rest && end_head % problem_.heads_per_k == 0) {
    write_keys(operands.dk, dk_sums_, batch, first_head, amax_.dk);
  }
  if (task_.finds_the_rest && end_head % problem_.heads_per_v == 0) {
    write_keys(operands.dv, dv_sums_, batch, first_head, amax_.dv);
  }
}

void GradientWorker::run_block(int64_t batch, int64_t first_head, Span queries) {
  const BackwardOperands& operands = *operands_;
  block_.begin(operands, batch, first_head, queries);
  block_.pack_rows(operands.d_o, d_o_);
  const int64_t rows = block_.rows();
  const int64_t padded_rows = round_up(rows, granule);
  // An infinite statistic makes all of a row's P zero.
  std::fill_n(stats_, padded_rows, HUGE_VALF);
  std::fill_n(deltas_, padded_rows, 0.0F);
  for (int64_t row = 0; row < rows; ++row) {
    const Query& query = block_.query(row);
    block_.prefetch_after(operands.o, row);
    block_.prefetch_after(operands.d_o, row);
    const float statistic = operands.stats.at(batch, query.head, query.index);
    if (statistic == -HUGE_VALF || query.visible.empty()) continue;
    // Rounding to bfloat16 by addition would carry some NaNs over into zero.
    stats_[row] = std::isnan(statistic) ? std::numeric_limits<float>::quiet_NaN() : statistic;
    deltas_[row] =
        operands.delta(batch, query.head, query.index, spare_rows_.row(0), spare_rows_.row(1));
  }
  if (task_.finds_dq) std::fill(dq_sums_.data, dq_sums_.row(padded_rows), 0.0F);
  if (task_.finds_the_rest) {
    transpose_rows(block_.packed_queries(), problem_.qk_columns, q_transposed_);
    transpose_rows(d_o_, problem_.v_columns, d_o_transposed_);
  }

  const Span keys = block_.keys().within(task_.keys);
  const int64_t step = problem_.tile_keys;
  for (int64_t tile = keys.begin / step * step; !keys.empty() && tile < keys.end; tile += step) {
    block_.pack_keys(operands.k, tile, k_columns_, task_.finds_dq ? k_depth_ : Panels{});
    block_.pack_keys(operands.v, tile, v_columns_, {});
    for (int64_t row = 0; row < rows; row += stage_rows) run_stage(row, tile);
  }

  for (int64_t row = 0; task_.finds_dq && row < rows; ++row) {
    const Query& query = block_.query(row);
    block_.prefetch_after(operands.dq.view, row);
    write_row(operands.dq, batch, query.head, query.index, dq_sums_.row(row), amax_.dq);
  }
}

void GradientWorker::transpose_rows(Matrix from, int64_t columns, Matrix to) const {
  for (int64_t row = 0; row < block_.rows(); row += granule) {
    problem_.tiles.to_panels(from.at(row, 0), columns, spare_panels_);
    for (int64_t column = 0; column < columns; column += panel_width) {
      for (int64_t word = 0; word < problem_.words(granule); word += panel_width) {
        problem_.tiles.transpose({spare_panels_.at(word, column).data, panel_width}, panel_width,
                                 to.at(column, problem_.words(row) + word));
      }
    }
  }
}

void GradientWorker::run_stage(int64_t first_row, int64_t tile) {
  const int64_t count = std::min(stage_strips, pieces_of(block_.rows() - first_row, granule));
  Span covered[stage_strips];
  for (int64_t n = 0; n < count; ++n) {
    const Strip strip = block_.strip(first_row + n * granule, tile);
    if (strip.keys.empty()) continue;
    run_strip(strip, tile, n * granule);
    covered[n] = {strip.keys.begin - tile, strip.keys.end - tile};
  }
  if (!task_.finds_the_rest) return;

  for (int64_t column = 0; column < problem_.tile_keys; column += key_step) {
    const Span columns{column, column + key_step};
    Span strips{count, 0};
    for (int64_t n = 0; n < count; ++n) {
      if (!covered[n].within(columns).empty()) strips = {std::min(strips.begin, n), n + 1};
    }
    if (strips.empty()) continue;
    for (int64_t n = strips.begin; n < strips.end; ++n) {
      clear_staged(n * granule, columns.within({0, covered[n].begin}));
      clear_staged(n * granule, columns.within({covered[n].end, columns.end}));
    }
    const int64_t staged = problem_.words(strips.begin * granule);
    const int64_t word = problem_.words(first_row) + staged;
    const int64_t depth = problem_.words(strips.size() * granule);
    problem_.tiles.multiply({d_o_transposed_.at(0, word), p_staged_.at(staged, column),
                             sums_at(dv_sums_, problem_.v_columns, tile + column), problem_.v_size,
                             key_step, depth, Into::ADD});
    problem_.tiles.multiply({q_transposed_.at(0, word), ds_staged_.at(staged, column),
                             sums_at(dk_sums_, problem_.qk_columns, tile + column),
                             problem_.qk_size, key_step, depth, Into::ADD});
  }
}

void GradientWorker::clear_staged(int64_t staged_row, Span columns) const {
  for (int64_t column = columns.begin; column < columns.end; column += panel_width) {
    for (const Panels& panels : {p_staged_, ds_staged_}) {
      std::fill_n(panels.at(problem_.words(staged_row), column).data,
                  problem_.words(granule) * panel_width, 0.0F);
    }
  }
}

void GradientWorker::run_strip(const Strip& strip, int64_t tile, int64_t staged_row) {
  const int64_t row = strip.first_row;
  const int64_t column = strip.keys.begin - tile;
  const int64_t columns = strip.keys.size();
  problem_.tiles.multiply({block_.packed_queries().at(row, 0), k_columns_.at(0, column), scores_,
                           strip.rows, columns, problem_.depth(problem_.qk_size), Into::REPLACE});
  problem_.tiles.multiply({d_o_.at(row, 0), v_columns_.at(0, column), dp_, strip.rows, columns,
                           problem_.depth(problem_.v_size), Into::REPLACE});
  std::fill(scores_.row(strip.rows), scores_.row(granule), 0.0F);
  std::fill(dp_.row(strip.rows), dp_.row(granule), 0.0F);

  const int64_t staged = problem_.words(staged_row);
  const GradientOperands to{ds_rows_, ds_staged_.at(staged, column), p_staged_.at(staged, column)};
  if (is_plain_) {
    block_.mask(strip, scores_);
    problem_.strips.differentiate(scores_, dp_, columns, operands_->score_scale, stats_ + row,
                                  deltas_ + row, to);
  } else {
    for (int64_t r = 0; r < strip.rows; ++r) {
      differentiate_row(row + r, strip.keys, scores_.row(r), dp_.row(r));
    }
    problem_.strips.lay_out(scores_, dp_, columns, to);
  }
  if (!task_.finds_dq) return;
  problem_.tiles.multiply({ds_rows_, k_depth_.at(problem_.words(column), 0), dq_sums_.at(row, 0),
                           strip.rows, problem_.qk_columns, problem_.words(columns), Into::ADD});
}

/// Turns Q K' into P after dropout, and dO V' into dS.
void GradientWorker::differentiate_row(int64_t row, Span keys, float* p, float* ds) {
  const BackwardOperands& operands = *operands_;
  const RowKernels& kernels = problem_.rows;
  const int64_t count = keys.size();
  block_.adjust(row, keys, p);
  kernels.exponentiate(p, count, stats_[row]);
  const float* const kept = operands.has_dropout ? block_.dropout_factors(row, keys) : nullptr;
  if (kept) kernels.multiply(ds, count, kept);
  kernels.scale_and_shift(ds, count, operands.dp_descale, -deltas_[row]);
  kernels.multiply(ds, count, p);
  if (kept) kernels.multiply(p, count, kept);
  if (operands.dbias && task_.finds_the_rest) add_to_dbias(block_.query(row), keys, ds);
  if (problem_.node.score_mod_bprop) block_.adjust_gradient(row, keys, ds);
  if (!operands.is_fp8) return;

  kernels.scale_and_shift(p, count, operands.weight_scale, 0);
  problem_.runs.round(operands.q.type(), p, count, p);
  kernels.scale_and_shift(ds, count, operands.attention_scale, 0);
  amax_.ds = larger_or_nan(amax_.ds, kernels.largest_magnitude(ds, count));
  kernels.scale_and_shift(ds, count, operands.ds_scale, 0);
  problem_.runs.round(operands.d_o.type(), ds, count, ds);
}

void GradientWorker::add_to_dbias(const Query& query, Span keys, const float* ds) const {
  const int64_t* const strides = operands_->dbias_strides;
  float* const sums = operands_->dbias_sums + block_.batch() * strides[0] +
                      query.head * strides[1] + query.index * strides[2];
  const Span visible = query.visible.within(keys);
  if (visible.empty()) return;
  const int64_t whole = strides[3] == 0 ? 0 : visible.size() / max_lanes * max_lanes;
  if (whole > 0) problem_.rows.add(sums + visible.begin, whole, ds + (visible.begin - keys.begin));
  for (int64_t key = visible.begin + whole; key < visible.end; ++key) {
    sums[key * strides[3]] += ds[key - keys.begin];
  }
}

Matrix GradientWorker::sums_at(float* sums, int64_t columns, int64_t key) const {
  return {sums + (key - task_.keys.begin) * columns, key_step};
}

void GradientWorker::write_keys(const GradientResult& result, float* sums, int64_t batch,
                                int64_t head, float& amax) const {
  const int64_t length = operands_->lengths(batch).keys;
  const int64_t columns = round_up(result.view.width(), granule);
  const Span keys = task_.keys.within({0, length});
  for (int64_t first = keys.begin; first < keys.end; first += key_step) {
    for (int64_t column = 0; column < columns; column += panel_width) {
      problem_.tiles.transpose(sums_at(sums, columns, first).at(column, 0), key_step,
                               spare_rows_.at(0, column));
    }
    for (int64_t key = first; key < std::min(first + key_step, keys.end); ++key) {
      if (key + prefetch_rows < keys.end) result.view.prefetch(batch, head, key + prefetch_rows);
      write_row(result, batch, head, key, spare_rows_.row(key - first), amax);
    }
  }
  result.view.pad(batch, head, task_.keys.within({length, problem_.keys}), 0);
}

void GradientWorker::write_row(const GradientResult& result, int64_t batch, int64_t head,
                               int64_t index, float* row, float& amax) const {
  const int64_t columns = round_up(result.view.width(), granule);
  if (result.descale != 1) problem_.rows.scale_and_shift(row, columns, result.descale, 0);
  if (operands_->is_fp8) {
    amax = larger_or_nan(amax, problem_.rows.largest_magnitude(row, columns));
    problem_.rows.scale_and_shift(row, columns, result.scale, 0);
  }
  result.view.write(batch, head, index, {0, result.view.width()}, row);
}

}  // namespace crosswarp::graph::cpu::attention
