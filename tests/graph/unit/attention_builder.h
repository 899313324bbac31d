// Builds attention graphs with chosen or random options, for the tests of each back end.
#pragma once

#include <cmath>
#include <numeric>

#include "graph_builder.h"

namespace crosswarp::graph::test::attention {

using enum DataType;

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
    if (is_ragged || (is_projected && width > 1)) {
      tensor->strides = {heads * dims[2] * width, width, heads * width, 1};
    }
    if (!is_ragged) return tensor;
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
  bool is_projected =
      false;  ///< Packed with the heads inside the tokens, in place of random strides.
  bool has_strided_features = true;  ///< Sometimes.
};

/// Long sequences, many heads or wide heads: one at a time, to keep the reference quick.
inline Sizes random_sizes(Dice& dice) {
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

inline void add_random_masks(Attention& a) {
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

inline void add_random_options(Attention& a, std::vector<std::string>& forward,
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
inline void add_inference_options(Attention& a) {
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

/// A forward and a backward node in the FP8 form, with every scale and amax.
inline void add_fp8_passes(Attention& a) {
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
}

/// Their callbacks read indices and buffers, and the backward one a tensor of the forward one.
inline void add_passes_with_callbacks(Attention& a) {
  using enum PointwiseMode;
  GraphBuilder& g = a.g;
  const TensorPtr gain = g.fill_between(g.input({a.s.heads, 1, 1}), 0.5, 2);
  const TensorPtr shift = g.input({a.s.batches, 1, 1, a.s.keys});
  TensorPtr capped;
  const auto modify = [&](const TensorPtr& scores) {
    const auto index = [&](int64_t axis) {
      TensorPtr result = g.pointwise(GEN_INDEX, {scores}, {{"axis", axis}});
      result->type = INT32;
      return result;
    };
    const TensorPtr keep = g.pointwise(CMP_GE, {g.pointwise(ADD, {index(2), index(1)}), index(3)});
    keep->type = BOOLEAN;
    capped = g.pointwise(TANH_FWD, {g.pointwise(MUL, {scores, gain})});
    return g.pointwise(BINARY_SELECT,
                       {g.pointwise(ADD, {capped, shift}), g.constant(-HUGE_VAL), keep});
  };
  a.add_forward();
  a.add_backward();
  std::shared_ptr<Region> regions[] = {
      g.capture(modify), g.capture(modify),
      g.capture([&](const TensorPtr& ds) { return g.pointwise(MUL, {ds, capped}); })};
  g.ir.nodes[0].score_mod = regions[0];
  g.ir.nodes[1].score_mod = regions[1];
  g.ir.nodes[1].score_mod_bprop = regions[2];
}

}  // namespace crosswarp::graph::test::attention
