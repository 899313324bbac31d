#include "gpu/attention/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "gpu/source/chain.h"

namespace crosswarp::graph::gpu::attention {
namespace {

constexpr int64_t side_threads = 256;
/// How far a tile may pass the end of its tensor, in rows.
constexpr int64_t most_overhang = 256;
/// `P::Prepared` has two numbers for each query, in rows of this many queries.
constexpr int64_t prepared_queries = 16;

const Tensor* tensor_at(const Node& node, std::string_view port) {
  return node.input(port) ? node.input(port) : node.output(port);
}

/// The type of kernels/attention_rows.h for the tensor at a port.
std::string rows_at(Source& source, const Node& node, const std::string& port) {
  const Tensor* tensor = tensor_at(node, port);
  if (!tensor) return no_rows;
  source.need_index((tensor->dims[2] + most_overhang) * tensor->strides[2]);
  const std::string elements = source.tensor(*tensor);
  const std::string starts = source.tensor(tensor->ragged_offset.get());
  return fmt::format("attention::Rows<{}, {}, {}, {}, {}>", elements,
                     node.input("Q")->dims[1] / tensor->dims[1], !node.input("SEQ_LEN_Q"), starts,
                     rows_at(source, node, "Page_table_" + port));
}

void add_tensors(Source& source, const Node& node, Fields& fields) {
  using Name = std::pair<const char*, const char*>;
  for (const auto& [field, port] :
       {Name{"Q", "Q"}, Name{"K", "K"}, Name{"V", "V"}, Name{"DO", "dO"}, Name{"Stats", "Stats"},
        Name{"Max", "Max"}, Name{"SumExp", "Sum_exp"}}) {
    fields.type(field, rows_at(source, node, port));
  }
  for (const auto& [field, port] :
       {Name{"O", "O"}, Name{"DQ", "dQ"}, Name{"DK", "dK"}, Name{"DV", "dV"}}) {
    const std::string rows = rows_at(source, node, port);
    const std::string scale = source.tensor(node.input(fmt::format("Scale_{}", port)));
    fields.type(field,
                fmt::format("attention::Output<{}, {}, attention::Amax::{}>", rows, scale, port));
  }
  static constexpr Name others[] = {{"QueryLengths", "SEQ_LEN_Q"},
                                    {"KeyLengths", "SEQ_LEN_KV"},
                                    {"Scale", "Attn_scale"},
                                    {"Bias", "Bias"},
                                    {"BlockMask", "Block_mask"},
                                    {"Sink", "SINK_TOKEN"},
                                    {"Seed", "Seed"},
                                    {"Offset", "Offset"},
                                    {"DropoutMask", "Dropout_mask"},
                                    {"DropoutScale", "Dropout_scale"},
                                    {"DescaleQ", "Descale_Q"},
                                    {"DescaleK", "Descale_K"},
                                    {"DescaleV", "Descale_V"},
                                    {"DescaleO", "Descale_O"},
                                    {"DescaleDO", "Descale_dO"},
                                    {"DescaleS", "Descale_S"},
                                    {"DescaleDP", "Descale_dP"},
                                    {"ScaleS", "Scale_S"},
                                    {"ScaleDP", "Scale_dP"}};
  for (const auto& [field, port] : others) fields.type(field, source.tensor(node.input(port)));
}

void add_options(const Node& node, const Shape& shape, Fields& fields) {
  for (const std::string side : {"left", "right"}) {
    const bool is_bounded = node.has(side + "_bound");
    // No row reaches a larger bound.
    const int64_t bound = is_bounded ? node.integer(side + "_bound") : 0;
    fields.flag("has_" + side, is_bounded)
        .integer(side, std::min(bound, shape.queries + shape.keys));
  }
  const double probability = node.real("dropout_probability");
  constexpr double draws = 1 << 24;
  fields
      .flag("is_bottom_right",
            node.choice<DiagonalAlignment>("diagonal_alignment") == DiagonalAlignment::BOTTOM_RIGHT)
      .flag("has_alibi", node.flag("alibi_mask"))
      .integer("alibi_heads", std::bit_floor(static_cast<uint64_t>(shape.heads)))
      .real("scale", node.real("attn_scale"))
      .flag("draws_dropout", probability > 0)
      .real("least_kept", std::ceil(probability * draws) / draws)
      .real("dropout_scale", 1 / (1 - probability));
}

bool is_amax(const Ports::value_type& output) { return output.first.starts_with("Amax_"); }

}  // namespace

Shape::Shape(const Node& node)
    : batches(node.input("Q")->dims[0]),
      heads(node.input("Q")->dims[1]),
      queries(node.input("Q")->dims[2]),
      keys(key_count(node)),
      qk_size(node.input("Q")->dims[3]),
      v_size(node.input("V")->dims[3]),
      k_group(heads / node.input("K")->dims[1]),
      v_group(heads / node.input("V")->dims[1]) {}

Problem::Problem(const Gpu& gpu, const Node& attention, DataType real)
    : node(attention), shape(attention), source(gpu) {
  source.include("attention_sides.h");
  source.check_on_host(
      [&attention](const Call& call) { return check_attention_indices(attention, call.data); });
  const bool is_backward = node.op == Op::SDPA_BACKWARD;
  const int64_t prepared_rows = divide_up(shape.queries, prepared_queries);
  const auto scratch_if = [&](bool is_needed, DataType type, const Dims& dims, Fill fill) {
    return is_needed ? source.scratch(type, dims, fill) : "Absent";
  };

  Fields fields;
  add_tensors(source, node, fields);
  add_options(node, shape, fields);
  fields.integer("batches", shape.batches)
      .integer("heads", shape.heads)
      .integer("queries", shape.queries)
      .integer("keys", shape.keys)
      .type("Real", element_type(real))
      .type("Score", node.compute_type == DataType::DOUBLE ? "double" : "float")
      .flag("has_score_mod", node.score_mod != nullptr)
      .type("ScoreMod", add_score_mod(source, node))
      .flag("has_bprop", node.score_mod_bprop != nullptr)
      .type("Bprop", add_score_mod_bprop(source, node))
      .type("Amaxes", scratch_if(std::ranges::any_of(node.outputs, is_amax), DataType::FLOAT, {8},
                                 Fill::zeros))
      .type(
          "Prepared",
          scratch_if(is_backward, real,
                     {shape.batches, shape.heads, prepared_rows, 2 * prepared_queries}, Fill::none))
      .type("SinkShares", scratch_if(node.output("DSINK_TOKEN") != nullptr, real,
                                     {shape.batches, shape.heads, shape.queries, 1}, Fill::none));
  name = source.define(fields);

  if (is_backward) {
    constexpr int64_t across = 8;
    const int64_t per_head = divide_up(prepared_rows * prepared_queries, side_threads / across);
    source.launch(
        {.blocks = {shape.batches * shape.heads * per_head}, .threads = side_threads},
        fmt::format("attention::prepare_rows<{}, {}, {}>(a);", name, side_threads, across));
  }
}

std::string Problem::scratch_rows(const Dims& dims, int64_t group) {
  return fmt::format("attention::Rows<{}, {}, true>", source.scratch(DataType::FLOAT, dims), group);
}

void Problem::sum_down(const std::string& terms, const Dims& dims, const Tensor& sums) {
  source.need_index(volume(dims));
  const int64_t count = volume(dims) / volume(sums.dims);
  const int64_t across = count >= 4 * side_threads ? side_threads : count >= 32 ? 8 : 1;
  source.launch(
      {.blocks = {divide_up(volume(sums.dims), side_threads / across)}, .threads = side_threads},
      fmt::format("attention::sum_down<{}, {}, {}, {}>(a);", terms, source.tensor(sums),
                  side_threads, across));
}

Outcome<std::unique_ptr<Kernel>> Problem::finish(std::string description) {
  if (const Tensor* gradient = node.output("DSINK_TOKEN")) {
    sum_down(name + "::SinkShares", {shape.batches, shape.heads, shape.queries, 1}, *gradient);
  }
  if (const Tensor* dump = node.output("RNG_DUMP")) {
    const int64_t blocks = std::min<int64_t>(divide_up(volume(dump->dims), side_threads), 1 << 16);
    source.launch({.blocks = {blocks}, .threads = side_threads},
                  fmt::format("attention::dump_dropout<{}, {}, {}, {}>(a);", name,
                              source.tensor(*dump), side_threads, blocks));
  }
  std::string amaxes;
  for (const auto& output : node.outputs) {
    if (!is_amax(output)) continue;
    amaxes += fmt::format("attention::put_amax<{}, {}>(a, attention::Amax::{});", name,
                          source.tensor(*output.second), output.first.substr(sizeof "Amax"));
  }
  if (!amaxes.empty()) source.launch({.threads = source.target().lanes}, amaxes);
  return source.finish(std::move(description));
}

}  // namespace crosswarp::graph::gpu::attention
