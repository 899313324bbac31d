#include "cpu/engines.h"

namespace crosswarp::graph::cpu {

std::vector<const Engine*> vector_engines() { return {}; }

}  // namespace crosswarp::graph::cpu
