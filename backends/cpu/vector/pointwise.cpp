// Pointwise nodes of one shape, in one pass.
#include "cpu/vector/engines.h"
#include "cpu/vector/stages.h"

namespace crosswarp::graph::cpu::vector {

Outcome<Claim> claim_pointwise(const Partition& partition, const Node& node) {
  if (auto checked = check_pointwise(partition.program(), node); !checked) return checked.error();
  Nodes nodes{&node};
  add_neighbours(partition, nodes);
  return tiled_claim(std::move(nodes), result_of(node));
}

std::unique_ptr<Kernel> build_pointwise(const Program& program, const Nodes& nodes,
                                        const KnobChoices& choices) {
  const Tensor& last = result_of(*nodes.back());
  auto stages = std::make_unique<Stages>(program, nodes, last, choices);
  ChainBuilder chain = stages->new_chain();
  chain.store_results();
  stages->add_sweep(chain, last.dims);
  return stages;
}

}  // namespace crosswarp::graph::cpu::vector
