#include "cpu/engines.h"

namespace crosswarp::graph::cpu {

std::vector<const Engine*> fused_api_engines() { return {}; }

}  // namespace crosswarp::graph::cpu
