#include <fmt/format.h>

#include "gpu/elementwise/builders.h"
#include "gpu/elementwise/nest.h"
#include "gpu/source/chain.h"

namespace crosswarp::graph::gpu::elementwise {

std::string add_quantize(Source& source, const Step& step) {
  source.include("quantize.h");
  const Node& node = anchor_of(step.nodes);
  const Tensor& x = *node.input("X");
  const Tensor& y = *node.output("Y");
  const Tensor& scale = *node.output("scale");
  const auto axis = static_cast<size_t>(node.integer("axis"));
  const int64_t block_size = std::min(node.integer("block_size"), x.dims[axis]);

  Operand read = operand_of(x, x.dims.size());
  read.is_plain = false;
  const Walk scales = Nest(scale.dims, read.strides, {read}).runs(1);
  const int64_t width =
      dividing(block_size | x.dims[axis], best_width({read, operand_of(y, y.dims.size())}, axis));
  // Neighbouring lanes share a block if it is contiguous. Else they take neighbouring blocks.
  const int64_t runs = block_size / width;
  const int64_t along = read.fastest_axis(x.dims) == axis
                            ? std::min<int64_t>(power_above(runs), source.target().lanes)
                            : 1;
  source.need_index(scales.count() * along);
  source.need_index(scale.dims[axis] * block_size);

  // A float's quotient is rounded twice, which could only show with so precise a scale.
  const std::string real = size_in_bits(scale.type) >= 32 ? "double" : real_type_of(node);
  const std::string problem =
      source.define(Fields()
                        .type("T", real)
                        .type("X", add_prologue(source, step.program, step.nodes, &x))
                        .type("Y", source.tensor(y))
                        .type("Scale", source.tensor(scale))
                        .type("Scales", scales.type())
                        .list("dim", x.dims)
                        .real("largest_y", largest_finite(y.type))
                        .real("largest_scale", largest_finite(scale.type))
                        .integer("rank", std::ssize(x.dims))
                        .integer("axis", static_cast<int>(axis))
                        .integer("block_size", block_size)
                        .integer("width", width)
                        .integer("along", along)
                        .integer("unroll", std::min<int64_t>(divide_up(runs, along), 4))
                        .integer("threads", step.threads));
  source.launch(
      {.blocks = {divide_up(scales.count() * along, step.threads)}, .threads = step.threads},
      fmt::format("quantize<{}>(a);", problem));
  return fmt::format("runs of {}, {} threads for each scale", width, along);
}

}  // namespace crosswarp::graph::gpu::elementwise
