// The steps of a random graph for BN_FINALIZE and the fused APIs. Most make inputs of their own, as
// they round to a few bits or choose among scores.
#include <algorithm>
#include <cmath>

#include "random_graph.h"

namespace crosswarp::graph::test {
namespace fused_steps {
namespace {

using enum DataType;

/// The fused APIs take no integers as values.
TensorPtr reals(Sketch& sketch, const Dims& dims, DataType type = NOT_SET, double low = -1,
                double high = 1) {
  return sketch.graph.fill_between(sketch.graph.input(dims, sketch.strides_for(dims), type), low,
                                   high);
}

void maybe_tile(Dice& dice, Tensor& scales) {
  if (!dice.one_in(3)) scales.reordering = Reordering::F8_128x4;
}

std::vector<double> draws(Dice& dice, int64_t count, int64_t most) {
  std::vector<double> numbers(count);
  for (double& number : numbers) number = static_cast<double>(dice.between(0, most));
  return numbers;
}

/// From 0 to `rows`, so that every row is in a sequence. One may be empty.
std::vector<double> cuts(Dice& dice, int64_t sequences, int64_t rows) {
  std::vector<double> offsets = draws(dice, sequences + 1, rows);
  std::sort(offsets.begin(), offsets.end());
  offsets.front() = 0;
  offsets.back() = static_cast<double>(rows);
  return offsets;
}

void add_selection(Sketch& sketch, Ports inputs, int64_t shortest) {
  Dice& dice = sketch.dice;
  const Dims q = inputs["Q"]->dims;
  const int64_t heads = inputs["K"]->dims[1];
  const int64_t size = dice.pick({4, 13, 16, 64});
  const int64_t top = dice.between(1, 4);
  inputs["Block_indices"] =
      sketch.integers({q[0], heads, q[2], top}, draws(dice, 37, (shortest - 1) / size));
  inputs["Block_counts"] = sketch.integers({q[0], heads, q[2], 1}, draws(dice, 11, top));
  for (const auto& [port, result] : sketch.graph.add_all(
           Op::NSA_SELECTION, inputs, {"O", "Sum_exp", "Max"}, {{"block_size", size}})) {
    sketch.graph.output(result, port == "O" ? NOT_SET : FLOAT);
  }
}

void add_top_k(Sketch& sketch, Ports inputs) {
  Dice& dice = sketch.dice;
  const Dims q = inputs["Q"]->dims;
  inputs["LSE"] = reals(sketch, {q[0], q[1], q[2], 1}, FLOAT);
  const int64_t stride = dice.between(1, 2);
  const Ports results = sketch.graph.add_all(Op::NSA_TOP_K, inputs, {"Scores", "Indices"},
                                             {{"k", dice.between(1, 9)},
                                              {"block_size", stride * dice.between(1, 3)},
                                              {"compress_stride", stride}});
  sketch.graph.output(results.at("Scores"), FLOAT);
  sketch.graph.output(results.at("Indices"), INT32);
}

}  // namespace
}  // namespace fused_steps

void finalize_step(Sketch& sketch, const Value& x) {
  if (x.dims().size() < 3) return;
  GraphBuilder& graph = sketch.graph;
  Ports inputs = graph.add_all(Op::GENSTATS, {{"X", x.tensor}}, {"SUM", "SQ_SUM"});
  for (const auto& [port, sums] : inputs) sums->type = graph.ir.context.compute_type;
  Dims dims(x.dims().size(), 1);
  dims[1] = x.dims()[1];
  const int64_t count = volume(x.dims()) / dims[1];
  inputs["SCALE"] = sketch.input(dims);
  inputs["BIAS"] = sketch.input(dims);
  inputs["EPSILON"] = graph.constant(0.25);
  inputs["ACCUM_COUNT"] = sketch.integers({1}, {static_cast<double>(count)}, DataType::INT64);
  std::vector<std::string> outputs{"EQ_SCALE", "EQ_BIAS", "MEAN", "INV_VARIANCE"};
  if (sketch.dice.one_in(2)) {
    inputs["PREV_RUNNING_MEAN"] = sketch.input(dims);
    inputs["PREV_RUNNING_VAR"] = sketch.input(dims, 0.5, 1);
    inputs["MOMENTUM"] = graph.constant(0.125);
    outputs.insert(outputs.end(), {"NEXT_RUNNING_MEAN", "NEXT_RUNNING_VAR"});
  }
  sketch.keep(graph.add_all(Op::BN_FINALIZE, inputs, outputs).at("EQ_SCALE"), 2);
}

void fused_quantize_step(Sketch& sketch, const Value& x) {
  using namespace fused_steps;
  Dice& dice = sketch.dice;
  GraphBuilder& graph = sketch.graph;
  const Ports results = graph.add_all(
      Op::FUSED_QUANTIZE,
      {{"X", reals(sketch, x.dims(), NOT_SET, -9, 9)}, {"Norm_const", graph.constant(0.75)}},
      {"Y", "scale"}, {{"block_size", dice.pick<int64_t>({5, 16, 32})}});
  graph.output(results.at("Y"), dice.pick({FP8_E4M3, FP8_E5M2, FP4_E2M1}),
               sketch.strides_for(x.dims()));
  graph.output(results.at("scale"), dice.pick({FP8_E8M0, FP8_E4M3, FLOAT}));
  if (x.dims().size() > 1) maybe_tile(dice, *results.at("scale"));
  sketch.settle();
}

void grouped_gemm_step(Sketch& sketch, const Value& /*x*/) {
  using namespace fused_steps;
  Dice& dice = sketch.dice;
  GraphBuilder& graph = sketch.graph;
  const int64_t block = dice.pick({16, 32});
  const int64_t tile_rows = dice.pick({32, 64, 128});
  const int64_t m = sketch.length(200);
  const int64_t k = sketch.length(70);
  const int64_t n = 64 * dice.between(1, 2);
  const int64_t experts = dice.between(1, 3);
  const int64_t tiles = (m + tile_rows - 1) / tile_rows;
  const DataType type = dice.pick({NOT_SET, FP8_E4M3, FP4_E2M1});
  const DataType scale_type = dice.pick({FP8_E8M0, FP8_E4M3});
  const auto scales = [&](int64_t batches, int64_t rows) {
    TensorPtr tensor = graph.input({batches, rows, (k + block - 1) / block}, {}, scale_type);
    maybe_tile(dice, *tensor);
    return graph.fill_between(tensor, 0.25, 1);
  };
  Ports inputs{{"A", reals(sketch, {1, m, k}, type)},
               {"B", reals(sketch, {experts, n, k}, type)},
               {"Scale_A", scales(1, m)},
               {"Scale_B", scales(experts, n)},
               {"Tile_experts", sketch.integers({tiles}, draws(dice, tiles, experts - 1))},
               {"Tile_count", sketch.integers({1}, {static_cast<double>(dice.between(1, tiles))})},
               {"Alpha", reals(sketch, {experts}, FLOAT)}};
  if (dice.one_in(2)) inputs["Prob"] = reals(sketch, {m, 1, 1}, FLOAT);
  std::vector<std::string> outputs{"C", "D"};
  if (dice.one_in(2)) outputs.emplace_back("Amax");
  const bool quantizes = dice.one_in(2);
  if (quantizes) {
    inputs["Norm_const"] = graph.constant(0.75);
    outputs.insert(outputs.end(), {"Scale_row", "D_col", "Scale_col"});
  }
  for (const auto& [port, result] :
       graph.add_all(Op::GROUPED_GEMM_SWIGLU, inputs, outputs,
                     {{"block_size", block}, {"tile_rows", tile_rows}})) {
    const bool is_scale = port.starts_with("Scale");
    graph.output(result, is_scale ? FP8_E8M0 : quantizes || port == "Amax" ? FLOAT : NOT_SET);
    if (is_scale) maybe_tile(dice, *result);
  }
  sketch.settle();
}

void sparse_attention_step(Sketch& sketch, const Value& /*x*/) {
  using namespace fused_steps;
  Dice& dice = sketch.dice;
  GraphBuilder& graph = sketch.graph;
  const Op op = dice.pick({Op::NSA_SELECTION, Op::NSA_COMPRESSION, Op::NSA_TOP_K});
  const bool is_packed = dice.one_in(2);
  const int64_t batches = is_packed ? 1 : dice.between(1, 2);
  const int64_t heads = dice.between(1, 2);
  const int64_t queries = 16 + sketch.length(70);
  const int64_t keys = op == Op::NSA_SELECTION ? queries : sketch.length(queries);
  const int64_t depth = sketch.length(70);
  Ports inputs{{"Q", reals(sketch, {batches, heads * dice.pick({1, 2, 4}), queries, depth})},
               {"K", reals(sketch, {batches, heads, keys, depth})},
               {"Attn_scale", graph.constant(3 / std::sqrt(static_cast<double>(depth) + 2))}};
  int64_t shortest = keys;
  if (is_packed) {
    const std::vector<double> offsets = cuts(dice, 3, queries);
    inputs["Offsets_Q"] = sketch.integers({4}, offsets);
    inputs["Offsets_KV"] = sketch.integers({4}, keys == queries ? offsets : cuts(dice, 3, keys));
    for (size_t next = 1; next < offsets.size(); ++next) {
      const auto length = static_cast<int64_t>(offsets[next] - offsets[next - 1]);
      if (length > 0) shortest = std::min(shortest, length);
    }
  }
  if (op != Op::NSA_TOP_K) {
    inputs["V"] = reals(sketch, {batches, heads, keys, dice.one_in(3) ? sketch.length(70) : depth});
  }
  if (op == Op::NSA_SELECTION) add_selection(sketch, inputs, shortest);
  if (op == Op::NSA_TOP_K) add_top_k(sketch, inputs);
  if (op == Op::NSA_COMPRESSION) {
    if (dice.one_in(2)) inputs["Scale_O"] = graph.constant(1.5);
    for (const auto& [port, result] : graph.add_all(op, inputs, {"O", "Stats"})) {
      graph.output(result, port == "O" ? NOT_SET : FLOAT);
    }
  }
  sketch.settle();
}

}  // namespace crosswarp::graph::test
