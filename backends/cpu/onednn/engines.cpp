#include "cpu/engines.h"

namespace crosswarp::graph::cpu {

std::vector<const Engine*> onednn_engines() { return {}; }

}  // namespace crosswarp::graph::cpu
