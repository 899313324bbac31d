// A few rows times large weights that lie as a linear layer keeps them, with the depth fastest.
// Packing the weights would take as long as the product. So this computes the transpose: the rows
// are packed, once, and the weights stream past them straight from memory.
#pragma once

#include "cpu/onednn/matmul_results.h"

namespace crosswarp::graph::cpu::onednn {

/// `request` is that of the product as it is written.
bool suits_streaming(const MatmulPattern& pattern, const TileRequest& request);
BuiltKernel build_streamed(const Program& program, const Nodes& nodes, const MatmulPattern& pattern,
                           const TileRequest& request);

}  // namespace crosswarp::graph::cpu::onednn
