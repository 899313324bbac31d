// Turns a Product into kernels: tiles of kernels/gemm.h, or the loops of kernels/gemm_direct.h
// where a tile would be mostly empty. If k is split, a second kernel adds the parts and runs the
// epilogue.
#pragma once

#include <string>

#include "gpu/products/product.h"
#include "gpu/source/fusion.h"

namespace crosswarp::graph::gpu::products {

/// A product among the nodes that are fused with it.
struct Step {
  const Target& target;
  const Program& program;
  const Nodes& nodes;
  const Product& product;
};

void offer_knobs(const Step& step, Claim& claim);
/// Gives the description for `explain()`.
std::string write_kernels(Source& source, const Step& step, const std::string& epilogue,
                          const KnobChoices& choices);

}  // namespace crosswarp::graph::gpu::products
