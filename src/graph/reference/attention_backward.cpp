// Attention's gradients, in two steps for each query: from dO to dV and dS, then from dS to dQ and
// dK. A backward score callback needs all of dS at once, so with one the steps are two passes.
#include <algorithm>

#include "graph/reference/attention_parts.h"
#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace attention {
namespace {

/// dQ, dK or dV: summed over the query heads that share a head of it, then written.
class Gradient {
 public:
  Gradient(const Operands& operands, const std::string& port)
      : rows_(operands, port, "Scale_" + port) {}

  void begin(int64_t rows) { sums_.resize(rows * rows_.width()); }

  /// Adds `factor` times a row of `source`, which has the same width.
  void add(int64_t row, double factor, const Values& source, int64_t source_row) {
    const int64_t width = rows_.width();
    add_scaled(&sums_[row * width], factor, &source[source_row * width], width);
  }

  void end(const Head& head) {
    if (!rows_.is_last_to_share(head)) return;
    amax_ = amax_of(sums_, amax_);
    rows_.write(head, sums_);
    sums_.clear();
  }

  double amax() const { return amax_; }

 private:
  Rows rows_;
  Values sums_;
  double amax_ = 0;
};

/// dBias or the sink's gradient: summed over the axes on which its dims are 1.
class BroadcastGradient {
 public:
  BroadcastGradient(const Operands& operands, std::string_view port) {
    if (!operands.find(port)) return;
    dims_ = operands.dims(port);
    sums_.resize(volume(dims_));
  }

  void add(const Head& head, int64_t query, int64_t key, double value) {
    if (sums_.empty()) return;
    const int64_t index[] = {head.batch, head.index, query, key};
    int64_t position = 0;
    for (size_t axis = 0; axis < 4; ++axis) {
      if (dims_[axis] > 1) position = position * dims_[axis] + index[axis];
    }
    sums_[position] += value;
  }

  const Values& sums() const { return sums_; }

 private:
  Dims dims_;
  Values sums_;
};

class Backward {
 public:
  explicit Backward(Problem& problem)
      : problem_(problem),
        operands_(problem.operands),
        weights_(operands_, "S", "Q"),
        dp_(operands_, "dP", "dO"),
        dq_(operands_, "dQ"),
        dk_(operands_, "dK"),
        dv_(operands_, "dV"),
        dbias_(operands_, "dBias"),
        dsink_(operands_, "DSINK_TOKEN") {}

  void run_in_one_pass() {
    for (const Head& head : problem_.heads()) {
      begin(head);
      for (int64_t i = 0; i < head.queries; ++i) {
        through_product(head, i, through_softmax(head, i).data());
      }
      for (Gradient* gradient : {&dq_, &dk_, &dv_}) gradient->end(head);
    }
  }

  Outcome<> run_around(const Region& callback) {
    Values ds(volume(problem_.dims));
    for (const Head& head : problem_.heads()) {
      begin(head);
      for (int64_t i = 0; i < head.queries; ++i) {
        std::ranges::copy(through_softmax(head, i), &ds[problem_.row_position(head, i)]);
      }
      dv_.end(head);
    }
    const Outcome<Values> modified = problem_.callbacks.run(callback, ds, problem_.dims);
    if (!modified) return modified.error();
    for (const Head& head : problem_.heads()) {
      begin(head);
      for (int64_t i = 0; i < head.queries; ++i) {
        through_product(head, i, &(*modified)[problem_.row_position(head, i)]);
      }
      for (Gradient* gradient : {&dq_, &dk_}) gradient->end(head);
    }
    return {};
  }

  void write_totals() const {
    operands_.write("dBias", dbias_.sums());
    operands_.write("DSINK_TOKEN", dsink_.sums());
    operands_.write("Amax_dQ", {dq_.amax()});
    operands_.write("Amax_dK", {dk_.amax()});
    operands_.write("Amax_dV", {dv_.amax()});
    operands_.write("Amax_dP", {dp_.amax()});
  }

 private:
  void begin(const Head& head) {
    q_ = problem_.q.read(head, head.queries);
    k_ = problem_.k.read(head, head.keys);
    v_ = problem_.v.read(head, head.keys);
    o_ = Rows(operands_, "O", "Descale_O").read(head, head.queries);
    do_ = Rows(operands_, "dO", "Descale_dO").read(head, head.queries);
    stats_ = Rows(operands_, "Stats").read(head, head.queries);
    dq_.begin(head.queries);
    dk_.begin(head.keys);
    dv_.begin(head.keys);
  }

  /// Adds a query's share to dV, dBias and the sink's gradient, and returns its row of dS.
  Values through_softmax(const Head& head, int64_t i) {
    const int64_t width = problem_.v.width();
    const double* loss = &do_[i * width];
    const double expected = dot(loss, &o_[i * width], width);
    const Values scores = problem_.scores(head, i, q_, k_);
    Values ds(head.keys);
    if (stats_[i] == -HUGE_VAL) return ds;
    for (int64_t j = 0; j < head.keys; ++j) {
      if (scores[j] == -HUGE_VAL) continue;
      const double p = std::exp(scores[j] - stats_[i]);
      const double dropout = problem_.dropout(head, i, j);
      dv_.add(j, weights_.pass(p * dropout), do_, i);
      ds[j] = p * (dot(loss, &v_[j * width], width) * dropout - expected);
      dbias_.add(head, i, j, ds[j]);
    }
    // The sink is a key whose value row is zero.
    if (problem_.sink) {
      dsink_.add(head, 0, 0, -std::exp(problem_.sink.at(head, 0, 0) - stats_[i]) * expected);
    }
    return ds;
  }

  /// Adds a query's share to dQ and dK.
  void through_product(const Head& head, int64_t i, const double* ds) {
    for (int64_t j = 0; j < head.keys; ++j) {
      if (ds[j] == 0) continue;
      const double dp = dp_.pass(problem_.scale * ds[j]);
      dq_.add(i, dp, k_, j);
      dk_.add(j, dp, q_, i);
    }
  }

  Problem& problem_;
  const Operands& operands_;
  Intermediate weights_, dp_;
  Gradient dq_, dk_, dv_;
  BroadcastGradient dbias_, dsink_;
  Values q_, k_, v_, o_, do_, stats_;  ///< Of the head in hand.
};

}  // namespace
}  // namespace attention

Outcome<> run_attention_backward(const Operands& operands) {
  const auto problem = attention::Problem::prepare(operands);
  if (!problem) return problem.error();
  attention::Backward backward(**problem);
  if (const Region* callback = operands.node.score_mod_bprop.get()) {
    if (auto ok = backward.run_around(*callback); !ok) return ok;
  } else {
    backward.run_in_one_pass();
  }
  backward.write_totals();
  return {};
}

}  // namespace crosswarp::graph::reference
