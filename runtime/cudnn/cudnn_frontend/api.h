// All of cudnn_frontend.h but the vendor's types. It comes after cudnn.h.
#pragma once

#include "../cudnn_frontend_version.h"
#include "cudnn_functions.h"
#include "graph.h"
#include "score_modifiers.h"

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

namespace crosswarp::cudnn::detail {
inline size_t get_compiled_version() { return CUDNN_VERSION; }
}  // namespace crosswarp::cudnn::detail
