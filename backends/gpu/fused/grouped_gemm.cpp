// GROUPED_GEMM_SWIGLU, on kernels/swiglu_gemm.h.
#include <fmt/format.h>

#include <numeric>

#include "gpu/fused/builders.h"
#include "gpu/products/tiling.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::gpu::fused_apis {
namespace {

/// A bfloat16 has 8 significant bits: room for the product of any two numbers of one byte.
DataType scaled_type(const Node& node, const char* values, const char* scales) {
  const DataType value = node.input(values)->type;
  const DataType scale = node.input(scales)->type;
  const bool fits = (size_in_bits(value) <= 8 && size_in_bits(scale) <= 8) ||
                    (value == DataType::BFLOAT16 && scale == DataType::FP8_E8M0);
  return fits && real_type(node) == DataType::FLOAT ? DataType::BFLOAT16 : real_type(node);
}

GemmShape grouped_shape(const Target& target, const Node& node) {
  const Dims& a = node.input("A")->dims;
  const int64_t tile_rows = std::min(node.integer("tile_rows"), a[1]);
  const auto is_dense_along_k = [&](const char* port) {
    return access_width(*node.input(port), 2) >= 8 && node.integer("block_size") % 8 == 0;
  };
  return {.batches = std::min(node.input("Tile_experts")->dims[0], divide_up(a[1], tile_rows)),
          .m = tile_rows,
          .n = node.input("B")->dims[1],
          .k = a[2],
          .type = multiplied_type(target, scaled_type(node, "A", "Scale_A"),
                                  scaled_type(node, "B", "Scale_B"), a[2]),
          .has_costly_loads = !is_dense_along_k("A") || !is_dense_along_k("B")};
}

std::string list_accessor(Source& source, const Tensor* list) {
  return list ? source.view(*list, {list->dims[0]}, {list->strides[0]}) : "Absent";
}

/// A run along k stays within a block, and one along the lines within `line_run` of them.
void add_operand(Source& source, Fields& fields, const Node& node, const std::string& port,
                 DataType multiplied, int64_t line_run) {
  const Tensor& values = *node.input(port);
  const size_t axis = fastest_axis(values) == 1 ? 1 : 2;
  const int64_t run = std::gcd(std::gcd(access_width(values, axis), 128 / size_in_bits(multiplied)),
                               axis == 2 ? node.integer("block_size") : line_run);
  const char letter = port == "A" ? 'a' : 'b';
  fields.type(port, source.tensor(values));
  fields.type("Scale" + port, source.tensor(node.input("Scale_" + port)));
  fields.flag(fmt::format("is_{}_along_k", letter), axis == 2);
  fields.integer(fmt::format("{}_run", letter), run);
}

}  // namespace

void offer_grouped_tilings(const Target& target, const Node& node, Claim& claim) {
  offer_tilings(target, grouped_shape(target, node), claim);
}

Built build_grouped_gemm(const Gpu& gpu, const Node& node, const KnobChoices& choices) {
  const GemmShape shape = grouped_shape(gpu.target(), node);
  const Tiling tiling = choose_tiling(gpu.target(), shape, choices);
  const int64_t experts = node.input("B")->dims[0];
  const int64_t pair_run = std::gcd(node.integer("block_columns"), 8);
  const bool quantizes = node.input("Norm_const") != nullptr;
  Tensor unrounded = *node.output("D");
  unrounded.type = real_type(node);
  unrounded.strides = row_major_strides(unrounded.dims);

  Source source(gpu);
  source.include("swiglu_gemm.h");
  const std::string d =
      quantizes ? source.scratch(unrounded.type, unrounded.dims) : source.tensor(node.output("D"));
  Fields fields;
  add_operand(source, fields, node, "A", shape.type, 0);
  add_operand(source, fields, node, "B", shape.type, pair_run);
  fields.type("TileExperts", list_accessor(source, node.input("Tile_experts")));
  fields.type("TileCount", source.tensor(node.input("Tile_count")));
  for (const char* port : {"Alpha", "Prob"})
    fields.type(port, list_accessor(source, node.input(port)));
  for (const char* port : {"C", "Amax"}) fields.type(port, source.tensor(node.output(port)));
  fields.type("D", d);
  fields.type("Peaks", node.output("Amax") ? source.scratch(DataType::INT64, {experts}, Fill::zeros)
                                           : "Absent");
  fields.integer("rows", unrounded.dims[1]).integer("columns", shape.n).integer("depth", shape.k);
  fields.integer("tiles", shape.batches).integer("tile_rows", shape.m).integer("experts", experts);
  for (const char* size : {"block_size", "block_columns"}) fields.integer(size, node.integer(size));
  const std::string name = source.define(fields.integer("pair_run", pair_run));

  const int64_t blocks =
      shape.batches * divide_up(shape.m, tiling.m) * divide_up(shape.n, tiling.n);
  source.launch(tiling.grid(blocks), fmt::format("grouped_gemm_swiglu<{}, {}>(a);", name,
                                                 define_tiling(source, tiling, shape.k)));
  if (node.output("Amax")) {
    const int64_t lanes = gpu.target().lanes;
    source.launch({.blocks = {divide_up(experts, lanes), 1, 1}, .threads = lanes},
                  fmt::format("write_expert_amax<{}>(a);", name));
  }
  if (quantizes) {
    const std::string start = fmt::format("quantize_tiles<{}, ", name);
    launch_quantization(source, node,
                        {unrounded, d, 2, *node.output("D"), *node.output("Scale_row")}, start);
    launch_quantization(
        source, node, {unrounded, d, 1, *node.output("D_col"), *node.output("Scale_col")}, start,
        Fields().type("Groups", list_accessor(source, node.input("Group_offsets"))));
  }
  source.check_on_host([&node](const Call& call) -> Outcome<> {
    const auto tiles = fused::tiles_of(node, call.data);
    return tiles ? Outcome<>() : tiles.error();
  });
  return source.finish(tiling.describe(gpu.target()));
}

}  // namespace crosswarp::graph::gpu::fused_apis
