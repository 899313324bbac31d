// The ports and attributes of each operation. Stored graphs hold these names.
#include "graph/operations.h"

namespace crosswarp::graph {

Signature signature_of(Op op) {
  constexpr std::string_view window =
      "pre_padding:list post_padding:list stride:list dilation:list "
      "mode:ConvolutionMode=CROSS_CORRELATION";
  switch (op) {
    case Op::POINTWISE:
      // A backward mode takes the loss, then the forward input. BINARY_SELECT's mask is IN_2.
      return {"IN_0 IN_1? IN_2?", "OUT_0",
              "mode:PointwiseMode axis:integer? relu_lower_clip:real? relu_upper_clip:real? "
              "relu_lower_clip_slope:real? swish_beta:real? elu_alpha:real? softplus_beta:real?"};
    case Op::REDUCTION:
      return {"X", "Y", "mode:ReductionMode is_deterministic:flag=false"};
    case Op::MATMUL:
      return {"A B M_override? N_override? K_override?", "C", "padding:real=0"};
    case Op::MOE_GROUPED_MATMUL:
      return {"Token Weight FirstTokenOffset TokenIndex? TokenKs?", "Output",
              "mode:MoeMode=NONE top_k:integer=0"};

    case Op::CONV_FPROP:
      return {"X W", "Y", window};
    case Op::CONV_DGRAD:
      return {"DY W", "DX", window};
    case Op::CONV_WGRAD:
      return {"DY X", "DW", window};
    case Op::GENSTATS:
      return {"X", "SUM SQ_SUM", ""};

    case Op::LAYERNORM:
    case Op::ADALAYERNORM:
    case Op::INSTANCENORM:
      return {"X SCALE BIAS? EPSILON", "Y MEAN? INV_VARIANCE?", "phase:NormPhase"};
    case Op::RMSNORM:
      return {"X SCALE BIAS? EPSILON", "Y INV_VARIANCE?", "phase:NormPhase"};
    case Op::BATCHNORM:
      return {"X SCALE BIAS EPSILON PREV_RUNNING_MEAN? PREV_RUNNING_VAR? MOMENTUM? PEER_STATS_*",
              "Y MEAN INV_VARIANCE NEXT_RUNNING_MEAN? NEXT_RUNNING_VAR?", ""};
    case Op::BATCHNORM_INFERENCE:
      return {"X MEAN INV_VARIANCE SCALE BIAS", "Y", ""};
    case Op::LAYERNORM_BACKWARD:
    case Op::ADALAYERNORM_BACKWARD:
    case Op::INSTANCENORM_BACKWARD:
      // Without saved statistics, they are computed again from X and EPSILON.
      return {"DY X SCALE MEAN? INV_VARIANCE? EPSILON?", "DX DSCALE DBIAS?", ""};
    case Op::RMSNORM_BACKWARD:
      return {"DY X SCALE INV_VARIANCE", "DX DSCALE DBIAS?", ""};
    case Op::BATCHNORM_BACKWARD:
      return {"DY X SCALE MEAN INV_VARIANCE PEER_STATS_*", "DX DSCALE DBIAS", ""};
    case Op::BN_FINALIZE:
      return {
          "SUM SQ_SUM SCALE BIAS EPSILON ACCUM_COUNT PREV_RUNNING_MEAN? PREV_RUNNING_VAR? "
          "MOMENTUM?",
          "EQ_SCALE EQ_BIAS MEAN INV_VARIANCE NEXT_RUNNING_MEAN? NEXT_RUNNING_VAR?", ""};
    case Op::DBN_WEIGHT:
      return {"DY X SCALE MEAN INV_VARIANCE", "DSCALE DBIAS EQ_SCALE_DY EQ_SCALE_X EQ_BIAS", ""};

    case Op::RESHAPE:
      return {"X", "Y", ""};
    case Op::SLICE:
      // Validation resolves a negative bound, which counts from the end, and a stop of INT64_MAX.
      // Validation resolves negative and open bounds, and keeps the given ones for other shapes.
      return {"X", "Y", "starts:list stops:list clamps:flag? given_starts:list? given_stops:list?"};
    case Op::CONCATENATE:
      return {"IN_*", "Y", "axis:integer in_place_index:integer?"};
    case Op::RESAMPLE:
      // The window, stride and paddings are numerators over `denominator`.
      return {"X", "Y Index?",
              "mode:ResampleMode padding_mode:PaddingMode window:list stride:list "
              "pre_padding:list post_padding:list denominator:integer=1"};
    case Op::RNG:
      return {"Seed? Offset?", "Y",
              "distribution:Distribution bernoulli_probability:real? seed:integer?"};
    case Op::BLOCK_SCALE_QUANTIZE:
      return {"X", "Y scale", "block_size:integer axis:integer? transpose:flag=false"};
    case Op::BLOCK_SCALE_DEQUANTIZE:
      return {"X scale", "Y", "block_size:list is_negative_scale:flag=false"};

    case Op::SDPA:
      // K is [B,Hk,Skv,D]. A causal mask is a right bound of 0. Descale_Q marks the FP8 form.
      return {
          "Q K V Attn_scale? Bias? SEQ_LEN_Q? SEQ_LEN_KV? Seed? Offset? Dropout_mask? "
          "Dropout_scale? Page_table_K? Page_table_V? Block_mask? SINK_TOKEN? Descale_Q? "
          "Descale_K? Descale_V? Descale_S? Scale_S? Scale_O?",
          "O Stats? Max? Sum_exp? RNG_DUMP? Amax_S? Amax_O?",
          "attn_scale:real=1 alibi_mask:flag=false padding_mask:flag=false left_bound:integer? "
          "right_bound:integer? diagonal_alignment:DiagonalAlignment=TOP_LEFT "
          "dropout_probability:real? max_seq_len_kv:integer? "
          "implementation:AttentionImplementation=AUTO"};
    case Op::SDPA_BACKWARD:
      return {
          "Q K V O dO Stats Attn_scale? Bias? SEQ_LEN_Q? SEQ_LEN_KV? Seed? Offset? "
          "Dropout_mask? Dropout_scale? Dropout_scale_inv? SINK_TOKEN? Descale_Q? Descale_K? "
          "Descale_V? Descale_O? Descale_dO? Descale_S? Descale_dP? Scale_S? Scale_dQ? "
          "Scale_dK? Scale_dV? Scale_dP?",
          "dQ dK dV dBias? RNG_DUMP? DSINK_TOKEN? Amax_dQ? Amax_dK? Amax_dV? Amax_dP?",
          "attn_scale:real=1 alibi_mask:flag=false padding_mask:flag=false left_bound:integer? "
          "right_bound:integer? diagonal_alignment:DiagonalAlignment=TOP_LEFT "
          "dropout_probability:real? max_total_seq_len_q:integer? "
          "max_total_seq_len_kv:integer? is_deterministic:flag=false"};

    default:
      return fused_signature_of(op);
  }
}

}  // namespace crosswarp::graph
