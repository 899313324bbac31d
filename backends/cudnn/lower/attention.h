// Attention, which cuDNN takes as one "unified" operation in its simplest forms, and otherwise as
// products and pointwise operations. Its engines know those by their exact order and types.
#pragma once

#include "cudnn/lower/lowering.h"

namespace crosswarp::graph::cudnn {

/// Declines what cuDNN gets wrong or refuses late, in either pass.
void check_attention(const Node& node, const Versions& versions);
bool can_be_unified(const Node& node, const Context& context, const Versions& versions);

void lower_unified_attention(Lowering& lowering, const Node& node);
void lower_attention(Lowering& lowering, const Node& node);
void lower_attention_backward(Lowering& lowering, const Node& node);

inline bool is_fp8(const Node& node) { return node.input("Descale_Q") != nullptr; }
inline bool draws_dropout(const Node& node) { return node.real("dropout_probability") > 0; }

/// The steps that both passes have.
class AttentionSteps {
 public:
  AttentionSteps(Lowering& into, const Node& attention);

  Id input(std::string_view port) const { return lowering.of(node.input(port)); }
  /// `no_operand` unless someone reads it.
  Id wanted_output(std::string_view port) const;
  /// A FLOAT with an entry for each query.
  Id row_temporary() const;

  /// These return `value` itself if the other operand is absent.
  Id times(Id value, Id factor) const;
  Id plus(Id value, Id term) const;
  Id apply(const Region* callback, Id value) const;

  /// The scores after the scale, callback, bias, ALiBi and padding mask.
  Id scores(Id keys_transposed) const;
  /// Masks what lies outside the diagonal band.
  Id band(Id value) const;
  /// Draws 1 for each score that dropout keeps, and else 0.
  Id draw_mask() const;
  /// A product of FP8 operands, into `result` and its amax. The names are of ports.
  void scaled_product(Id a, Id b, const Overrides& overrides, const char* descale_a,
                      const char* descale_b, const std::string& result) const;

  Lowering& lowering;
  const Node& node;
  Dims dims;  ///< [B,Hq,Sq,Skv]
  Id attn_scale;
  /// Absent without a padding mask.
  Id query_lengths;
  Id key_lengths;

 private:
  Id index_on(int64_t axis, Id value, DataType compute_type, DataType type) const;
  Id integer(PointwiseMode mode, Id a, Id b) const;
  Id keep_where(Id value, Id condition) const;
  Id alibi(Id value) const;
  Id padding(Id value) const;
  Id right_bound(Id value) const;
  Id left_bound(Id value) const;
  bool is_bottom_right() const;
  int32_t bound(std::string_view name) const;
};

}  // namespace crosswarp::graph::cudnn
