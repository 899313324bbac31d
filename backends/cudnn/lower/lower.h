// Lowers nodes to an operation graph: the one that the cuDNN frontend makes of them, as cuDNN's
// engines match patterns.
#pragma once

#include <vector>

#include "cudnn/description.h"
#include "cudnn/gpu.h"

namespace crosswarp::graph::cudnn {

enum class Role : uint8_t {
  none,   ///< cuDNN is not offered it.
  light,  ///< It is fused into a heavy node's loads or stores.
  heavy,
  alone,
};

Role role_of(Op op);

/// The forms to offer cuDNN, best first. `nodes` are in the program's order. It throws where
/// cuDNN's meaning is not the reference's, and beyond cuDNN's known limits.
std::vector<Description> lower(const Program& program, const std::vector<const Node*>& nodes,
                               const Versions& versions);

/// Whether it is attention that draws a dropout mask, of a kind that cuDNN takes in both passes.
bool needs_cudnn_dropout(const Node& node, const Versions& versions);

}  // namespace crosswarp::graph::cudnn
