// The engines of the CPU back end. Each lives as long as the process.
#pragma once

#include <string>
#include <vector>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::cpu {

std::vector<const Engine*> attention_engines();
/// Those of the fused APIs' own operations.
std::vector<const Engine*> fused_api_engines();
/// Matmul and convolution with weights that never change.
std::vector<const Engine*> packed_engines();
/// Any other matmul and convolution.
std::vector<const Engine*> onednn_engines();
/// Norms, reductions, pointwise chains and copies. They take what the others leave.
std::vector<const Engine*> vector_engines();

/// Such as "AVX-512 with bf16, 8 threads".
std::string describe_processor();

}  // namespace crosswarp::graph::cpu
