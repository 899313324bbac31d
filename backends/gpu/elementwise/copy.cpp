// RESHAPE and SLICE where they cannot be views, and CONCATENATE, with a launch for each part.
#include "gpu/elementwise/builders.h"
#include "gpu/elementwise/map.h"

namespace crosswarp::graph::gpu::elementwise {

std::string add_copy(Source& source, const Step& step) {
  const Node& node = *step.nodes[0];
  const Tensor& y = *node.output("Y");
  const size_t rank = y.dims.size();
  Operand to = operand_of(y, rank);
  to.is_written = true;
  const auto copy = [&](const Operand& from, const Dims& dims) {
    return add_map(source, dims, {to, from}, step.threads, [](const auto& accessors) {
      return "Copy<" + accessors[1] + ", " + accessors[0] + ">";
    });
  };
  // Y's layout is laid over X's memory, so each element keeps its offset.
  if (node.op == Op::RESHAPE) return copy({node.input("X"), to.strides}, y.dims);
  if (node.op == Op::SLICE) {
    Operand from = operand_of(*node.input("X"), rank);
    from.start = element_offset(*from.tensor, node.list("starts").data());
    return copy(from, y.dims);
  }
  const int64_t axis = node.integer("axis");
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const Tensor& part = *node.input("IN_" + std::to_string(index));
    copy(operand_of(part, rank), part.dims);
    to.start += part.dims[axis] * y.strides[axis];
  }
  return std::to_string(node.inputs.size()) + " parts";
}

}  // namespace crosswarp::graph::gpu::elementwise
