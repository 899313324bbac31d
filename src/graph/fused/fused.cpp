#include "graph/fused/fused.h"

#include "graph/fused/loops.h"
#include "graph/operations.h"

namespace crosswarp::graph {

Signature fused_signature_of(Op op) {
  switch (op) {
    case Op::SWIGLU:
      // On the last axis, blocks of values and blocks of gates alternate.
      return {"X", "Y", "block_columns:integer=32"};
    case Op::FUSED_QUANTIZE:
      // Blocks run along the last axis. `fused::block_scale` has the rule.
      return {"X Norm_const", "Y scale", "block_size:integer"};
    case Op::GROUPED_GEMM_SWIGLU:
      // A is [1,M,K] and B [E,N,K]. Rows past the first Tile_count tiles are not written.
      return {"A B Scale_A Scale_B Tile_experts Tile_count Alpha Prob? Norm_const? Group_offsets?",
              "C D Amax? Scale_row? D_col? Scale_col?",
              "block_size:integer tile_rows:integer block_columns:integer=32"};

    // Q, K, V and O are [B,H,S,D]. With offsets B is 1, and they cut S into sequences.
    case Op::NSA_SELECTION:
      return {"Q K V Attn_scale Block_indices Block_counts Offsets_Q? Offsets_KV?",
              "O Sum_exp? Max?", "block_size:integer=64"};
    case Op::NSA_COMPRESSION:
      return {"Q K V Attn_scale Scale_O? Offsets_Q? Offsets_KV?", "O Stats?", ""};
    case Op::NSA_TOP_K:
      return {"Q K LSE Attn_scale Offsets_Q? Offsets_KV?", "Scores Indices",
              "k:integer=16 block_size:integer=64 compress_stride:integer=32"};
    default:
      return {};
  }
}

Outcome<> fused::run(const Node& node, std::span<void* const> data) {
  switch (node.op) {
    case Op::SWIGLU:
      return run_swiglu(node, data.data());
    case Op::FUSED_QUANTIZE:
      return run_quantize(node, data.data());
    case Op::GROUPED_GEMM_SWIGLU:
      return run_grouped_gemm(node, data.data());
    case Op::NSA_TOP_K:
      return run_top_k(node, data.data());
    default:
      return run_sparse_attention(node, data.data());
  }
}

}  // namespace crosswarp::graph
