// The kernels of this folder. Each runs one node, of types that floats hold. A builder does little
// work, so an engine claims a node by trying to build it.
#pragma once

#include <memory>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::cpu::fused_api {

using Built = Outcome<std::unique_ptr<Kernel>>;

/// Declines a 4-bit result unless its rows are whole bytes, which threads can write side by side.
Outcome<> check_whole_bytes(const std::string& port, const Tensor& result);

Built build_swiglu(const Node& node);
Built build_dequantize(const Node& node);
/// BLOCK_SCALE_QUANTIZE and FUSED_QUANTIZE.
Built build_quantize(const Node& node);
Built build_grouped_gemm(const Node& node);
/// NSA_SELECTION and NSA_COMPRESSION.
Built build_sparse_attention(const Node& node);
Built build_top_k(const Node& node);

}  // namespace crosswarp::graph::cpu::fused_api
