// The attention step of a random graph: forward, and often backward too, with any mix of options.
#include <algorithm>
#include <cmath>

#include "random_graph.h"

namespace crosswarp::graph::test {
namespace attending {
namespace {

/// What the forward and the backward node share.
struct Options {
  Dims scores;
  Ports inputs;
  Attributes attributes;
  std::vector<double> query_lengths;
  std::vector<double> key_lengths;
};

void choose_masks(Sketch& sketch, Options& options) {
  Dice& dice = sketch.dice;
  const Dims& scores = options.scores;
  Attributes& attributes = options.attributes;
  if (dice.one_in(2)) {
    const int64_t bound = dice.one_in(3) ? dice.between(0, scores[3]) : 0;
    attributes["right_bound"] = bound;
    attributes["alibi_mask"] = bound == 0 && dice.one_in(5);
  }
  if (dice.one_in(4)) attributes["left_bound"] = dice.between(1, scores[3] + 2);
  if (dice.one_in(3)) attributes["diagonal_alignment"] = named(DiagonalAlignment::BOTTOM_RIGHT);
  if (dice.one_in(3)) {
    for (int64_t batch = 0; batch < scores[0]; ++batch) {
      options.query_lengths.push_back(dice.between(dice.one_in(4) ? 0 : 1, scores[2]));
      options.key_lengths.push_back(dice.between(dice.one_in(4) ? 0 : 1, scores[3]));
    }
    attributes["padding_mask"] = true;
    options.inputs["SEQ_LEN_Q"] = sketch.integers({scores[0], 1, 1, 1}, options.query_lengths);
    options.inputs["SEQ_LEN_KV"] = sketch.integers({scores[0], 1, 1, 1}, options.key_lengths);
  }
}

void choose_terms(Sketch& sketch, Options& options, double scale) {
  Dice& dice = sketch.dice;
  const Dims& scores = options.scores;
  Ports& inputs = options.inputs;
  if (dice.one_in(3)) {
    inputs["Attn_scale"] = sketch.graph.constant(scale);
  } else {
    options.attributes["attn_scale"] = scale;
  }
  if (dice.one_in(4)) {
    Dims dims = sketch.shrunk(scores);
    if (!dice.one_in(3)) std::copy(scores.begin() + 2, scores.end(), dims.begin() + 2);
    inputs["Bias"] = sketch.input(dims);
  }
  if (dice.one_in(6)) inputs["SINK_TOKEN"] = sketch.input({1, scores[1], 1, 1});
  if (dice.one_in(8)) {
    options.attributes["dropout_probability"] = 0.25;
    inputs["Seed"] = sketch.integers({1, 1, 1, 1}, {123456789}, DataType::INT64);
    inputs["Offset"] = sketch.integers({1, 1, 1, 1}, {7}, DataType::INT64);
  } else if (dice.one_in(10)) {
    const TensorPtr mask = sketch.input(dice.one_in(3) ? sketch.shrunk(scores) : scores);
    inputs["Dropout_mask"] = sketch.graph.fill_with(mask, {1, 1, 0, 1, 1, 1, 0});
    inputs["Dropout_scale"] = sketch.graph.constant(1.25);
  }
}

/// Packs the tensor's batches one after another, token by token.
void make_ragged(Sketch& sketch, Tensor& tensor, const Dims& dims,
                 const std::vector<double>& lengths) {
  const int64_t token = dims[1] * dims[3];
  std::vector<double> offsets{0};
  for (const double length : lengths) offsets.push_back(offsets.back() + length * token);
  tensor.is_virtual = false;
  tensor.dims = dims;
  tensor.strides = {dims[2] * token, dims[3], token, 1};
  const DataType type = sketch.dice.pick({DataType::INT32, DataType::INT64});
  tensor.ragged_offset = sketch.integers({dims[0] + 1, 1, 1, 1}, offsets, type);
}

void make_paged(Sketch& sketch, Ports& inputs, const std::string& port) {
  const Dims dims = inputs[port]->dims;
  const int64_t size = sketch.dice.pick({1, 4, 16, 32});
  const int64_t pages = (dims[2] + size - 1) / size;
  std::vector<double> table(dims[0] * pages);
  for (double& page : table) page = static_cast<double>(sketch.dice.between(0, pages));
  inputs[port] = sketch.input({pages + 1, dims[1], size, dims[3]});
  inputs["Page_table_" + port] = sketch.integers({dims[0], 1, pages, 1}, table);
}

/// Caps the scores softly, and lowers those above the diagonal.
void add_score_callbacks(Sketch& sketch, bool lowers) {
  using enum PointwiseMode;
  GraphBuilder& graph = sketch.graph;
  const auto in_float = [&](PointwiseMode mode, const std::vector<TensorPtr>& inputs,
                            const Attributes& attributes = {}) {
    TensorPtr result = graph.pointwise(mode, inputs, attributes);
    result->type = DataType::FLOAT;
    return result;
  };
  const TensorPtr cap = graph.constant(1.5);
  TensorPtr ratio;
  const auto forward = graph.capture([&](const TensorPtr& scores) {
    ratio = in_float(DIV, {scores, cap});
    TensorPtr capped = in_float(MUL, {in_float(TANH_FWD, {ratio}), cap});
    if (!lowers) return capped;
    const TensorPtr row = in_float(GEN_INDEX, {scores}, {{"axis", int64_t{2}}});
    const TensorPtr column = in_float(GEN_INDEX, {scores}, {{"axis", int64_t{3}}});
    return in_float(SUB, {capped, in_float(CMP_GT, {column, row})});
  });
  graph.ir.nodes.back().score_mod = forward;
  if (graph.ir.nodes.back().op != Op::SDPA_BACKWARD) return;
  const auto backward =
      graph.capture([&](const TensorPtr& loss) { return in_float(TANH_BWD, {loss, ratio}); });
  graph.ir.nodes.back().score_mod_bprop = backward;
}

Ports add_forward(Sketch& sketch, Options options, bool has_backward) {
  Dice& dice = sketch.dice;
  const Dims& scores = options.scores;
  std::vector<std::string> outputs{"O"};
  if (has_backward || dice.one_in(2)) outputs.emplace_back("Stats");
  if (dice.one_in(8)) outputs.insert(outputs.end(), {"Max", "Sum_exp"});
  if (options.inputs.contains("Seed") && dice.one_in(3)) outputs.emplace_back("RNG_DUMP");
  for (const char* port : {"K", "V"}) {
    if (has_backward || options.key_lengths.empty() || options.inputs[port]->ragged_offset ||
        !dice.one_in(2)) {
      continue;
    }
    make_paged(sketch, options.inputs, port);
    options.attributes["max_seq_len_kv"] = scores[3];
  }
  if (!has_backward && dice.one_in(8)) {
    options.inputs["Block_mask"] =
        sketch.integers({scores[0], scores[1], (scores[2] + 127) / 128, 1},
                        {0xff, 0xfe, 0x05, 0x03, 0xfd}, DataType::UINT8);
  }
  Ports results = sketch.graph.add_all(Op::SDPA, options.inputs, outputs, options.attributes);
  for (const auto& [port, result] : results) {
    result->type = port == "O" ? sketch.graph.ir.context.io_type : DataType::FLOAT;
  }
  return results;
}

Ports add_backward(Sketch& sketch, Options options, const Ports& forward) {
  Ports& inputs = options.inputs;
  inputs["O"] = forward.at("O");
  inputs["Stats"] = forward.at("Stats");
  // A key's gradient sums the rounding of all the queries that attend to it.
  const Dims& scores = options.scores;
  const double limit = std::min(1.0, 2 * std::sqrt(1.0 * scores[3] / (scores[1] * scores[2])));
  inputs["dO"] = sketch.input(inputs["O"]->dims, -limit, limit);
  std::vector<std::string> outputs{"dQ", "dK", "dV"};
  if (inputs.contains("Bias") && sketch.dice.one_in(2)) outputs.emplace_back("dBias");
  if (inputs.contains("SINK_TOKEN")) outputs.emplace_back("DSINK_TOKEN");
  options.attributes["is_deterministic"] = sketch.dice.one_in(2);
  Ports results = sketch.graph.add_all(Op::SDPA_BACKWARD, inputs, outputs, options.attributes);
  for (const auto& [port, result] : results) result->type = sketch.graph.ir.context.io_type;
  for (const std::string port : {"O", "Q", "K", "V"}) {
    if (!inputs[port]->ragged_offset) continue;
    Tensor& gradient = port == "O" ? *inputs["dO"] : *results["d" + port];
    make_ragged(sketch, gradient, inputs[port]->dims,
                port == "O" || port == "Q" ? options.query_lengths : options.key_lengths);
  }
  return results;
}

}  // namespace
}  // namespace attending

void attention_step(Sketch& sketch, const Value& x) {
  using namespace attending;
  Dice& dice = sketch.dice;
  if (x.dims().size() != 4) return;
  Dims q = x.dims();
  const bool reads_x = q[0] * q[1] <= 12 && q[2] > 4 && dice.one_in(2);
  if (!reads_x)
    q = {dice.between(1, 3), dice.pick({1, 2, 2, 4}), sketch.length(140), sketch.length(70)};
  const int64_t most_keys = std::min<int64_t>(300, 1'500'000 / volume(q) + 1);
  Options options{
      {q[0], q[1], q[2], dice.one_in(3) ? std::min(q[2], most_keys) : sketch.length(most_keys)}};
  const auto heads = [&] { return dice.pick<int64_t>({q[1], q[1], q[1] % 2 == 0 ? q[1] / 2 : 1}); };
  const Dims k{q[0], heads(), options.scores[3], q[3]};
  const Dims v{q[0], dice.one_in(6) ? heads() : k[1], k[2],
               dice.one_in(4) ? sketch.length(70) : q[3]};
  const Dims o{q[0], q[1], q[2], v[3]};
  options.inputs = {
      {"Q", reads_x ? x.tensor : sketch.input(q)}, {"K", sketch.input(k)}, {"V", sketch.input(v)}};
  choose_masks(sketch, options);
  choose_terms(sketch, options, (reads_x ? 2 / x.size : 3) / std::sqrt(q[3] + 2.0));
  const bool is_ragged = !reads_x && !options.key_lengths.empty() && dice.one_in(2);
  if (is_ragged) make_ragged(sketch, *options.inputs["Q"], q, options.query_lengths);
  if (is_ragged && !dice.one_in(3)) {
    make_ragged(sketch, *options.inputs["K"], k, options.key_lengths);
    make_ragged(sketch, *options.inputs["V"], v, options.key_lengths);
  }
  const bool has_backward = dice.one_in(2);
  const bool has_callbacks = dice.one_in(8);
  const bool lowers = dice.one_in(2);

  const Ports forward = add_forward(sketch, options, has_backward);
  if (has_callbacks) add_score_callbacks(sketch, lowers);
  if (is_ragged) {
    make_ragged(sketch, *forward.at("O"), o, options.query_lengths);
    if (forward.contains("Stats") && dice.one_in(2)) {
      make_ragged(sketch, *forward.at("Stats"), {q[0], q[1], q[2], 1}, options.query_lengths);
    }
    sketch.settle();
  } else {
    sketch.keep(forward.at("O"), 1.5);
  }
  if (!has_backward) return;
  const Ports gradients = add_backward(sketch, options, forward);
  if (has_callbacks) add_score_callbacks(sketch, lowers);
  sketch.settle();
  for (const auto& [port, gradient] : gradients) {
    if (gradient->is_virtual && dice.one_in(3))
      gradient->strides = sketch.strides_for(gradient->dims);
  }
}

}  // namespace crosswarp::graph::test
