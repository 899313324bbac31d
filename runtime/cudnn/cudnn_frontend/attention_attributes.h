#pragma once

#include <functional>

#include "settings.h"

namespace crosswarp::cudnn::graph {

/// It is called once, by the Graph function that adds the attention node.
using AttentionScoreModifier_t =
    std::function<detail::TensorPtr(std::shared_ptr<Graph>, detail::TensorPtr)>;

/// What the forward and backward passes share.
template <class Self>
class Attention_attributes : public Attributes<Self> {
 protected:
  using Tensor_t = detail::TensorPtr;

 public:
  Self& set_attn_scale(const Tensor_t& scale) { return this->with_input("Attn_scale", scale); }
  Self& set_attn_scale(float scale) { return this->with("attn_scale", double{scale}); }
  Self& set_bias(const Tensor_t& bias) { return this->with_input("Bias", bias); }
  Self& set_alibi_mask(bool value) { return this->with("alibi_mask", value); }
  Self& set_padding_mask(bool value) { return this->with("padding_mask", value); }
  Self& set_seq_len_q(const Tensor_t& lengths) { return this->with_input("SEQ_LEN_Q", lengths); }
  Self& set_seq_len_kv(const Tensor_t& lengths) { return this->with_input("SEQ_LEN_KV", lengths); }
  Self& set_sink_token(const Tensor_t& logits) { return this->with_input("SINK_TOKEN", logits); }
  Self& set_rng_dump(const Tensor_t& mask) { return this->with_output("RNG_DUMP", mask); }

  Self& set_diagonal_alignment(DiagonalAlignment_t alignment) {
    return this->with("diagonal_alignment", alignment);
  }
  Self& set_diagonal_band_left_bound(int bound) { return this->with("left_bound", int64_t{bound}); }
  Self& set_diagonal_band_right_bound(int bound) {
    return this->with("right_bound", int64_t{bound});
  }
  Self& set_sliding_window_length(int length) { return set_diagonal_band_left_bound(length); }
  /// True sets the alignment, and a right bound of 0 unless there is one. False changes nothing.
  Self& set_causal_mask(bool value) { return with_diagonal(value, DiagonalAlignment_t::TOP_LEFT); }
  Self& set_causal_mask_bottom_right(bool value) {
    return with_diagonal(value, DiagonalAlignment_t::BOTTOM_RIGHT);
  }

  Self& set_score_mod(AttentionScoreModifier_t modifier) {
    score_mod_ = std::move(modifier);
    return this->self();
  }

 protected:
  Self& with_random_dropout(float probability, const Tensor_t& seed, const Tensor_t& offset) {
    this->put_input("Seed", seed);
    this->put_input("Offset", offset);
    return this->with("dropout_probability", double{probability});
  }
  Self& with_dropout_mask(const Tensor_t& mask, const Tensor_t& scale) {
    // Both only multiply, so NVIDIA's header takes them in either order.
    const bool are_swapped = mask && scale && mask->get_volume() == 1 && scale->get_volume() > 1;
    this->put_input("Dropout_mask", are_swapped ? scale : mask);
    return this->with_input("Dropout_scale", are_swapped ? mask : scale);
  }

 private:
  friend class Graph;

  Self& with_diagonal(bool is_wanted, DiagonalAlignment_t alignment) {
    if (!is_wanted) return this->self();
    if (this->find("right_bound") == nullptr) set_diagonal_band_right_bound(0);
    return set_diagonal_alignment(alignment);
  }

  AttentionScoreModifier_t score_mod_;
};

class SDPA_attributes : public Attention_attributes<SDPA_attributes> {
  using Self = SDPA_attributes;

 public:
  Self& set_generate_stats(bool value) {
    generates_stats_ = value;
    return *this;
  }
  Self& set_is_inference(bool value) { return set_generate_stats(!value); }
  Self& set_logit_max(const Tensor_t& maxima) { return with_output("Max", maxima); }
  Self& set_score_sum_exp(const Tensor_t& sums) { return with_output("Sum_exp", sums); }
  Self& set_block_mask(const Tensor_t& mask) { return with_input("Block_mask", mask); }

  Self& set_dropout(float probability, const Tensor_t& seed, const Tensor_t& offset) {
    return with_random_dropout(probability, seed, offset);
  }
  Self& set_dropout(const Tensor_t& mask, const Tensor_t& scale) {
    return with_dropout_mask(mask, scale);
  }

  Self& set_paged_attention_k_table(const Tensor_t& table) {
    return with_input("Page_table_K", table);
  }
  Self& set_paged_attention_v_table(const Tensor_t& table) {
    return with_input("Page_table_V", table);
  }
  Self& set_paged_attention_max_seq_len_kv(int length) {
    return with("max_seq_len_kv", int64_t{length});
  }
  Self& set_implementation(AttentionImplementation_t hint) { return with("implementation", hint); }

 private:
  friend class Graph;

  bool generates_stats_ = false;
};

template <class Self>
class Attention_backward_attributes : public Attention_attributes<Self> {
 protected:
  using Tensor_t = detail::TensorPtr;

 public:
  Self& set_dbias(const Tensor_t& gradient) { return this->with_output("dBias", gradient); }
  Self& set_dsink_token(const Tensor_t& gradient) {
    return this->with_output("DSINK_TOKEN", gradient);
  }
  Self& set_max_total_seq_len_q(int64_t total) { return this->with("max_total_seq_len_q", total); }
  Self& set_max_total_seq_len_kv(int64_t total) {
    return this->with("max_total_seq_len_kv", total);
  }
  Self& set_deterministic_algorithm(bool value) { return this->with("is_deterministic", value); }

  Self& set_dropout(float probability, const Tensor_t& seed, const Tensor_t& offset) {
    return this->with_random_dropout(probability, seed, offset);
  }
  Self& set_dropout(const Tensor_t& mask, const Tensor_t& scale, const Tensor_t& scale_inv) {
    this->put_input("Dropout_scale_inv", scale_inv);
    return this->with_dropout_mask(mask, scale);
  }

  Self& set_score_mod_bprop(AttentionScoreModifier_t modifier) {
    score_mod_bprop_ = std::move(modifier);
    return this->self();
  }

 private:
  friend class Graph;

  AttentionScoreModifier_t score_mod_bprop_;
};

class SDPA_backward_attributes : public Attention_backward_attributes<SDPA_backward_attributes> {};

/// Its causal masks are switches that false turns off again.
class SDPA_fp8_backward_attributes
    : public Attention_backward_attributes<SDPA_fp8_backward_attributes> {
  using Self = SDPA_fp8_backward_attributes;

 public:
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  Self& set_causal_mask(bool value) {
    is_causal_ = value;
    return *this;
  }
  Self& set_causal_mask_bottom_right(bool value) {
    is_causal_bottom_right_ = value;
    return *this;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  friend class Graph;

  bool is_causal_ = false;
  bool is_causal_bottom_right_ = false;
};

using SDPA_fp8_attributes = SDPA_attributes;
using Scaled_dot_product_flash_attention_attributes = SDPA_attributes;
using Scaled_dot_product_flash_attention_backward_attributes = SDPA_backward_attributes;

}  // namespace crosswarp::cudnn::graph
