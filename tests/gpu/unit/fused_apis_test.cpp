// The generated kernels of the fused APIs' operations against the reference.
#include <random>

#include "gpu_test.h"

namespace crosswarp::graph::test::gpu_fused_apis {
namespace {

using enum DataType;

::testing::AssertionResult agrees(GraphBuilder& g, const std::string& engine,
                                  std::optional<double> tolerance = std::nullopt) {
  return g.agrees({{": " + engine}, tolerance, false, "emulator"});
}

void expect_refusal(GraphBuilder& g, const std::string& part) {
  const Outcome<Results> results = g.run("emulator");
  ASSERT_FALSE(results) << part;
  EXPECT_NE(results.error().message.find(part), std::string::npos) << results.error().message;
}

TensorPtr integers(GraphBuilder& g, const Dims& dims, std::vector<double> values) {
  return g.fill_with(g.input(dims, {}, INT32), std::move(values));
}

TensorPtr tiled(TensorPtr scales) {
  scales->reordering = Reordering::F8_128x4;
  return scales;
}

/// Seeded choices.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(most - least + 1));
  }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// Of three axes, with either of the last two fastest.
  Dims strides(const Dims& dims) {
    return between(0, 2) == 0 ? Dims{dims[1] * dims[2], 1, dims[1]} : row_major_strides(dims);
  }

 private:
  std::mt19937_64 random_;
};

void check_swiglu(uint64_t seed) {
  Dice dice(seed);
  GraphBuilder g(dice.among({BFLOAT16, FLOAT, HALF}), FLOAT, seed);
  const int64_t block = dice.among({32, 5, 12, 1});
  Dims dims{2, dice.between(1, 9), 2 * block * dice.between(1, 3)};
  const TensorPtr x = g.fill_between(g.input(dims, dice.strides(dims)), -9, 9);
  const TensorPtr scaled = g.output(g.pointwise(PointwiseMode::MUL, {x, g.constant(0.5)}), FLOAT);
  const TensorPtr y = g.add(Op::SWIGLU, {{"X", scaled}}, "Y", {{"block_columns", block}});
  dims[2] /= 2;
  y->strides = dice.strides(dims);
  g.output(g.pointwise(PointwiseMode::NEG, {y}));
  EXPECT_TRUE(agrees(g, "swiglu", 1e-6)) << "seed " << seed;
}

void check_quantize(uint64_t seed) {
  Dice dice(seed);
  GraphBuilder g(dice.among({FLOAT, HALF}), FLOAT, seed);
  const Dims dims{2, dice.between(1, 20), dice.among({37, 64, 72, 6})};
  const Dims strides = dice.strides(dims);
  const Ports inputs{{"X", g.fill_between(g.input(dims, strides), -50, 50)},
                     {"Norm_const", g.constant(0.75)}};
  Ports results = g.add_all(Op::FUSED_QUANTIZE, inputs, {"Y", "scale"},
                            {{"block_size", int64_t{dice.among({16, 32, 5})}}});
  g.output(results["Y"], dice.among({FP8_E4M3, FP4_E2M1, FP8_E5M2}), strides);
  const DataType scale_type = dice.among({FP8_E8M0, FP8_E4M3, FLOAT});
  g.output(scale_type == FLOAT ? results["scale"] : tiled(results["scale"]), scale_type);
  EXPECT_TRUE(agrees(g, "fused_quantize", 1e-6)) << "seed " << seed;
}

/// Three tiles of 64 rows, of which the last is short, and three experts, of which one is idle.
/// Seeds take turns: quantized by groups with a tile to spare, not quantized, and quantized.
void add_grouped_gemm(GraphBuilder& g, uint64_t seed, double last_expert = 2) {
  Dice dice(seed);
  const DataType type = dice.among({FP8_E4M3, FP4_E2M1, HALF});
  const int64_t block_columns = dice.among({32, 32, 6});
  const int64_t m = dice.between(129, 150);
  const int64_t n = 2 * block_columns * dice.between(1, 2);
  const int64_t k = dice.between(9, 24) * 2;
  const auto scales = [&](int64_t count, int64_t rows) {
    return tiled(g.fill_between(g.input({count, rows, (k + 15) / 16}, {}, FP8_E8M0), 0.5, 4));
  };
  Ports inputs{{"A", g.input({1, m, k}, dice.strides({1, m, k}), type)},
               {"B", g.input({3, n, k}, dice.strides({3, n, k}), type)},
               {"Scale_A", scales(1, m)},
               {"Scale_B", scales(3, n)},
               {"Tile_experts", integers(g, {3}, {0, last_expert, seed % 3 == 0 ? -7.0 : 0})},
               {"Tile_count", integers(g, {1}, {seed % 3 == 0 ? 2.0 : 3})},
               {"Alpha", g.input({3}, {}, FLOAT)},
               {"Prob", g.input({m, 1, 1}, {2, 1, 1}, FLOAT)}};
  std::vector<std::string> ports{"C", "D", "Amax"};
  if (seed % 3 == 0) inputs["Group_offsets"] = integers(g, {4}, {0, 64, 64, 128});
  if (seed % 3 != 1) {
    inputs["Norm_const"] = g.constant(1);
    ports.insert(ports.end(), {"Scale_row", "D_col", "Scale_col"});
  }
  const Attributes attributes{
      {"block_size", int64_t{16}}, {"tile_rows", int64_t{64}}, {"block_columns", block_columns}};
  for (const auto& [port, result] : g.add_all(Op::GROUPED_GEMM_SWIGLU, inputs, ports, attributes)) {
    const bool is_scale = port.starts_with("Scale");
    g.output(is_scale ? tiled(result) : result, is_scale ? FP8_E8M0 : FLOAT);
  }
}

void check_grouped_gemm(uint64_t seed) {
  GraphBuilder g(FLOAT, FLOAT, seed);
  add_grouped_gemm(g, seed);
  EXPECT_TRUE(agrees(g, "grouped_gemm", 2e-5)) << "seed " << seed;
}

/// Even seeds pack three sequences, of which one has no queries, with rows to spare at both ends.
Ports nsa_inputs(GraphBuilder& g, Dice& dice, uint64_t seed, std::vector<double> key_offsets) {
  const bool is_packed = seed % 2 == 0;
  const int64_t batches = is_packed ? 1 : 2;
  const int64_t heads = int64_t{2} * dice.among({3, 1, 16, 20, seed < 2 ? 2 : 70});
  const int64_t depth = dice.among({8, 32, 19});
  const auto keys = static_cast<int64_t>(key_offsets.back()) + 1;
  Ports inputs{
      {"Q", g.input({batches, heads, 76, depth}, {76 * heads * depth, depth, heads * depth, 1})},
      {"K", g.input({batches, 2, keys, depth})},
      {"Attn_scale", g.constant(dice.among({-1.5, 0.4}))}};
  if (is_packed) {
    inputs["Offsets_Q"] = integers(g, {4}, {1, 51, 51, 75});
    inputs["Offsets_KV"] = integers(g, {4}, std::move(key_offsets));
  }
  return inputs;
}

void add_attention(GraphBuilder& g, Dice& dice, Op op, Ports inputs,
                   const std::vector<std::string>& ports, const Attributes& attributes = {}) {
  Dims dims = inputs["K"]->dims;
  dims[3] = dice.among({5, 24, 16});
  inputs["V"] = g.input(dims);
  for (const auto& [port, result] : g.add_all(op, inputs, ports, attributes)) {
    g.output(result, port == "O" ? NOT_SET : FLOAT);
  }
}

DataType nsa_type(uint64_t seed) {
  constexpr DataType types[] = {HALF, FLOAT, BFLOAT16, DOUBLE, HALF};
  return types[seed % std::size(types)];
}

void add_selection(GraphBuilder& g, uint64_t seed, double last_block = 2) {
  Dice dice(seed);
  Ports inputs = nsa_inputs(g, dice, seed, {0, 70, 70, 120});
  const int64_t batches = inputs["Q"]->dims[0];
  inputs["Block_indices"] = integers(g, {batches, 2, 76, 3}, {last_block, 0, 1, 1, 1, 0, 2});
  inputs["Block_counts"] = integers(g, {batches, 2, 76, 1}, {3, 0, 1, 2, 3});
  add_attention(g, dice, Op::NSA_SELECTION, inputs, {"O", "Sum_exp", "Max"},
                {{"block_size", int64_t{dice.among({13, 16, 21})}}});
}

void check_selection(uint64_t seed) {
  GraphBuilder g(nsa_type(seed), FLOAT, seed);
  add_selection(g, seed);
  EXPECT_TRUE(agrees(g, "sparse_attention")) << "seed " << seed;
}

void check_compression(uint64_t seed) {
  Dice dice(seed);
  GraphBuilder g(nsa_type(seed + 1), FLOAT, seed);
  Ports inputs = nsa_inputs(g, dice, seed, {0, dice.among({12.0, 0.0}), 12, 52});
  inputs["Scale_O"] = g.constant(3);
  add_attention(g, dice, Op::NSA_COMPRESSION, inputs, {"O", "Stats"});
  EXPECT_TRUE(agrees(g, "sparse_attention")) << "seed " << seed;
}

void check_top_k(uint64_t seed) {
  Dice dice(seed);
  GraphBuilder g(nsa_type(seed + 2), FLOAT, seed);
  Ports inputs = nsa_inputs(g, dice, seed, {0, 41, 41, 47});
  const Dims& q = inputs["Q"]->dims;
  inputs["LSE"] = g.input({q[0], q[1], q[2], 1}, {}, FLOAT);
  Ports results = g.add_all(Op::NSA_TOP_K, inputs, {"Scores", "Indices"},
                            {{"k", dice.between(2, 12)},
                             {"block_size", int64_t{3}},
                             {"compress_stride", int64_t{dice.among({1, 1, 3})}}});
  g.output(results["Scores"], FLOAT);
  g.output(results["Indices"], INT32);
  EXPECT_TRUE(agrees(g, "top_k_blocks", 1e-5)) << "seed " << seed;
}

struct Family {
  const char* name;
  void (*check)(uint64_t seed);
};

class GpuFusedApis : public ::testing::TestWithParam<Family> {};

INSTANTIATE_TEST_SUITE_P(Each, GpuFusedApis,
                         ::testing::Values(Family{"swiglu", check_swiglu},
                                           Family{"quantize", check_quantize},
                                           Family{"grouped_gemm", check_grouped_gemm},
                                           Family{"selection", check_selection},
                                           Family{"compression", check_compression},
                                           Family{"top_k", check_top_k}),
                         [](const auto& family) { return family.param.name; });

TEST_P(GpuFusedApis, agrees_with_the_reference) {
  for (uint64_t seed = 0; seed < 2; ++seed) GetParam().check(seed);
}

TEST_P(GpuFusedApis, agrees_on_each_target) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  uint64_t seed = 2;
  for (const auto& [arch, count] : {std::pair{"gfx942", 5}, {"gfx1100", 2}, {"sm_80", 2}}) {
    const ScopedArch target(arch);
    for (int i = 0; i < count; ++i) GetParam().check(seed++);
  }
}

TEST(GpuFusedSizes, deep_grouped_products_in_large_tiles) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  for (const auto& [arch, type] : {std::pair{"gfx942", FP4_E2M1}, {"sm_90", FP8_E4M3}}) {
    const ScopedArch target(arch);
    GraphBuilder g;
    const auto scales = [&](int64_t count, int64_t rows) {
      return tiled(g.fill_between(g.input({count, rows, 10}, {}, FP8_E4M3), 0.5, 4));
    };
    const Ports inputs{{"A", g.input({1, 512, 320}, {}, type)},
                       {"B", g.input({2, 192, 320}, {}, type)},
                       {"Scale_A", scales(1, 512)},
                       {"Scale_B", scales(2, 192)},
                       {"Tile_experts", integers(g, {2}, {1, 0})},
                       {"Tile_count", integers(g, {1}, {2})},
                       {"Alpha", g.input({2})}};
    const Attributes attributes{{"block_size", int64_t{32}}, {"tile_rows", int64_t{256}}};
    for (const auto& [port, result] :
         g.add_all(Op::GROUPED_GEMM_SWIGLU, inputs, {"C", "D", "Amax"}, attributes)) {
      g.output(result);
    }
    g.knobs = {{KnobType::TILE_M, 128}, {KnobType::TILE_N, 128}, {KnobType::STAGES, 3}};
    EXPECT_TRUE(agrees(g, "grouped_gemm", 2e-5)) << arch;
  }
}

TEST(GpuFusedIndices, the_emulator_refuses_those_out_of_range) {
  CROSSWARP_SKIP_UNLESS_EMULATED();
  GraphBuilder grouped;
  add_grouped_gemm(grouped, 1, 3);
  expect_refusal(grouped, "an expert must be from 0 to 2");
  GraphBuilder selection(nsa_type(0));
  add_selection(selection, 0, -1);
  expect_refusal(selection, "holds -1");
}

}  // namespace
}  // namespace crosswarp::graph::test::gpu_fused_apis
