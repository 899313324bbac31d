// Generated matmuls and convolutions against the reference.
#include "product_cases.h"
#include "random_graph.h"

namespace crosswarp::graph::test::products {
namespace {

using enum DataType;

/// Products of 16-bit values are exact as floats, so a FLOAT result differs only by its additions.
constexpr double sum_tolerance = 1e-5;

::testing::AssertionResult agrees(GraphBuilder& g, std::vector<std::string> explained = {},
                                  std::optional<double> tolerance = sum_tolerance) {
  return g.agrees({std::move(explained), tolerance, false, "emulator"});
}

KnobChoices tiles(int64_t m, int64_t n, int64_t k, int64_t stages, int64_t splits = 1) {
  return {{KnobType::TILE_M, m},
          {KnobType::TILE_N, n},
          {KnobType::TILEK, k},
          {KnobType::STAGES, stages},
          {KnobType::SPLIT_K_SLC, splits}};
}

TEST(Matmul, mfma_multiplies_ragged_tiles_of_broadcast_batches_and_fuses_an_epilogue) {
  GraphBuilder g(BFLOAT16);
  g.knobs = tiles(64, 64, 64, 1);
  const TensorPtr product =
      matmul(g, matrix(g, {2, 1, 70, 136}, Order::rows), matrix(g, {1, 3, 136, 72}, Order::rows));
  g.output(bias_and_relu(g, product, {1, 1, 1, 72}), FLOAT);
  EXPECT_TRUE(agrees(g, {"matmul fuses", "MFMA in BFLOAT16, tiles of [64,64,64]"}));
}

TEST(Matmul, mma_sync_reads_transposed_operands_through_several_stages) {
  const ScopedArch arch("sm_80");
  GraphBuilder g(HALF);
  g.knobs = tiles(32, 32, 16, 3);
  g.output(matmul(g, matrix(g, {40, 70}, Order::columns), matrix(g, {70, 48}, Order::rows)), FLOAT);
  EXPECT_TRUE(agrees(g, {"mma.sync in HALF, tiles of [32,32,16], 3 stages"}));
}

TEST(Matmul, the_portable_path_splits_k_with_odd_strides_and_a_transposed_result) {
  const ScopedArch arch("gfx1100");
  GraphBuilder g(HALF);
  g.knobs = tiles(32, 16, 16, 2, 3);
  const TensorPtr a = matrix(g, {36, 101}, Order::rows, HALF, 2);
  const TensorPtr product = matmul(g, a, matrix(g, {101, 20}, Order::rows, FP8_E4M3));
  g.output(product, FLOAT, matrix_strides({36, 20}, Order::columns, 1));
  EXPECT_TRUE(agrees(g, {"plain arithmetic in FLOAT", "k split 3 ways"}));
}

TEST(Matmul, sums_of_bytes_are_exact_beyond_what_a_float_holds) {
  GraphBuilder g(INT8, INT32);
  const TensorPtr a = g.fill_between(matrix(g, {5, 2048}, Order::rows), 100, 127);
  const TensorPtr b = g.fill_between(matrix(g, {2048, 7}, Order::columns), -128, -100);
  g.output(matmul(g, a, b), INT32);
  EXPECT_TRUE(agrees(g, {"MFMA in INT8"}, 0));
}

TEST(Matmul, doubles_keep_their_precision_and_overrides_pad_the_rest) {
  GraphBuilder g(DOUBLE, DOUBLE);
  const auto sizes = [&](std::vector<double> values) {
    return g.fill_with(g.input({3, 1, 1}, {}, INT32), std::move(values));
  };
  const TensorPtr m = sizes({20, 3, 17});
  g.output(g.add(Op::MATMUL,
                 {{"A", g.input({3, 20, 24})},
                  {"B", g.input({3, 24, 18})},
                  {"M_override", m},
                  {"N_override", sizes({18, 17, 5})},
                  {"K_override", sizes({13, 24, 0})}},
                 "C", {{"padding", 0.1}}));
  EXPECT_TRUE(agrees(g, {"MFMA in DOUBLE"}, 1e-14));

  if (!is_emulated()) return;
  g.fill_with(m, {20, 21, 0});
  const Outcome<Results> refused = g.run("emulator");
  ASSERT_FALSE(refused);
  EXPECT_NE(refused.error().message.find("holds 21 at position 1; give a size from 0 to 20"),
            std::string::npos);
}

TEST(Matmul, block_scaled_weights_are_widened_as_they_are_read) {
  GraphBuilder g(BFLOAT16);
  const TensorPtr scales = g.fill_between(g.input({1, 2, 24}, {}, FP8_E4M3), 0.1, 4);
  const TensorPtr packed = g.fill_between(matrix(g, {1, 32, 24}, Order::columns, FP4_E2M1), -6, 6);
  const TensorPtr weights = g.add(Op::BLOCK_SCALE_DEQUANTIZE, {{"X", packed}, {"scale", scales}},
                                  "Y", {{"block_size", Dims{16, 1}}});
  g.output(matmul(g, g.input({1, 9, 32}), weights), FLOAT);
  EXPECT_TRUE(agrees(g, {"matmul fuses", "MFMA in BFLOAT16"}));
}

/// Rows before the first group, an empty group, and one of several tiles.
void expect_grouped_agreement(MoeMode mode, DataType type, Order order) {
  GraphBuilder g(type);
  g.knobs = {{KnobType::TILE_M, 16}};
  const auto list = [&](std::vector<double> values) {
    return g.fill_with(g.input({1, 50, 1}, {}, INT32), std::move(values));
  };
  const TensorPtr offsets = g.fill_with(g.input({4, 1, 1}, {}, INT32), {2, 7, 7, 45});
  Ports ports{{"Token", matrix(g, {1, mode == MoeMode::GATHER ? 25 : 50, 24}, order)},
              {"Weight", matrix(g, {2, 24, 20}, order)},
              {"FirstTokenOffset", offsets}};
  // Scattered, some rows are named twice and others never.
  if (mode != MoeMode::NONE) ports["TokenIndex"] = list({24, 3, 0, 17, 9, 11, 5, 20, 1, 14, 8});
  if (mode == MoeMode::SCATTER) ports["TokenKs"] = list({0, 1, 1});
  const TensorPtr product = g.add(Op::MOE_GROUPED_MATMUL, ports, "Output",
                                  {{"mode", named(mode)}, {"top_k", int64_t{2}}});
  g.output(bias_and_relu(g, product, {1, 1, 20}), FLOAT);
  EXPECT_TRUE(agrees(g, {"grouped_matmul fuses"})) << name_of(mode);

  if (!is_emulated()) return;
  g.fill_with(offsets, {0, 9, 8, 50});
  const Outcome<Results> refused = g.run("emulator");
  ASSERT_FALSE(refused);
  EXPECT_NE(refused.error().message.find("never fall"), std::string::npos);
}

TEST(GroupedMatmul, gathers) { expect_grouped_agreement(MoeMode::GATHER, HALF, Order::rows); }
TEST(GroupedMatmul, scatters) { expect_grouped_agreement(MoeMode::SCATTER, FLOAT, Order::rows); }

TEST(GroupedMatmul, every_mode_runs_on_every_path) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  for (const char* name : {"gfx90a", "gfx1100", "sm_80"}) {
    const ScopedArch arch(name);
    expect_grouped_agreement(MoeMode::NONE, BFLOAT16, Order::rows);
    expect_grouped_agreement(MoeMode::GATHER, HALF, Order::columns);
    expect_grouped_agreement(MoeMode::SCATTER, BFLOAT16, Order::columns);
  }
}

void expect_agreement(const Convolution& convolution, DataType type, const std::string& way,
                      const KnobChoices& choices = {}) {
  GraphBuilder g(type);
  g.knobs = choices;
  convolution.add_to(g, FLOAT);
  EXPECT_TRUE(agrees(g, {"step 1: convolution", way}));
}

TEST(Convolution, forward_on_mma_sync_with_groups_and_uneven_padding) {
  const ScopedArch arch("sm_80");
  expect_agreement({Op::CONV_FPROP,
                    {2, 16, 7, 6},
                    {24, 8, 3, 2},
                    {2, 0},
                    {1, 1},
                    {2, 1},
                    {1, 2},
                    Layout::nhwc,
                    ConvolutionMode::CONVOLUTION,
                    true},
                   BFLOAT16, "mma.sync");
}

TEST(Convolution, strided_and_dilated_data_gradient_in_three_dimensions) {
  expect_agreement({Op::CONV_DGRAD,
                    {2, 5, 7, 8, 4},
                    {6, 5, 3, 3, 2},
                    {1, 2, 0},
                    {0, 1, 1},
                    {2, 4, 1},
                    {1, 2, 2},
                    Layout::nchw,
                    ConvolutionMode::CONVOLUTION,
                    true},
                   HALF, "MFMA");
}

TEST(Convolution, weight_gradient_splits_the_positions) {
  expect_agreement({Op::CONV_WGRAD, {3, 8, 9, 9}, {16, 8, 3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}},
                   BFLOAT16, "k split 4 ways", tiles(16, 32, 32, 2, 4));
}

TEST(Convolution, depthwise_takes_no_tiles) {
  expect_agreement({Op::CONV_FPROP, {2, 16, 6, 5}, {16, 1, 3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}},
                   HALF, "direct sums in FLOAT, 8 to a thread");
  expect_agreement({Op::CONV_WGRAD, {2, 3, 150}, {6, 1, 4}, {1}, {2}, {1}, {1}, Layout::nchw},
                   FLOAT, "1 to a wave, k split 2 ways", {{KnobType::SPLIT_K_SLC, 2}});
}

TEST(Convolution, padding_and_strides_beyond_32_bits) {
  constexpr int64_t far = (int64_t{1} << 31) - 1;
  for (const Op op : {Op::CONV_DGRAD, Op::CONV_FPROP, Op::CONV_WGRAD}) {
    expect_agreement({op, {2, 8, 5, 4}, {8, 8, 3, 2}, {far, 0}, {far, 1}, {far, 2}, {1, 1}}, HALF,
                     "MFMA");
    if (!is_thorough()) break;
  }
}

class RandomProducts : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override { CROSSWARP_SKIP_UNLESS_THOROUGH(); }

  /// Mostly one that allows wide loads.
  int64_t size(int64_t most) {
    return dice.one_in(4) ? dice.between(1, most) : 8 * dice.between(1, most / 8);
  }
  KnobChoices knobs() {
    return {{KnobType::TILE_M, dice.pick({16, 32, 64, 128})},
            {KnobType::TILE_N, dice.pick({16, 32, 64})},
            {KnobType::TILEK, dice.pick({16, 32, 64})},
            {KnobType::STAGES, dice.between(1, 4)},
            {KnobType::SPLIT_K_SLC, dice.pick({1, 1, 3})}};
  }

  static constexpr const char* archs[] = {"gfx942", "sm_80", "gfx1100", "gfx90a"};
  ScopedArch arch{archs[GetParam() % 4]};
  Dice dice{static_cast<uint64_t>(GetParam())};
};

TEST_P(RandomProducts, matmul) {
  const DataType type = dice.pick({HALF, BFLOAT16, HALF, BFLOAT16, FLOAT, DOUBLE, INT8, UINT8,
                                   FP8_E5M2, FP4_E2M1, INT4, INT32, FP8_E8M0});
  const DataType other = dice.one_in(4) ? dice.pick({HALF, FP8_E4M3, INT8}) : type;
  GraphBuilder g(FLOAT, FLOAT, GetParam());
  const bool is_thin = dice.one_in(6);
  if (!is_thin) g.knobs = knobs();
  const Dims c =
      is_thin ? Dims{8, dice.between(1, 4), 2} : Dims{dice.between(1, 2), size(144), size(80)};
  const int64_t k = size(200);
  const auto order = [&] { return dice.pick({Order::rows, Order::columns}); };
  const auto operand = [&](const Dims& dims, DataType element) {
    const Order chosen = order();
    return matrix(g, dims, chosen, element, dice.pick({0, 0, 8, 2}));
  };
  const TensorPtr a = operand({c[0], c[1], k}, type);
  TensorPtr result = matmul(g, a, operand({dice.one_in(2) ? 1 : c[0], k, c[2]}, other));
  if (dice.one_in(2)) result = bias_and_relu(g, result, {1, 1, c[2]});
  g.output(result, dice.pick({FLOAT, FLOAT, HALF}), matrix_strides(c, order()));
  EXPECT_TRUE(agrees(g, {"step 1: matmul"}));
}

TEST_P(RandomProducts, convolution) {
  const int64_t groups = dice.pick({1, 1, 2, 8});
  const bool is_depthwise = groups == 8;
  const int64_t channels = is_depthwise ? 1 : size(24);
  const int64_t filters = is_depthwise ? dice.pick({1, 1, 2}) : size(24);
  Convolution c{.op = std::array{Op::CONV_FPROP, Op::CONV_DGRAD, Op::CONV_WGRAD}[GetParam() % 3],
                .x = {dice.between(1, 3), groups * channels},
                .w = {groups * filters, channels},
                .layout = dice.pick({Layout::nhwc, Layout::nhwc, Layout::nchw}),
                .mode = dice.pick({ConvolutionMode::CONVOLUTION, Convolution{}.mode}),
                .has_epilogue = dice.one_in(2)};
  for (int64_t axes = dice.between(1, 3); axes > 0; --axes) {
    c.w.push_back(dice.between(1, 3));
    c.pre.push_back(dice.pick({0, 0, 1, 3}));
    c.post.push_back(dice.pick({0, 0, 1, 2}));
    c.stride.push_back(dice.pick({1, 1, 2, 3}));
    c.dilation.push_back(dice.pick({1, 1, 2, 3}));
    c.x.push_back((c.w.back() - 1) * c.dilation.back() + dice.between(1, 8));
  }
  const DataType type = dice.pick({HALF, BFLOAT16, FLOAT, INT8});
  // Thin products have no tiles to choose.
  const bool is_thin = std::min({channels, filters, volume(c.y()) / c.w[0]}) <= 4;
  expect_agreement(c, type, "", dice.one_in(2) || is_thin ? KnobChoices{} : knobs());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomProducts, ::testing::Range(0, 36));

TEST(Matmul, the_tiles_of_large_products_are_right_in_every_layout) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  for (const auto& [name, knobs] :
       {std::pair{"gfx942", tiles(256, 256, 64, 1)}, std::pair{"sm_80", tiles(128, 256, 64, 3)},
        std::pair{"gfx1100", tiles(128, 128, 16, 2)}}) {
    for (const Order order : {Order::rows, Order::columns}) {
      const ScopedArch arch(name);
      GraphBuilder g(BFLOAT16);
      g.knobs = knobs;
      g.output(matmul(g, matrix(g, {264, 256}, order), matrix(g, {256, 272}, order)), FLOAT,
               matrix_strides({264, 272}, order));
      EXPECT_TRUE(agrees(g)) << name;
    }
  }
}

TEST(Convolution, vectors_of_bytes) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  GraphBuilder g(INT8x4, INT32);
  const Dims ones{1, 1};
  g.output(
      g.add(Op::CONV_FPROP, {{"X", g.input({2, 3, 5, 5})}, {"W", g.input({8, 3, 3, 3})}}, "Y",
            {{"pre_padding", ones}, {"post_padding", ones}, {"stride", ones}, {"dilation", ones}}));
  EXPECT_TRUE(agrees(g, {"in INT8"}, 0));
}

}  // namespace
}  // namespace crosswarp::graph::test::products
