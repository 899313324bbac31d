// Parts for attention's score callbacks. Each takes the scores, [B,H,Sq,Skv], and returns new ones.
#pragma once

#include "graph.h"

namespace crosswarp::cudnn::graph::attn::score_modifiers {

using detail::TensorPtr;

float get_negative_inf_value();

TensorPtr bias(const std::shared_ptr<Graph>& graph, const TensorPtr& scores, const TensorPtr& term);

/// Keeps d - left_bound < j <= d + right_bound, where d is the row's diagonal. For BOTTOM_RIGHT,
/// `seq_len_q` and `seq_len_kv` give each batch's lengths; where one is null, `s_q` or `s_kv` does.
TensorPtr sliding_window_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                              DiagonalAlignment_t alignment, std::optional<int64_t> left_bound,
                              std::optional<int64_t> right_bound, int64_t s_q, int64_t s_kv,
                              const TensorPtr& seq_len_q, const TensorPtr& seq_len_kv);
TensorPtr causal_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores);
TensorPtr causal_mask_bottom_right(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                                   int64_t s_q, int64_t s_kv, const TensorPtr& seq_len_q,
                                   const TensorPtr& seq_len_kv);
TensorPtr padding_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                       const TensorPtr& seq_len_kv, const TensorPtr& seq_len_q);

/// Makes `slopes` a new FLOAT input with a value for each head: see `detail::get_alibi_slope`.
TensorPtr alibi_mask(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                     TensorPtr& slopes, int64_t heads, int64_t& slopes_bytes);

/// cap·tanh(scores / cap), and its gradient. Both callbacks of a backward pass use one object.
class Softcap {
 public:
  TensorPtr forward(const std::shared_ptr<Graph>& graph, const TensorPtr& scores,
                    const TensorPtr& cap);
  TensorPtr backward(const std::shared_ptr<Graph>& graph, const TensorPtr& gradient,
                     const TensorPtr& cap);

 private:
  TensorPtr tanh_input_;
};

}  // namespace crosswarp::cudnn::graph::attn::score_modifiers
