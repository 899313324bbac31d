// The CPU back end's tiled attention, against the reference. `--gtest_random_seed=N` draws other
// graphs.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>

#include "graph_builder.h"

namespace crosswarp::graph::test::attention {
namespace {

using enum DataType;

constexpr const char* instruction_sets[] = {"baseline", "avx2", "avx512", "avx512_bf16", "amx"};

class Dice {
 public:
  explicit Dice(uint64_t seed) : key_(random_key(seed, GTEST_FLAG_GET(random_seed))) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(mix_bits(key_ += 0x9e3779b97f4a7c15) % (high - low + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, std::ssize(options) - 1)];
  }

 private:
  uint64_t key_;
};

struct Sizes {
  int64_t batches = 1, heads = 1, k_heads = 1, v_heads = 1;
  int64_t queries = 1, keys = 1, qk_size = 8, v_size = 8;
};

/// Gathers the ports and attributes of a forward node, and of the backward node that follows it.
struct Attention {
  Attention(DataType type, Sizes given, uint64_t seed = 1)
      : g(type, FLOAT, seed), dice(seed), s(given) {
    attributes["attn_scale"] = 2 / std::sqrt(static_cast<double>(s.qk_size));
  }

  /// Heads inside or outside the sequence, sometimes with gaps, sometimes with strided features.
  Dims strides_for(const Dims& dims) {
    Dims strides(4);
    int64_t stride = 1;
    Dims order = dice.pick({Dims{3, 2, 1, 0}, Dims{3, 1, 2, 0}});
    if (has_strided_features && dice.one_in(4)) order = {2, 3, 1, 0};
    for (const int64_t axis : order) {
      strides[axis] = stride;
      stride = stride * dims[axis] + (dice.one_in(4) ? 3 : 0);
    }
    return strides;
  }

  TensorPtr integers(Dims dims, std::vector<double> values, DataType type = INT32) {
    return g.fill_with(g.input(std::move(dims), {}, type), std::move(values));
  }
  TensorPtr scalar(double value) { return integers({1, 1, 1, 1}, {value}, FLOAT); }

  /// A tensor of queries or keys, packed if the batches are ragged.
  TensorPtr lay_out(const TensorPtr& tensor, int64_t heads, bool is_of_keys, int64_t width) {
    const Dims dims{s.batches, heads, is_of_keys ? s.keys : s.queries, width};
    tensor->dims = dims;
    tensor->is_virtual = false;
    tensor->strides = strides_for(dims);
    if (!is_ragged) return tensor;
    tensor->strides = {heads * dims[2] * width, width, heads * width, 1};
    std::vector<double> starts{0};
    for (const double length : is_of_keys ? key_lengths : query_lengths) {
      starts.push_back(starts.back() + length * static_cast<double>(heads * width));
    }
    tensor->ragged_offset = integers({s.batches + 1, 1, 1, 1}, starts, dice.pick({INT32, INT64}));
    return tensor;
  }

  void set_lengths(std::vector<double> of_queries, std::vector<double> of_keys) {
    query_lengths = std::move(of_queries);
    key_lengths = std::move(of_keys);
    inputs["SEQ_LEN_Q"] = integers({s.batches, 1, 1, 1}, query_lengths);
    inputs["SEQ_LEN_KV"] = integers({s.batches, 1, 1, 1}, key_lengths);
    attributes["padding_mask"] = true;
  }

  void set_random_lengths() {
    std::vector<double> of_queries, of_keys;
    for (int64_t batch = 0; batch < s.batches; ++batch) {
      of_queries.push_back(dice.one_in(8) ? 0 : dice.between(1, s.queries));
      of_keys.push_back(dice.one_in(8) ? 0 : dice.between(1, s.keys));
    }
    set_lengths(of_queries, of_keys);
  }

  void page(const std::string& port, int64_t heads, int64_t width) {
    const int64_t size = dice.pick<int64_t>({1, 7, 16, 64});
    const int64_t pages = (s.keys + size - 1) / size;
    std::vector<double> table(s.batches * pages);
    for (double& entry : table) entry = dice.between(0, pages + 1);
    const Dims dims{pages + 2, heads, size, width};
    inputs[port] = g.input(dims, strides_for(dims));
    inputs["Page_table_" + port] = integers({s.batches, 1, pages, 1}, table);
    attributes["max_seq_len_kv"] = s.keys;
  }

  Dims broadcast_scores() {
    return {dice.one_in(2) ? 1 : s.batches, dice.one_in(2) ? 1 : s.heads,
            dice.one_in(6) ? 1 : s.queries, dice.one_in(8) ? 1 : s.keys};
  }

  void add_forward(std::vector<std::string> extra_outputs = {}, DataType o_type = NOT_SET) {
    if (!inputs["Q"]) inputs["Q"] = lay_out(g.input({1}), s.heads, false, s.qk_size);
    if (!inputs["K"]) inputs["K"] = lay_out(g.input({1}), s.k_heads, true, s.qk_size);
    if (!inputs["V"]) inputs["V"] = lay_out(g.input({1}), s.v_heads, true, s.v_size);
    extra_outputs.insert(extra_outputs.end(), {"O", "Stats"});
    results = g.add_all(Op::SDPA, inputs, extra_outputs, attributes);
    for (const auto& [port, tensor] : results) {
      g.output(tensor, port == "O" ? o_type : FLOAT);
      if (port.starts_with("Amax") || port == "RNG_DUMP") continue;
      lay_out(tensor, s.heads, false, port == "O" ? s.v_size : 1);
    }
  }

  void add_backward(std::vector<std::string> extra_outputs = {}, DataType type = NOT_SET) {
    inputs["O"] = results["O"];
    inputs["Stats"] = results["Stats"];
    inputs["dO"] = lay_out(g.input({1}), s.heads, false, s.v_size);
    extra_outputs.insert(extra_outputs.end(), {"dQ", "dK", "dV"});
    gradients = g.add_all(Op::SDPA_BACKWARD, inputs, extra_outputs, attributes);
    for (const auto& [port, tensor] : gradients) g.output(tensor, FLOAT);
    lay_out(gradients["dQ"], s.heads, false, s.qk_size)->type = type;
    lay_out(gradients["dK"], s.k_heads, true, s.qk_size)->type = type;
    lay_out(gradients["dV"], s.v_heads, true, s.v_size)->type = type;
  }

  ::testing::AssertionResult agrees(std::optional<double> tolerance = std::nullopt) {
    Comparison comparison{{"step 1: tiled_attention"}, tolerance};
    if (!gradients.empty()) comparison.explained.emplace_back("step 2: tiled_attention");
    return g.agrees(comparison);
  }

  GraphBuilder g;
  Dice dice;
  Sizes s;
  Ports inputs, results, gradients;
  Attributes attributes;
  std::vector<double> query_lengths, key_lengths;
  bool is_ragged = false;
  bool has_strided_features = true;  ///< Sometimes.
};

/// Long sequences, many heads or wide heads: one at a time, to keep the reference quick.
Sizes random_sizes(Dice& dice) {
  const int64_t kind = dice.between(0, 3);
  Sizes s;
  s.batches = kind == 0 ? 1 : dice.between(1, 3);
  s.heads = kind == 1 ? 6 : dice.between(1, 2);
  s.k_heads = std::gcd(s.heads, dice.between(1, 6));
  s.v_heads = dice.one_in(2) ? s.k_heads : std::gcd(s.heads, dice.between(1, 6));
  s.queries = kind == 0 ? dice.between(65, 170) : kind == 3 ? 1 : dice.between(2, 40);
  s.keys = kind == 0 || kind == 3 ? dice.between(65, 300) : dice.between(1, 70);
  s.qk_size = kind >= 2 ? dice.pick<int64_t>({32, 64, 80, 137}) : dice.between(1, 12);
  s.v_size = kind >= 2 ? dice.pick<int64_t>({32, 33, 64, 136}) : dice.between(1, 12);
  return s;
}

void add_random_masks(Attention& a) {
  Dice& dice = a.dice;
  if (dice.one_in(2)) a.attributes["diagonal_alignment"] = named(DiagonalAlignment::BOTTOM_RIGHT);
  if (dice.one_in(3)) a.attributes["left_bound"] = dice.between(1, a.s.keys);
  if (!dice.one_in(3)) {
    const int64_t bound = dice.one_in(3) ? dice.between(1, 40) : 0;
    a.attributes["right_bound"] = bound;
    a.attributes["alibi_mask"] = bound == 0 && dice.one_in(4);
  }
  if (dice.one_in(2)) {
    a.set_random_lengths();
    a.is_ragged = dice.one_in(2);
  }
}

void add_random_options(Attention& a, std::vector<std::string>& forward,
                        std::vector<std::string>& backward) {
  Dice& dice = a.dice;
  if (dice.one_in(4)) {
    a.inputs["Attn_scale"] = a.scalar(dice.pick({0.25, -0.5, 0.0}));
    a.attributes.erase("attn_scale");
  }
  if (dice.one_in(3)) {
    const Dims dims = a.broadcast_scores();
    a.inputs["Bias"] = a.g.input(dims, a.strides_for(dims));
    backward.emplace_back("dBias");
  }
  if (dice.one_in(4)) {
    a.inputs["SINK_TOKEN"] = a.g.fill_between(a.g.input({1, a.s.heads, 1, 1}, {}, FLOAT), -2, 6);
    backward.emplace_back("DSINK_TOKEN");
  }
  if (dice.one_in(5)) {
    a.inputs["Seed"] = a.integers({1, 1, 1, 1}, {-77}, INT64);
    a.inputs["Offset"] = a.integers({1, 1, 1, 1}, {5}, INT64);
    a.attributes["dropout_probability"] = 0.3;
    (dice.one_in(2) ? forward : backward).emplace_back("RNG_DUMP");
  } else if (dice.one_in(6)) {
    a.inputs["Dropout_mask"] = a.integers(a.broadcast_scores(), {1, 0, 1, 1, 0, 1, 1}, HALF);
    a.inputs["Dropout_scale"] = a.scalar(1.4);
  }
  if (dice.one_in(4)) forward.emplace_back("Max");
  if (dice.one_in(4)) forward.emplace_back("Sum_exp");
}

/// Pages and block masks have no backward pass.
void add_inference_options(Attention& a) {
  const Sizes& s = a.s;
  if (!a.query_lengths.empty()) {
    if (!a.dice.one_in(4)) a.page("K", s.k_heads, s.qk_size);
    if (!a.dice.one_in(4)) a.page("V", s.v_heads, s.v_size);
  }
  if (a.dice.one_in(2)) {
    a.inputs["Block_mask"] = a.g.fill_between(
        a.g.input({s.batches, s.heads, (s.queries + 127) / 128, 1}, {}, UINT8), 0, 255);
  }
}

TEST(tiled_attention, random_options_agree_with_the_reference) {
  for (uint64_t seed = 0; seed < 80; ++seed) {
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
    const auto set = [&](const std::map<std::string, double>& scales) {
      for (const auto& [port, value] : scales) a.inputs[port] = a.scalar(value);
    };
    set({{"Descale_Q", 1.5}, {"Descale_K", 0.75}, {"Descale_V", 3}, {"Scale_O", 2}});
    set({{"Scale_S", 97}, {"Descale_S", 0.01}});
    a.add_forward({"Amax_S", "Amax_O"}, BFLOAT16);
    a.inputs.erase("Scale_O");
    set({{"Descale_O", 0.5}, {"Descale_dO", 1.25}, {"Scale_dP", 20}, {"Descale_dP", 0.05}});
    set({{"Scale_dQ", 3}, {"Scale_dK", 5}, {"Scale_dV", 7}});
    a.add_backward({"Amax_dQ", "Amax_dK", "Amax_dV", "Amax_dP"}, FLOAT);
    // Not rounding P or dS would differ by 5e-2; a rare tie that falls the other way, by less.
    ASSERT_TRUE(a.agrees(5e-3)) << "seed " << seed;
  }
}

TEST(tiled_attention, score_callbacks_see_indices_buffers_and_forward_values) {
  using enum PointwiseMode;
  for (const char* name : {"baseline", "amx"}) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", name);
    Attention a(FLOAT, {.batches = 2, .heads = 2, .queries = 35, .keys = 70});
    GraphBuilder& g = a.g;
    const TensorPtr gain = g.fill_between(g.input({2, 1, 1}), 0.5, 2);
    const TensorPtr shift = g.input({2, 1, 1, 70});
    TensorPtr capped;
    const auto modify = [&](const TensorPtr& scores) {
      const auto index = [&](int64_t axis) {
        TensorPtr result = g.pointwise(GEN_INDEX, {scores}, {{"axis", axis}});
        result->type = INT32;
        return result;
      };
      const TensorPtr keep =
          g.pointwise(CMP_GE, {g.pointwise(ADD, {index(2), index(1)}), index(3)});
      keep->type = BOOLEAN;
      capped = g.pointwise(TANH_FWD, {g.pointwise(MUL, {scores, gain})});
      return g.pointwise(BINARY_SELECT,
                         {g.pointwise(ADD, {capped, shift}), g.constant(-HUGE_VAL), keep});
    };
    a.set_lengths({35, 20}, {33, 70});
    a.add_forward();
    a.add_backward();
    std::shared_ptr<Region> regions[] = {
        g.capture(modify), g.capture(modify),
        g.capture([&](const TensorPtr& ds) { return g.pointwise(MUL, {ds, capped}); })};
    g.ir.nodes[0].score_mod = regions[0];
    g.ir.nodes[1].score_mod = regions[1];
    g.ir.nodes[1].score_mod_bprop = regions[2];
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
