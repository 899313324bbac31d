#include "gpu/elementwise/builders.h"
#include "gpu/elementwise/map.h"

namespace crosswarp::graph::gpu::elementwise {

std::string add_pointwise(Source& source, const Step& step) {
  const Chain chain = whole_chain(step.program, step.nodes);
  Operands operands;
  add_operands(chain, chain.rank, operands);
  const auto make_body = [&](const std::vector<std::string>& accessors) {
    return add_chain(source, chain, "WholeChain", [&](const Tensor& tensor) {
      return accessors[std::ranges::find(operands, &tensor, &Operand::tensor) - operands.begin()];
    });
  };
  return add_map(source, logical_dims(*chain.stored[0]), operands, step.threads, make_body);
}

}  // namespace crosswarp::graph::gpu::elementwise
