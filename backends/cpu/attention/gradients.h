// One thread's part of the backward pass.
#pragma once

#include "cpu/attention/block.h"

namespace crosswarp::graph::cpu::attention {

/// A task owns all of what it writes, and adds in a fixed order: so results do not vary by run.
struct GradientTask {
  Span batches, heads, queries, keys;
  bool finds_dq;
  bool finds_the_rest;  ///< dK, dV and dBias. Then `queries` are all of them.
};

struct GradientAmax {
  float dq = 0;
  float dk = 0;
  float dv = 0;
  float ds = 0;
};

/// dQ, dK or dV.
struct GradientResult {
  View view;
  float descale;  ///< Turns the sums of products into real values.
  float scale;    ///< Of FP8.
};

struct BackwardOperands : Operands {
  BackwardOperands(const Problem& built, const Call& current, float* bias_sums);

  /// The sum of O * dO over a row. Each spare has room for the head, in whole granules.
  float delta(int64_t batch, int64_t head, int64_t query, float* spare, float* other_spare) const;

  View o, d_o, stats, dbias;
  GradientResult dq, dk, dv;
  float delta_descale, dp_descale, weight_scale, ds_scale;
  /// dBias as row-major floats, and its strides: 0 where it is summed.
  float* dbias_sums;
  int64_t dbias_strides[4] = {};
};

class GradientWorker {
 public:
  /// No task has more than `task_keys`, a multiple of the tile.
  GradientWorker(const Problem& problem, const Callbacks& callbacks, int64_t task_keys,
                 Arena& arena);

  GradientAmax run(const BackwardOperands& operands, const GradientTask& task);

 private:
  /// The strips whose P and dS wait to be multiplied into dV and dK at once, for a deeper product.
  static constexpr int64_t stage_strips = 4;
  static constexpr int64_t stage_rows = stage_strips * granule;

  void run_group(int64_t batch, int64_t first_head);
  void run_block(int64_t batch, int64_t first_head, Span queries);
  void transpose_rows(Matrix from, int64_t columns, Matrix to) const;
  void run_stage(int64_t first_row, int64_t tile);
  void run_strip(const Strip& strip, int64_t tile, int64_t staged_row);
  void differentiate_row(int64_t row, Span keys, float* p, float* ds);
  void add_to_dbias(const Query& query, Span keys, const float* ds) const;
  void clear_staged(int64_t staged_row, Span columns) const;
  /// The transposed sums of the `key_step` keys from `key` on.
  Matrix sums_at(float* sums, int64_t columns, int64_t key) const;
  void write_keys(const GradientResult& result, float* sums, int64_t batch, int64_t head,
                  float& amax) const;
  void write_row(const GradientResult& result, int64_t batch, int64_t head, int64_t index,
                 float* row, float& amax) const;

  const Problem& problem_;
  Block block_;
  Matrix d_o_, q_transposed_, d_o_transposed_, dq_sums_;
  float* stats_;
  float* deltas_;
  Panels k_columns_, v_columns_, k_depth_;
  Matrix scores_, dp_, ds_rows_;
  Panels p_staged_, ds_staged_;
  Panels spare_panels_;
  Matrix spare_rows_;
  float* dk_sums_;
  float* dv_sums_;
  const BackwardOperands* operands_ = nullptr;
  GradientTask task_{};
  bool is_plain_ = true;  ///< Nothing but a band lies between the products.
  GradientAmax amax_;
};

}  // namespace crosswarp::graph::cpu::attention
