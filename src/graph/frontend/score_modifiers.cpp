#include "cudnn_frontend/score_modifiers.h"

#include <algorithm>
#include <limits>

namespace crosswarp::cudnn::graph::attn::score_modifiers {
namespace {

using Mode = PointwiseMode_t;

constexpr int query_axis = 2;
constexpr int key_axis = 3;

/// Every step has its type set, so the graph's defaults cannot round an index or a score.
TensorPtr typed_step(Graph& graph, Pointwise_attributes attributes, DataType_t type,
                     const TensorPtr& a, const TensorPtr& b = nullptr,
                     const TensorPtr& c = nullptr) {
  attributes.set_compute_data_type(type == DataType_t::BOOLEAN ? DataType_t::INT32 : type);
  TensorPtr result = graph.pointwise(a, b, c, attributes);
  result->set_data_type(type);
  return result;
}

TensorPtr real_step(Graph& graph, Mode mode, const TensorPtr& a, const TensorPtr& b = nullptr,
                    const TensorPtr& c = nullptr) {
  return typed_step(graph, Pointwise_attributes().set_mode(mode), DataType_t::FLOAT, a, b, c);
}

TensorPtr integer_step(Graph& graph, Mode mode, const TensorPtr& a, const TensorPtr& b) {
  return typed_step(graph, Pointwise_attributes().set_mode(mode), DataType_t::INT32, a, b);
}

TensorPtr index_on(Graph& graph, const TensorPtr& scores, int axis) {
  return typed_step(graph, Pointwise_attributes().set_mode(Mode::GEN_INDEX).set_axis(axis),
                    DataType_t::INT32, scores);
}

/// No sequence is as long as the limit, so a bound past it masks the same scores.
int32_t bounded(int64_t value) {
  constexpr int64_t limit = std::numeric_limits<int32_t>::max();
  return static_cast<int32_t>(std::clamp(value, -limit, limit));
}

TensorPtr integer_constant(int32_t value) { return std::make_shared<Tensor_attributes>(value); }

/// j - i
TensorPtr key_distance(Graph& graph, const TensorPtr& scores) {
  const TensorPtr keys = index_on(graph, scores, key_axis);
  return integer_step(graph, Mode::SUB, keys, index_on(graph, scores, query_axis));
}

TensorPtr keep_where(Graph& graph, const TensorPtr& scores, const TensorPtr& a, Mode comparison,
                     const TensorPtr& b) {
  const TensorPtr is_kept =
      typed_step(graph, Pointwise_attributes().set_mode(comparison), DataType_t::BOOLEAN, a, b);
  const auto hidden = std::make_shared<Tensor_attributes>(get_negative_inf_value());
  return real_step(graph, Mode::BINARY_SELECT, scores, hidden, is_kept);
}

}  // namespace

float get_negative_inf_value() { return -std::numeric_limits<float>::infinity(); }

TensorPtr bias(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
               const TensorPtr& term) {
  return real_step(*graph, Mode::ADD, scores, term);
}

TensorPtr sliding_window_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                              DiagonalAlignment_t alignment, std::optional<int64_t> left_bound,
                              std::optional<int64_t> right_bound, int64_t s_q, int64_t s_kv,
                              const TensorPtr& seq_len_q, const TensorPtr& seq_len_kv) {
  if (!left_bound && !right_bound) return scores;
  TensorPtr distance = key_distance(*graph, scores);
  if (alignment == DiagonalAlignment_t::BOTTOM_RIGHT) {
    distance = integer_step(*graph, Mode::ADD, distance,
                            seq_len_q ? seq_len_q : integer_constant(bounded(s_q)));
    distance = integer_step(*graph, Mode::SUB, distance,
                            seq_len_kv ? seq_len_kv : integer_constant(bounded(s_kv)));
  }
  TensorPtr masked = scores;
  if (right_bound) {
    masked =
        keep_where(*graph, masked, distance, Mode::CMP_LE, integer_constant(bounded(*right_bound)));
  }
  if (left_bound) {
    masked =
        keep_where(*graph, masked, distance, Mode::CMP_GT, integer_constant(-bounded(*left_bound)));
  }
  return masked;
}

TensorPtr causal_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores) {
  return sliding_window_mask(graph, scores, DiagonalAlignment_t::TOP_LEFT, std::nullopt, 0, 0, 0,
                             nullptr, nullptr);
}

TensorPtr causal_mask_bottom_right(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                                   int64_t s_q, int64_t s_kv, const TensorPtr& seq_len_q,
                                   const TensorPtr& seq_len_kv) {
  return sliding_window_mask(graph, scores, DiagonalAlignment_t::BOTTOM_RIGHT, std::nullopt, 0, s_q,
                             s_kv, seq_len_q, seq_len_kv);
}

TensorPtr padding_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                       const TensorPtr& seq_len_kv, const TensorPtr& seq_len_q) {
  const TensorPtr rows =
      keep_where(*graph, scores, index_on(*graph, scores, query_axis), Mode::CMP_LT, seq_len_q);
  return keep_where(*graph, rows, index_on(*graph, scores, key_axis), Mode::CMP_LT, seq_len_kv);
}

TensorPtr alibi_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                     TensorPtr& slopes, int64_t heads, int64_t& slopes_bytes) {
  slopes = graph->tensor(Tensor_attributes()
                             .set_name("alibi_slopes")
                             .set_dim({1, heads, 1, 1})
                             .set_stride({heads, 1, 1, 1})
                             .set_data_type(DataType_t::FLOAT));
  slopes_bytes = heads * int64_t{sizeof(float)};
  return bias(graph, scores, real_step(*graph, Mode::MUL, key_distance(*graph, scores), slopes));
}

TensorPtr Softcap::forward(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                           const TensorPtr& cap) {
  tanh_input_ = real_step(*graph, Mode::DIV, scores, cap);
  return real_step(*graph, Mode::MUL, real_step(*graph, Mode::TANH_FWD, tanh_input_), cap);
}

/// The cap divides inside and multiplies outside, so it drops out of the gradient.
TensorPtr Softcap::backward(const std::shared_ptr<Graph>& graph, const TensorPtr& gradient,
                            const TensorPtr& /*cap*/) {
  return real_step(*graph, Mode::TANH_BWD, gradient, tanh_input_);
}

}  // namespace crosswarp::cudnn::graph::attn::score_modifiers
