// O = dropout(softmax(S)) V, one query at a time.
#include "graph/reference/attention_parts.h"
#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace attention {
namespace {

struct Softmax {
  /// Without a sink, give -inf. With no visible key either, the sum is 0.
  Softmax(const Values& scores, double sink) : maximum(sink) {
    for (const double score : scores) maximum = larger(maximum, score);
    if (maximum == -HUGE_VAL) return;
    sum = std::exp(sink - maximum);
    for (const double score : scores) {
      if (score != -HUGE_VAL) sum += std::exp(score - maximum);
    }
  }

  double probability(double score) const { return std::exp(score - maximum) / sum; }

  double maximum;
  double sum = 0;
};

struct Attended {
  Values o;
  Values maximum;
  Values sum;
  Values log_sum;
};

Attended attend(const Problem& problem, const Head& head, Intermediate& weights) {
  const Values q = problem.q.read(head, head.queries);
  const Values k = problem.k.read(head, head.keys);
  const Values v = problem.v.read(head, head.keys);
  const int64_t width = problem.v.width();
  Attended result;
  result.o.resize(head.queries * width);
  for (int64_t i = 0; i < head.queries; ++i) {
    const Values scores = problem.scores(head, i, q, k);
    const Softmax softmax(scores, problem.sink ? problem.sink.at(head, 0, 0) : -HUGE_VAL);
    for (int64_t j = 0; j < head.keys; ++j) {
      if (scores[j] == -HUGE_VAL) continue;
      const double weight = softmax.probability(scores[j]) * problem.dropout(head, i, j);
      add_scaled(&result.o[i * width], weights.pass(weight), &v[j * width], width);
    }
    result.maximum.push_back(softmax.maximum);
    result.sum.push_back(softmax.sum);
    result.log_sum.push_back(softmax.maximum + std::log(softmax.sum));
  }
  return result;
}

}  // namespace
}  // namespace attention

Outcome<> run_attention(const Operands& operands) {
  using attention::Rows;
  const auto prepared = attention::Problem::prepare(operands);
  if (!prepared) return prepared.error();
  const attention::Problem& problem = **prepared;
  const Rows o(operands, "O", "Scale_O");
  const Rows stats(operands, "Stats");
  const Rows maximum(operands, "Max");
  const Rows sum(operands, "Sum_exp");
  attention::Intermediate weights(operands, "S", "Q");
  double amax_o = 0;
  for (const attention::Head& head : problem.heads()) {
    const attention::Attended result = attention::attend(problem, head, weights);
    amax_o = attention::amax_of(result.o, amax_o);
    o.write(head, result.o);
    stats.write(head, result.log_sum, -HUGE_VAL);
    maximum.write(head, result.maximum, -HUGE_VAL);
    sum.write(head, result.sum);
  }
  operands.write("Amax_S", {weights.amax()});
  operands.write("Amax_O", {amax_o});
  return {};
}

}  // namespace crosswarp::graph::reference
