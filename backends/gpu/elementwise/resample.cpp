#include <fmt/format.h>

#include "gpu/elementwise/builders.h"
#include "gpu/elementwise/nest.h"
#include "gpu/source/chain.h"

namespace crosswarp::graph::gpu::elementwise {

std::string add_resample(Source& source, const Step& step) {
  source.include("resample.h");
  const Node& node = anchor_of(step.nodes);
  const Tensor& x = *node.input("X");
  const Tensor& y = *node.output("Y");
  const Dims dims = logical_dims(y);
  const size_t rank = dims.size();
  const auto mode = node.choice<ResampleMode>("mode");
  const Dims& window = node.list("window");
  const int64_t denominator = node.integer("denominator");

  // Windows need the true indices. Threads follow X, which is read more often than Y is written.
  Operand read = operand_of(x, rank);
  read.is_plain = false;
  const Nest nest(dims, read.strides, {read});
  const size_t axis = nest.fastest();
  const int64_t width = axis < 2 ? dividing(dims[axis], best_width({read}, axis)) : 1;
  const Walk runs = nest.runs(width);

  Walk taps;
  for (size_t spatial = rank - 2; spatial-- > 0;) {
    const int64_t count = mode == ResampleMode::NEAREST    ? 1
                          : mode == ResampleMode::BILINEAR ? 2
                                                           : window[spatial];
    taps.stages.push_back({spatial + 2, count});
    source.need_index(2 * (dims[spatial + 2] * node.list("stride")[spatial] + window[spatial] +
                           node.list("pre_padding")[spatial] + 2 * denominator));
  }
  source.need_index(taps.count());

  const std::string problem = source.define(
      Fields()
          .type("T", real_type_of(node))
          .type("X", source.tensor(x))
          .type("Y", add_epilogue(source, step.program, step.nodes, &y))
          .type("Places", add_epilogue(source, step.program, step.nodes, node.output("Index")))
          .type("Runs", runs.type())
          .type("Taps", taps.type())
          .code(fmt::format("static constexpr auto mode = ResampleMode::{};", name_of(mode)))
          .code(fmt::format("static constexpr auto padding = PaddingMode::{};",
                            name_of(node.choice<PaddingMode>("padding_mode"))))
          .list("window", window)
          .list("stride", node.list("stride"))
          .list("pre_padding", node.list("pre_padding"))
          .integer("denominator", denominator)
          .integer("rank", std::ssize(dims))
          .integer("axis", static_cast<int>(axis))
          .integer("width", width)
          .integer("unroll", taps.count() <= 9 ? taps.count() : 4)
          .integer("threads", step.threads));
  source.launch({.blocks = {divide_up(runs.count(), step.threads)}, .threads = step.threads},
                fmt::format("resample<{}>(a);", problem));
  return fmt::format("{} taps, runs of {}", taps.count(), width);
}

}  // namespace crosswarp::graph::gpu::elementwise
