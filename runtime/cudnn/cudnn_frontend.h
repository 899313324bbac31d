// The graph API of the cuDNN frontend 1.18, over libcrosswarp_graph. It needs C++17.
#pragma once

#include <cudnn.h>

#include "cudnn_frontend/cudnn_functions.h"
#include "cudnn_frontend/graph.h"
#include "cudnn_frontend/score_modifiers.h"
#include "cudnn_frontend_version.h"

// Clients count on getting these through NVIDIA's header.
#include <algorithm>
#include <cassert>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <sstream>
#include <stdexcept>
#include <tuple>
#include <unordered_set>
#if __has_include(<cuda_bf16.h>) && __has_include(<cuda_fp16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace crosswarp::cudnn::detail {
inline size_t get_compiled_version() { return CUDNN_VERSION; }
}  // namespace crosswarp::cudnn::detail
