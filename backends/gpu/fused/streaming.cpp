// SWIGLU and FUSED_QUANTIZE, on the norms' sweeps.
#include <fmt/format.h>

#include <numeric>

#include "gpu/fused/builders.h"
#include "gpu/norms/sweep.h"
#include "gpu/source/chain.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::gpu::fused_apis {

DataType real_type(const Node& node) {
  const auto is_double = [](const auto& port) {
    return port.second->type == DataType::DOUBLE && !port.second->is_pass_by_value;
  };
  return node.compute_type == DataType::DOUBLE || std::ranges::any_of(node.inputs, is_double) ||
                 std::ranges::any_of(node.outputs, is_double)
             ? DataType::DOUBLE
             : DataType::FLOAT;
}

Built build_swiglu(const Gpu& gpu, const Program& program, const Nodes& claim) {
  const Node& node = anchor_of(claim);
  const Tensor& y = *node.output("Y");
  const int64_t block_columns = node.integer("block_columns");
  norms::Space space = norms::space_of(y, real_type(node));
  const size_t axis = space.order[0];
  if (y.strides[axis] == 1) {
    space.width = space.widest_run(axis + 1 == y.dims.size() ? block_columns : y.dims[axis]);
  }
  const norms::Sweep sweep = norms::final_sweep(gpu.target(), space, y.dims);

  Source source(gpu);
  source.include("swiglu.h");
  Fields fields;
  fields.type("X", add_prologue(source, program, claim, node.input("X")));
  fields.type("Y", add_epilogue(source, program, claim, &y));
  const std::string name = source.define(fields.integer("block_columns", block_columns));
  source.launch(sweep.grid(), fmt::format("swiglu<{}, {}>(a);", name, sweep.define(source)));
  return source.finish(fmt::format("runs of {}", space.width));
}

void launch_quantization(Source& source, const Node& node, const Quantization& pass,
                         std::string_view start, Fields more) {
  const Dims& dims = pass.layout.dims;
  const int64_t block_size = node.integer("block_size");
  norms::Space space = norms::space_of(pass.layout, real_type(node));
  if (const size_t fastest = space.order[0]; pass.layout.strides[fastest] == 1) {
    space.width = space.widest_run(std::gcd(dims[fastest], fastest == pass.axis ? block_size : 0));
  }
  // The axis counts blocks, and a new last one runs within a block.
  space.dims[pass.axis] = divide_up(dims[pass.axis], block_size);
  Dims blocks = space.dims;
  blocks.push_back(1);
  space.dims.push_back(std::min(block_size, dims[pass.axis]));
  space.order.insert(std::ranges::find(space.order, pass.axis), dims.size());
  const norms::Sweep sweep = norms::final_sweep(source.target(), space, blocks);

  source.include("swiglu.h");
  more.type("X", pass.values).type("Y", source.tensor(pass.result));
  more.type("Scale", source.tensor(pass.scales))
      .type("Norm", source.tensor(node.input("Norm_const")));
  more.integer("axis", static_cast<int64_t>(pass.axis)).integer("extent", dims[pass.axis]);
  more.integer("block_size", block_size);
  more.integer("limit", static_cast<int64_t>(fused::quantized_limit(pass.result.type)));
  const std::string name = source.define(more);
  source.launch(sweep.grid(), fmt::format("{}{}, {}>(a);", start, name, sweep.define(source)));
}

Built build_quantize(const Gpu& gpu, const Program& program, const Nodes& claim) {
  const Node& node = anchor_of(claim);
  const Tensor& x = *node.input("X");
  Source source(gpu);
  launch_quantization(source, node,
                      {x, add_prologue(source, program, claim, &x), x.dims.size() - 1,
                       *node.output("Y"), *node.output("scale")},
                      "quantize<");
  return source.finish(fmt::format("blocks of {}", node.integer("block_size")));
}

}  // namespace crosswarp::graph::gpu::fused_apis
