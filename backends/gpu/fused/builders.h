// The kernels of the fused APIs' operations.
#pragma once

#include "gpu/source/fusion.h"
#include "gpu/source/source.h"

namespace crosswarp::graph::gpu::fused_apis {

using Built = Outcome<std::unique_ptr<Kernel>>;

Built build_swiglu(const Gpu& gpu, const Program& program, const Nodes& claim);
Built build_quantize(const Gpu& gpu, const Program& program, const Nodes& claim);
/// Selection, compression and top-k.
Built build_nsa(const Gpu& gpu, const Program& program, const Nodes& claim);

void offer_grouped_tilings(const Target& target, const Node& node, Claim& claim);
Built build_grouped_gemm(const Gpu& gpu, const Node& node, const KnobChoices& choices);

/// DOUBLE if the compute type is, or one of the node's tensors other than a scalar; else FLOAT.
DataType real_type(const Node& node);

/// One pass of `quantize_blocks` in kernels/swiglu.h.
struct Quantization {
  const Tensor& layout;  ///< The dims and strides that threads follow.
  std::string values;    ///< The accessor of what is quantized.
  size_t axis;
  const Tensor& result;
  const Tensor& scales;
};

/// Launches `start` followed by "Q, S>(a)", where Q also has the members in `more`.
void launch_quantization(Source& source, const Node& node, const Quantization& pass,
                         std::string_view start, Fields more = {});

}  // namespace crosswarp::graph::gpu::fused_apis
