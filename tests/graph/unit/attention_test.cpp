// The CPU back end's tiled attention, against the reference. `--gtest_random_seed=N` draws other
// graphs.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>

#include "attention_builder.h"
#include "thorough.h"

namespace crosswarp::graph::test::attention {
namespace {

constexpr const char* instruction_sets[] = {"baseline", "avx2", "avx512", "avx512_bf16", "amx"};

TEST(tiled_attention, random_options_agree_with_the_reference) {
  for (uint64_t seed = 0; seed < rounds(80); ++seed) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", instruction_sets[seed % 5]);
    Dice dice(~seed);
    Attention a(seed % 5 >= 3 ? BFLOAT16 : dice.pick({FLOAT, FLOAT, FLOAT, HALF, BFLOAT16}),
                random_sizes(dice), seed);
    std::vector<std::string> forward, backward;
    add_random_masks(a);
    if (!dice.one_in(4)) add_random_options(a, forward, backward);
    const bool is_training = !dice.one_in(3);
    if (!is_training) add_inference_options(a);
    a.add_forward(forward);
    if (is_training) a.add_backward(backward);
    ASSERT_TRUE(a.agrees()) << "seed " << seed;
  }
}

TEST(tiled_attention, decoding_reads_keys_and_values_in_place) {
  for (uint64_t seed = 0; seed < 18; ++seed) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", instruction_sets[seed / 3 % 3]);
    Dice dice(~seed);
    const int64_t heads = dice.between(1, 4);
    const Sizes s{2, heads, 1, 1, dice.between(1, 4 / heads), dice.between(1, 300), 64, 32};
    Attention a(std::array{FLOAT, HALF, BFLOAT16}[seed % 3], s, seed);
    a.has_strided_features = false;
    std::vector<std::string> forward, backward;
    add_random_masks(a);
    add_random_options(a, forward, backward);
    add_inference_options(a);
    a.add_forward(forward);
    ASSERT_TRUE(a.g.agrees({.explained = {"decoding"}})) << "seed " << seed;
  }
}

TEST(tiled_attention, scores_that_keep_rising_do_not_overflow) {
  for (const char* name : instruction_sets) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", name);
    // Each tile's scores lie far above the last one's for half of the queries, and far below for
    // the others.
    Attention a(BFLOAT16, {.queries = 5, .keys = 700, .qk_size = 1});
    std::vector<double> ramp(700);
    std::iota(ramp.begin(), ramp.end(), -350);
    a.inputs["Q"] = a.g.fill_with(a.g.input({1, 1, 5, 1}), {1, -1, 0.03125, 1e20, 0});
    a.inputs["K"] = a.g.fill_with(a.g.input({1, 1, 700, 1}), ramp);
    a.add_forward({"Max"});
    EXPECT_TRUE(a.agrees()) << name;
  }
}

TEST(tiled_attention, a_bias_may_mask_whole_rows_and_tiles) {
  for (const char* name : instruction_sets) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", name);
    Attention a(FLOAT, {.queries = 3, .keys = 300});
    std::vector<double> bias(900, -HUGE_VAL);
    bias[599] = bias[600] = 0;
    a.inputs["Bias"] = a.integers({1, 1, 3, 300}, bias, FLOAT);
    a.add_forward();
    a.add_backward({"dBias"});
    EXPECT_TRUE(a.agrees()) << name;

    // The lowest float is not a mask: a row of it still averages the values.
    Attention lowest(FLOAT, {.queries = 2, .keys = 70});
    lowest.inputs["Bias"] = lowest.scalar(-largest_finite(FLOAT));
    lowest.add_forward();
    EXPECT_TRUE(lowest.agrees()) << name;
  }
}

TEST(tiled_attention, a_nan_in_a_query_reaches_only_its_own_row) {
  for (const char* name : instruction_sets) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", name);
    Attention a(BFLOAT16, {.queries = 3, .keys = 70, .qk_size = 1});
    a.inputs["Q"] = a.g.fill_with(a.g.input({1, 1, 3, 1}), {1, NAN, 2});
    a.add_forward();
    EXPECT_TRUE(a.agrees()) << name;
  }
}

TEST(tiled_attention, keys_past_the_length_may_hold_anything) {
  for (const char* name : instruction_sets) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", name);
    Attention a(BFLOAT16, {.queries = 4, .keys = 4, .qk_size = 1, .v_size = 1});
    for (const char* port : {"Q", "K", "V"}) {
      a.inputs[port] = a.g.fill_with(a.g.input({1, 1, 4, 1}), {1, -1, 0.5, NAN});
    }
    a.set_lengths({3}, {3});
    a.add_forward();
    a.add_backward();
    EXPECT_TRUE(a.agrees()) << name;
  }
}

TEST(tiled_attention, fp8_rounds_where_the_reference_does) {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", instruction_sets[seed % 5]);
    Dice dice(~seed);
    Attention a(seed % 2 ? FP8_E4M3 : FP8_E5M2, random_sizes(dice), seed);
    add_random_masks(a);
    add_fp8_passes(a);
    // Not rounding P or dS would differ by 5e-2; a rare tie that falls the other way, by less.
    ASSERT_TRUE(a.agrees(5e-3)) << "seed " << seed;
  }
}

TEST(tiled_attention, score_callbacks_see_indices_buffers_and_forward_values) {
  for (const char* name : {"baseline", "amx"}) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", name);
    Attention a(FLOAT, {.batches = 2, .heads = 2, .queries = 35, .keys = 70});
    a.set_lengths({35, 20}, {33, 70});
    add_passes_with_callbacks(a);
    EXPECT_TRUE(a.agrees()) << name;
  }
}

TEST(tiled_attention, score_callbacks_keep_integers_exact) {
  using enum PointwiseMode;
  // Each query sees the keys of its own document, in the same run of three. Past 2^24, floats
  // cannot tell neighbouring numbers apart.
  for (const double first : {0, 1 << 24, 1 << 30}) {
    Attention a(FLOAT, {.queries = 20, .keys = 20});
    GraphBuilder& g = a.g;
    const TensorPtr of_query = a.integers({20, 1}, {first, first + 1});
    const TensorPtr of_key = a.integers({20}, {first, first + 1});
    const TensorPtr three = a.integers({1}, {3});
    const auto typed = [&](DataType type, PointwiseMode mode, const std::vector<TensorPtr>& inputs,
                           const Attributes& attributes = {}) {
      TensorPtr result = g.pointwise(mode, inputs, attributes);
      result->type = g.ir.nodes.back().compute_type = type;
      return result;
    };
    a.add_forward();
    const std::shared_ptr<Region> region = g.capture([&](const TensorPtr& scores) {
      const auto run_of = [&](int64_t axis) {
        return typed(INT32, DIV, {typed(INT32, GEN_INDEX, {scores}, {{"axis", axis}}), three});
      };
      const TensorPtr differs = typed(
          BOOLEAN, LOGICAL_OR,
          {typed(INT32, SUB, {of_query, of_key}), typed(INT32, CMP_NEQ, {run_of(2), run_of(3)})});
      return g.pointwise(BINARY_SELECT, {g.constant(-HUGE_VAL), scores, differs});
    });
    g.ir.nodes[0].score_mod = region;
    EXPECT_TRUE(a.agrees()) << first;
  }
}

TEST(tiled_attention, gradients_are_the_same_in_every_run) {
  Attention a(FLOAT, {.batches = 2, .heads = 4, .queries = 70, .keys = 150});
  a.inputs["Bias"] = a.g.input({1, 1, 70, 150});
  a.add_forward();
  a.add_backward({"dBias"});
  const Outcome<Results> first = a.g.run("cpu");
  const Outcome<Results> second = a.g.run("cpu");
  ASSERT_TRUE(first && second);
  EXPECT_TRUE(first->buffers == second->buffers);
}

TEST(tiled_attention, the_workspace_grows_no_faster_than_the_sequence) {
  const auto workspace_for = [](int64_t length) {
    Attention a(FLOAT, {.queries = length, .keys = length});
    a.add_forward();
    a.add_backward();
    Graph graph;
    graph.context() = a.g.ir.context;
    for (const Node& node : a.g.ir.nodes) graph.add(node);
    return graph.build({Heuristic::A}) ? graph.plan_facts()->workspace_bytes.value_or(0) : 0;
  };
  EXPECT_GT(workspace_for(1 << 22), 0);
  EXPECT_LE(workspace_for(1 << 22), 4 * workspace_for(1 << 20));
}

TEST(tiled_attention, indices_out_of_range_are_errors_that_name_the_tensor) {
  for (const std::string port : {"SEQ_LEN_Q", "SEQ_LEN_KV", "Page_table_K", "Q"}) {
    for (const double bad : {-1, 1000}) {
      Attention a(FLOAT, {.queries = 4, .keys = 4});
      a.set_lengths({4}, {4});
      a.is_ragged = true;
      a.page("K", 1, 8);
      a.add_forward();
      const TensorPtr list = port == "Q" ? a.inputs[port]->ragged_offset : a.inputs[port];
      a.g.fill_with(list, {bad});
      const Outcome<Results> run = a.g.run("cpu");
      ASSERT_FALSE(run) << port;
      EXPECT_NE(run.error().message.find("'" + list->name + "'"), std::string::npos)
          << run.error().message;
    }
  }
}

TEST(tiled_attention, doubles_are_left_to_the_reference_with_a_reason) {
  Attention a(DOUBLE, {});
  a.add_forward();
  EXPECT_TRUE(a.g.agrees({.explained = {"is DOUBLE"}}));
}

}  // namespace
}  // namespace crosswarp::graph::test::attention
