#include <numbers>

#include "graph/reference/families.h"

namespace crosswarp::graph::reference {

void run_rng(const Operands& operands) {
  const auto distribution = operands.node.choice<Distribution>("distribution");
  const double probability = operands.node.real("bernoulli_probability");
  const uint64_t key = operands.random_key();
  Values values(volume(operands.dims("Y")));
  for (size_t at = 0; at < values.size(); ++at) {
    if (distribution == Distribution::NORMAL) {
      // Box and Muller's transform.
      const double radius = std::sqrt(-2 * std::log(1.0 - random_uniform(key, 2 * at)));
      values[at] = radius * std::cos(2 * std::numbers::pi * random_uniform(key, 2 * at + 1));
    } else if (distribution == Distribution::BERNOULLI) {
      // This way round, it is the mask of a dropout with the same seed and offset.
      values[at] = random_uniform(key, at) >= 1 - probability;
    } else {
      values[at] = random_uniform(key, at);
    }
  }
  operands.write("Y", values);
}

}  // namespace crosswarp::graph::reference
