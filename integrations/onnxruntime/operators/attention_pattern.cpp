// MatMul(Softmax(f(MatMul(Q, Kᵀ))), V), where f is any run of scalings and masks.
#include <algorithm>
#include <cmath>

#include "operators/attention.h"
#include "operators/patterns.h"
#include "operators/reductions.h"

namespace crosswarp::onnx {
namespace attention_pattern {
namespace {

/// The MatMul that `scores` follow from, and in `steps` the way from there.
Trace trace_scores(const Trace& given, std::vector<ScoreStep>& steps, int depth = 8) {
  const Trace none = given[SIZE_MAX];
  const Trace scores = given.original();
  if (!scores || depth == 0 || given.readers() != 1 || scores.readers() != 1) return none;
  if (scores.is("MatMul")) return scores;

  static constexpr std::pair<std::string_view, Mode> modes[] = {
      {"Add", Mode::ADD}, {"Sub", Mode::SUB},       {"Mul", Mode::MUL},
      {"Div", Mode::DIV}, {"Tanh", Mode::TANH_FWD}, {"Where", Mode::BINARY_SELECT}};
  for (const auto& [op, mode] : modes) {
    if (!scores.is(op)) continue;
    const Order places = op == "Where" ? Order{1, 2, 0} : op == "Tanh" ? Order{0} : Order{0, 1};
    ScoreStep step{mode};
    for (const size_t place : places) step.operands.push_back(scores[place].term());
    for (size_t at = 0; at < places.size() && at < 2; ++at) {
      if (step.operands[at].dims != scores.term().dims) continue;
      const Trace product = trace_scores(scores[places[at]], steps, depth - 1);
      if (!product) continue;
      step.operands[at] = {};
      steps.push_back(std::move(step));
      return product;
    }
  }
  return none;
}

const Term& other_operand(const ScoreStep& step) { return step.operands[step.operands[0] ? 0 : 1]; }

/// Only a moderate one may be moved across the product without a risk of overflow.
bool is_moderate(double scale) { return scale > 0x1p-20 && scale < 0x1p20; }

/// The first steps become the scale, and a last sum the bias.
void simplify_steps(Attention& attention) {
  std::vector<ScoreStep>& steps = attention.steps;
  while (!steps.empty()) {
    const ScoreStep& step = steps.front();
    const bool divides = step.mode == Mode::DIV && !step.operands[0];
    if (!divides && step.mode != Mode::MUL) break;
    const double value = scalar_of(other_operand(step)).value_or(0);
    if (!is_moderate(value)) break;
    attention.scale *= divides ? 1 / value : value;
    steps.erase(steps.begin());
  }
  if (!steps.empty() && steps.back().mode == Mode::ADD) {
    attention.bias = other_operand(steps.back());
    steps.pop_back();
  }
}

/// PyTorch scales Q and K, each by the root of the scale.
Term without_scale(const Trace& factor, double& scale) {
  double value = 0;
  const Trace bare = factor.beside_scalar("Mul", value);
  if (!bare || !is_moderate(value) || bare.term().dims != factor.term().dims) return factor.term();
  scale *= value;
  return bare.term();
}

/// Rounding the probabilities, as models in float16 do, is left out.
Trace without_rounding(const Trace& weights) {
  const Trace bare = weights.original();
  return bare.is("Cast") && is_real(bare[0].term().type) ? bare[0].original() : bare;
}

}  // namespace
}  // namespace attention_pattern

Term lower_attention_pattern(const Call& matmul) {
  using namespace attention_pattern;
  Builder& build = matmul.build;
  const Trace given(matmul, matmul.node.input(0));
  Trace weights = without_rounding(given);
  // PyTorch writes Where(IsNaN(p), 0, p), so that a row that sees no key gives zeros.
  const bool zeroes_nan = weights.is("Where") && weights[0].is("IsNaN") &&
                          weights[0][0] == weights[2] && weights[1].scalar() == 0.0;
  if (zeroes_nan) weights = weights[2];
  if (!weights.is("Softmax") || given.readers() != 1 ||
      weights.readers() != (zeroes_nan ? 2U : 1U)) {
    return {};
  }
  const size_t rank = weights.term().rank();
  if (softmax_axes(weights.call()) != Order{rank - 1} || given.term().rank() != rank) return {};

  Attention attention;
  const Trace product = trace_scores(weights[0], attention.steps);
  if (!product) return {};
  attention.q = without_scale(product[0], attention.scale);
  attention.k = swap_last_axes(without_scale(product[1], attention.scale));
  attention.v = matmul[1];
  for (Term* term : {&attention.q, &attention.k, &attention.v}) {
    if (term->rank() < 2 || term->rank() > 4 || term->size() == 0) return {};
    *term = build.with_rank(*term, 4);
    if (term->dims[0] != attention.q.dims[0] || term->dims[1] > attention.q.dims[1]) return {};
  }
  simplify_steps(attention);

  const size_t result_rank = std::max(rank, matmul[1].rank());
  Order order = row_major(4 - result_rank);
  for (const size_t axis : matmul.wanted_order(0, result_rank))
    order.push_back(axis + 4 - result_rank);
  const auto [output, log_sum] = attend(build, attention, order, LogSum::wanted);
  // This is 0, but NaN for a row whose Softmax is NaN, as it is where every score is −∞.
  const Term fault = build.apply(Mode::SUB, {log_sum, log_sum});
  if (!zeroes_nan) return build.plus(output, fault);
  return build.where(build.apply(Mode::CMP_EQ, {fault, number(0)}), output, number(0));
}

}  // namespace crosswarp::onnx
