// Each vector engine is a pair of functions, which answer `Engine::claim` and `Engine::build`.
#pragma once

#include <memory>

#include "cpu/vector/fusion.h"

namespace crosswarp::graph::cpu::vector {

using Claimer = Outcome<Claim>(const Partition& partition, const Node& node);
using Builder = std::unique_ptr<Kernel>(const Program& program, const Nodes& nodes,
                                        const KnobChoices& choices);

Claimer claim_row_norm, claim_norm, claim_reduction, claim_pointwise, claim_copy, claim_pooling;
Builder build_row_norm, build_norm, build_reduction, build_pointwise, build_copy, build_pooling;

}  // namespace crosswarp::graph::cpu::vector
