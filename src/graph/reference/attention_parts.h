// What attention's forward and backward passes share: the rows of their tensors, the masked scores
// and the dropout factors. They work on one head at a time, and on one query's scores at a time.
#pragma once

#include <memory>

#include "graph/reference/arrays.h"

namespace crosswarp::graph::reference::attention {

/// A query head of one batch, with that batch's lengths.
struct Head {
  int64_t batch;
  int64_t index;
  int64_t queries;
  int64_t keys;
};

/// A tensor [B,H,S,D] that may be ragged, paged, broadcast or absent. It takes a query head, and
/// finds the head of its own that serves it.
class Rows {
 public:
  /// In FP8 attention, values are multiplied by `factor_port` as they are read or written.
  Rows(const Operands& operands, std::string_view port, std::string_view factor_port = "");

  explicit operator bool() const { return tensor_ != nullptr; }
  int64_t width() const { return std::ssize(columns_); }
  bool is_last_to_share(const Head& head) const { return (head.index + 1) % group_ == 0; }

  double at(const Head& head, int64_t row, int64_t column) const;
  /// The first `count` rows.
  Values read(const Head& head, int64_t count) const;
  /// Writes the first rows. The rest become `padding`, unless the tensor is ragged and has none.
  void write(const Head& head, const Values& values, double padding = 0) const;

 private:
  int64_t batch_start(const Tensor& tensor, int64_t batch) const;
  int64_t row_start(const Head& head, int64_t row) const;

  std::span<void* const> data_;
  const Tensor* tensor_;
  const Tensor* page_table_;
  double factor_;
  int64_t group_ = 1;
  Dims columns_;
};

/// Runs the nodes of score callbacks on whole [B,Hq,Sq,Skv] arrays. Their tensors last as long as
/// this does, since the backward callback may read those of the forward one.
class Callbacks {
 public:
  explicit Callbacks(const Operands& operands);
  Outcome<Values> run(const Region& region, const Values& argument, const Dims& dims);

 private:
  void allocate(const Tensor& tensor);

  const Node& node_;
  std::vector<void*> data_;
  std::vector<std::unique_ptr<std::byte[]>> buffers_;
};

class Problem {
 public:
  /// Checks lengths, offsets and pages, then runs the forward score callback and dumps the dropout
  /// mask, if the node asks for those.
  static Outcome<std::unique_ptr<Problem>> prepare(const Operands& operands);
  explicit Problem(const Operands& given);

  /// The heads that share a key or value head follow each other.
  std::vector<Head> heads() const;
  /// Where a query's row starts in a row-major array of `dims`.
  int64_t row_position(const Head& head, int64_t query) const {
    return ((head.batch * dims[1] + head.index) * dims[2] + query) * dims[3];
  }

  /// One score for each of the head's keys, -inf where masked, from its rows of Q and K.
  Values scores(const Head& head, int64_t query, const Values& queries, const Values& keys) const;
  /// What dropout multiplies a probability by.
  double dropout(const Head& head, int64_t query, int64_t key) const {
    return is_kept(head, query, key) * dropout_scale_;
  }

  const Operands& operands;
  const Dims dims;  ///< [B,Hq,Sq,Skv]
  const double scale;
  const Rows q, k, v, sink;
  Callbacks callbacks;

 private:
  double is_kept(const Head& head, int64_t query, int64_t key) const;
  bool is_in_kept_block(const Head& head, int64_t query, int64_t key) const;
  Outcome<> run_score_callback();
  void dump_dropout_mask() const;

  Rows bias_, block_mask_, dropout_mask_;
  double dropout_probability_;
  double dropout_scale_;
  uint64_t random_key_;
  Values callback_scores_;
};

/// An intermediate result of attention. In the FP8 form, it is scaled, rounded and descaled.
class Intermediate {
 public:
  Intermediate(const Operands& operands, const std::string& name, std::string_view type_port);
  double pass(double value);
  double amax() const { return amax_; }

 private:
  bool is_rounded_;
  DataType type_;
  double scale_;
  double descale_;
  double amax_ = 0;
};

/// The largest of `so_far` and the magnitudes of the values.
double amax_of(const Values& values, double so_far);

}  // namespace crosswarp::graph::reference::attention
