#include "cpu/engines.h"

namespace crosswarp::graph::cpu {

std::vector<const Engine*> attention_engines() { return {}; }

}  // namespace crosswarp::graph::cpu
