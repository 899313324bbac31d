// Generated attention against the reference. Each graph costs seconds of compiling, so each of the
// quick tests joins many options.
#include <algorithm>
#include <array>

#include "attention_builder.h"
#include "gpu_test.h"

namespace crosswarp::graph::test::attention {
namespace {

constexpr std::array<const char*, 3> emulated_archs{"gfx942", "gfx1100", "sm_80"};

::testing::AssertionResult runs(Attention& a, std::vector<std::string> explained = {},
                                std::optional<double> tolerance = std::nullopt) {
  return a.g.agrees({std::move(explained), tolerance, false, "emulator"});
}

void set_dropout(Attention& a) {
  a.inputs["Seed"] = a.integers({1, 1, 1, 1}, {-77}, INT64);
  a.inputs["Offset"] = a.integers({1, 1, 1, 1}, {5}, INT64);
  a.attributes["dropout_probability"] = 0.3;
}

void set_sinks(Attention& a) {
  a.inputs["SINK_TOKEN"] = a.g.fill_between(a.g.input({1, a.s.heads, 1, 1}, {}, FLOAT), -2, 6);
}

/// Its parameter names the GPU. A test runs for one of them at most, unless the run is thorough.
class flash_attention : public ::testing::TestWithParam<const char*> {
 protected:
  bool is_quick_on(std::string_view quick_arch) const {
    return is_emulated() ? is_thorough() || GetParam() == quick_arch
                         : GetParam() == std::string_view(emulated_archs[0]);
  }
  size_t place() const {
    return std::ranges::find(emulated_archs, GetParam()) - emulated_archs.begin();
  }

 private:
  ScopedArch arch_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(on, flash_attention, ::testing::ValuesIn(emulated_archs),
                         [](const auto& arch) { return std::string(arch.param); });

#define SKIP_UNLESS_ON(arch) \
  if (!is_quick_on(arch)) GTEST_SKIP() << "it is slow: set CROSSWARP_THOROUGH=1"

TEST_P(flash_attention, causal_training_on_interleaved_projections) {
  SKIP_UNLESS_ON("gfx942");
  Attention a(BFLOAT16, {2, 2, 2, 2, 128, 128, 64, 64});
  constexpr int64_t token = 384;  // Q, K and V, each of two heads.
  const Dims strides{token * 128, 64, token, 1};
  for (const char* port : {"Q", "K", "V"}) a.inputs[port] = a.g.input({2, 2, 128, 64}, strides);
  a.inputs["Attn_scale"] = a.g.constant(0.5);
  a.attributes = {{"right_bound", int64_t{0}}};
  a.is_projected = true;
  a.add_forward();
  a.add_backward();
  for (const auto& [port, gradient] : a.gradients) gradient->strides = strides;
  EXPECT_TRUE(runs(a, {"O in tiles", "dK and dV in tiles"}, 1e-2));

  // No bit depends on the order in which threads run.
  const Outcome<Results> first = a.g.run("emulator");
  const ScopedVariable reversed("CROSSWARP_REVERSE", "1");
  const Outcome<Results> second = a.g.run("emulator");
  ASSERT_TRUE(first && second);
  EXPECT_TRUE(first->buffers == second->buffers);
}

TEST_P(flash_attention, ragged_bands_with_shared_heads_and_sinks) {
  SKIP_UNLESS_ON("gfx942");
  Attention a(HALF, {3, 2, 1, 1, 130, 90, 24, 16});
  a.attributes["diagonal_alignment"] = named(DiagonalAlignment::BOTTOM_RIGHT);
  a.attributes["left_bound"] = int64_t{75};
  a.attributes["right_bound"] = int64_t{3};
  a.set_lengths({130, 0, 21}, {81, 5, 90});
  a.is_ragged = true;
  set_sinks(a);
  a.add_forward();
  a.add_backward({"DSINK_TOKEN"});
  // The last batch of K starts off the alignment that wide loads need.
  a.g.fill_with(a.inputs["K"]->ragged_offset, {0, 81 * 24, 86 * 24 + 3, 176 * 24 + 3});
  EXPECT_TRUE(runs(a, {"2 splits"}));
}

TEST_P(flash_attention, bias_alibi_and_dropout_in_odd_sizes) {
  SKIP_UNLESS_ON("gfx1100");
  Attention a(FLOAT, {2, 6, 3, 1, 19, 22, 5, 7});
  a.attributes["right_bound"] = int64_t{0};
  a.attributes["alibi_mask"] = true;
  a.inputs["Bias"] = a.g.input({1, 6, 19, 22});
  a.inputs["K"] = a.g.input({2, 3, 22, 5}, {330, 110, 1, 22});
  a.set_lengths({19, 7}, {17, 22});
  set_dropout(a);
  a.add_forward({"RNG_DUMP", "Max", "Sum_exp"});
  a.add_backward({"dBias"});
  EXPECT_TRUE(runs(a, {"dBias in tiles"}));
}

TEST_P(flash_attention, decoding_splits_paged_keys) {
  SKIP_UNLESS_ON("sm_80");
  Attention a(HALF, {2, 6, 2, 2, 2, 400, 32, 16});
  a.has_strided_features = false;
  a.attributes["diagonal_alignment"] = named(DiagonalAlignment::BOTTOM_RIGHT);
  a.attributes["right_bound"] = int64_t{0};
  a.set_lengths({2, 1}, {397, 70});
  a.page("K", 2, 32);
  a.page("V", 2, 16);
  set_sinks(a);
  a.add_forward({"Max", "Sum_exp"});
  EXPECT_TRUE(runs(a, {"3 heads together", "3 splits"}));

  if (!is_emulated()) return;
  const TensorPtr table = a.g.fill_with(a.inputs["Page_table_V"], {-1});
  const Outcome<Results> run = a.g.run("emulator");
  ASSERT_FALSE(run);
  EXPECT_NE(run.error().message.find("'" + table->name + "'"), std::string::npos);
}

TEST_P(flash_attention, block_masks_skip_tiles_while_scores_keep_rising) {
  SKIP_UNLESS_ON("gfx942");
  // Each tile's scores lie far above the last one's for some queries, and far below for others.
  Attention a(BFLOAT16, {.queries = 260, .keys = 700, .qk_size = 1});
  std::vector<double> ramp(700);
  std::iota(ramp.begin(), ramp.end(), -350);
  a.inputs["Q"] = a.g.fill_with(a.g.input({1, 1, 260, 1}), {1, -1, 0.03125, 1e20, 0, NAN});
  a.inputs["K"] = a.g.fill_with(a.g.input({1, 1, 700, 1}), ramp);
  a.inputs["Block_mask"] = a.integers({1, 1, 3, 1}, {0b101001, 0, 0b010110}, UINT8);
  a.add_forward();
  EXPECT_TRUE(runs(a));
}

TEST_P(flash_attention, fp8_rounds_where_the_reference_does) {
  SKIP_UNLESS_ON("gfx942");
  Attention a(FP8_E4M3, {1, 2, 2, 2, 13, 30, 16, 8});
  a.attributes["right_bound"] = int64_t{9};
  add_fp8_passes(a);
  // Not rounding P or dS would differ by 5e-2; a rare tie that falls the other way, by less.
  EXPECT_TRUE(runs(a, {"on BFLOAT16"}, 5e-3));
}

TEST_P(flash_attention, score_callbacks_see_indices_buffers_and_forward_values) {
  SKIP_UNLESS_ON("gfx942");
  Attention a(FLOAT, {.batches = 2, .heads = 2, .queries = 15, .keys = 14});
  a.set_lengths({15, 9}, {11, 14});
  add_passes_with_callbacks(a);
  EXPECT_TRUE(runs(a));
}

TEST_P(flash_attention, a_backward_callback_reaches_scores_outside_the_band) {
  SKIP_UNLESS_ON("");
  Attention a(FLOAT, {.queries = 70, .keys = 90});
  a.attributes["right_bound"] = int64_t{0};
  a.add_forward();
  a.add_backward();
  const auto region = a.g.capture([&](const TensorPtr& ds) {
    return a.g.pointwise(PointwiseMode::ADD, {ds, a.g.constant(1)});
  });
  a.g.ir.nodes[1].score_mod_bprop = region;
  EXPECT_TRUE(runs(a));
}

TEST_P(flash_attention, a_bias_may_mask_whole_rows_but_the_lowest_float_is_no_mask) {
  SKIP_UNLESS_ON("");
  Attention a(FLOAT, {.queries = 3, .keys = 100});
  std::vector<double> bias(300, -HUGE_VAL);
  bias[199] = bias[200] = 0;
  a.inputs["Bias"] = a.integers({1, 1, 3, 100}, bias, FLOAT);
  a.add_forward();
  a.add_backward({"dBias"});
  EXPECT_TRUE(runs(a));

  Attention lowest(FLOAT, {.queries = 2, .keys = 70});
  lowest.inputs["Bias"] = lowest.scalar(-largest_finite(FLOAT));
  lowest.add_forward();
  EXPECT_TRUE(runs(lowest));
}

TEST_P(flash_attention, rows_past_the_length_may_hold_anything) {
  SKIP_UNLESS_ON("");
  Attention a(BFLOAT16, {.queries = 4, .keys = 4, .qk_size = 1, .v_size = 1});
  for (const char* port : {"Q", "K", "V"}) {
    a.inputs[port] = a.g.fill_with(a.g.input({1, 1, 4, 1}), {1, -1, 0.5, NAN});
  }
  a.inputs["Bias"] = a.integers({1, 1, 1, 4}, {0, 1, 0, NAN}, FLOAT);
  a.set_lengths({3}, {3});
  a.add_forward();
  a.add_backward({"dBias"});
  EXPECT_TRUE(runs(a));
}

TEST_P(flash_attention, a_bias_gradient_is_summed_over_any_axes) {
  SKIP_UNLESS_ON("");
  const Dims dims[] = {{2, 1, 1, 80}, {1, 2, 70, 1}, {1, 1, 1, 1}};
  Attention a(HALF, {2, 2, 2, 2, 70, 80, 16, 16});
  a.attributes["left_bound"] = int64_t{5};
  a.inputs["Bias"] = a.g.input(dims[place()]);
  // The softmax's own gradient sums to 0 along the keys.
  set_sinks(a);
  a.add_forward();
  a.add_backward({"dBias"});
  EXPECT_TRUE(runs(a));
}

TEST_P(flash_attention, buffers_may_be_aligned_only_to_an_element) {
  SKIP_UNLESS_ON("");
  Attention a(HALF, {1, 1, 1, 1, 20, 20, 16, 16});
  a.is_projected = true;
  a.add_forward();
  a.add_backward();
  for (const TensorPtr& tensor : tensors_of(a.g.ir.nodes)) tensor->alignment_bytes = 2;
  EXPECT_TRUE(runs(a));
}

TEST_P(flash_attention, wide_heads_are_summed_in_slices) {
  SKIP_UNLESS_ON("");
  if (GetParam() == std::string_view("sm_80") && is_emulated()) {
    GTEST_SKIP() << "the emulator takes minutes to lower so many mma.sync";
  }
  Attention a(HALF, {1, 1, 1, 1, 9, 20, 272, 264});
  a.is_projected = true;
  a.add_forward();
  a.add_backward();
  EXPECT_TRUE(runs(a, {"2 slices"}));
}

TEST_P(flash_attention, enough_heads_to_fill_the_gpu_get_the_benchmarks_tiles) {
  SKIP_UNLESS_ON("");
  const bool has_cores = GetParam() != std::string_view("gfx1100");
  const int64_t heads = GetParam() == std::string_view("gfx942") ? 310 : 110;
  Attention a(HALF, {1, heads, heads, heads, 70, 66, 64, 64});
  a.is_projected = true;
  a.attributes["right_bound"] = int64_t{0};
  a.add_forward();
  a.add_backward();
  EXPECT_TRUE(runs(a, {has_cores ? "dK and dV in tiles of 128 by 32" : "FMA"}));
}

TEST_P(flash_attention, every_alternative_tiling_agrees) {
  SKIP_UNLESS_ON("");
  Attention a(HALF, {1, 2, 1, 1, 200, 260, 16, 16});
  a.is_projected = true;
  a.attributes["right_bound"] = int64_t{0};
  a.add_forward();
  a.add_backward();
  EXPECT_TRUE(a.g.agrees({.backend = "emulator"}));
}

/// `--gtest_random_seed=N` draws other graphs.
TEST_P(flash_attention, random_options_agree_with_the_reference) {
  SKIP_UNLESS_ON("");
  for (uint64_t seed = place(); seed < 18; seed += emulated_archs.size()) {
    Dice dice(~seed);
    Attention a(dice.pick({FLOAT, HALF, HALF, BFLOAT16}), random_sizes(dice), seed);
    std::vector<std::string> forward, backward;
    add_random_masks(a);
    if (!dice.one_in(4)) add_random_options(a, forward, backward);
    const bool is_training = !dice.one_in(3);
    if (!is_training) add_inference_options(a);
    a.add_forward(forward);
    if (is_training) a.add_backward(backward);
    EXPECT_TRUE(runs(a, {"flash_attention"})) << "seed " << seed;
  }
}

#undef SKIP_UNLESS_ON

TEST(attention_workspace, grows_no_faster_than_the_sequence) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  CROSSWARP_SKIP_UNLESS_EMULATED();
  const ScopedVariable forced("CROSSWARP_BACKEND", "emulator");
  const auto workspace_for = [](int64_t length) {
    Attention a(HALF, {.queries = length, .keys = length});
    a.inputs["Bias"] = a.g.input({1, 1, 1, length});
    a.add_forward();
    a.add_backward({"dBias"});
    Graph graph;
    graph.context() = a.g.ir.context;
    for (const Node& node : a.g.ir.nodes) graph.add(node);
    return graph.build({Heuristic::A}) ? graph.plan_facts()->workspace_bytes.value_or(0) : 0;
  };
  const int64_t shorter = workspace_for(1 << 18);
  EXPECT_GT(shorter, 0);
  EXPECT_LE(workspace_for(1 << 20), 4 * shorter);
}

TEST(plain_attention, doubles_keep_their_precision) {
  Attention a(DOUBLE, {2, 2, 1, 2, 9, 70, 5, 3});
  a.attributes["left_bound"] = int64_t{4};
  a.inputs["Bias"] = a.g.input({1, 2, 1, 70});
  a.set_lengths({9, 6}, {70, 2});
  set_dropout(a);
  a.add_forward();
  a.results["Stats"]->type = DOUBLE;
  a.add_backward({"dBias"});
  a.gradients["dBias"]->type = DOUBLE;
  EXPECT_TRUE(runs(a, {"plain_attention", "is DOUBLE"}, 1e-12));
}

TEST(plain_attention, takes_integers_and_heads_of_any_size) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  Attention wide(FLOAT, {1, 1, 1, 1, 3, 5, 1500, 300});
  set_sinks(wide);
  wide.add_forward();
  wide.add_backward({"DSINK_TOKEN"});
  EXPECT_TRUE(runs(wide, {"plain_attention", "too wide"}));

  Attention narrow(INT4, {2, 2, 1, 1, 5, 130, 3, 3});
  narrow.set_lengths({5, 2}, {130, 64});
  add_inference_options(narrow);
  narrow.add_forward({}, FP4_E2M1);
  EXPECT_TRUE(runs(narrow, {"plain_attention"}));
}

}  // namespace
}  // namespace crosswarp::graph::test::attention
