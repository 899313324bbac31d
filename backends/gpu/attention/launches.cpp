#include "gpu/attention/launches.h"

#include <fmt/format.h>

#include <algorithm>

namespace crosswarp::graph::gpu::attention {
namespace {

/// What the blocks that run together should stream between them, to find it in the cache.
constexpr int64_t section_bytes = 16 << 20;

/// A multiple of 8: gfx942 deals blocks to its eight dies in turn, and each has a cache of its own.
int64_t section_of(const Shape& shape, const Tiling& t) {
  const int64_t lines = t.is_of_keys() ? shape.queries * t.heads(shape)
                                       : divide_up(shape.keys * t.pack, shape.k_group * t.splits);
  const int64_t bytes = lines * (t.qk_width + t.v_width) * size_in_bits(t.operand) / 8;
  return std::min(std::max<int64_t>(section_bytes / bytes / 8, 1) * 8, t.units(shape));
}

/// The struct S of kernels/attention_tiles.h. `parts` and `other_parts` take unfinished results.
std::string define(Problem& problem, const Tiling& t, const std::string& parts = no_rows,
                   const std::string& other_parts = no_rows) {
  const Shape& shape = problem.shape;
  return problem.source.define(Fields()
                                   .type("Operand", element_type(t.operand))
                                   .type("Parts", parts)
                                   .type("OtherParts", other_parts)
                                   .flag("of_keys", t.is_of_keys())
                                   .flag("sums_dk", t.sums_dk())
                                   .flag("sums_dv", t.sums_dv())
                                   .flag("holds_in_registers", t.holds_in_registers)
                                   .integer("threads", t.waves * problem.source.target().lanes)
                                   .integer("row_tiles", t.row_tiles)
                                   .integer("rows", t.rows())
                                   .integer("lines", t.lines)
                                   .integer("qk_width", t.qk_width)
                                   .integer("v_width", t.v_width)
                                   .integer("slices", t.slices)
                                   .integer("stages", t.stages)
                                   .integer("pack", t.pack)
                                   .integer("splits", t.splits)
                                   .integer("heads", t.heads(shape))
                                   .integer("shared_bytes", t.shared_bytes)
                                   .integer("tiles", t.tiles(shape))
                                   .integer("units", t.units(shape))
                                   .integer("section", section_of(shape, t)));
}

void launch(Problem& problem, const Tiling& t, std::string_view kernel, const std::string& settings,
            int64_t blocks) {
  problem.source.launch({.blocks = {blocks},
                         .threads = t.waves * problem.source.target().lanes,
                         .dynamic_shared_bytes = t.shared_bytes,
                         .resident_blocks = t.resident_blocks},
                        fmt::format("attention::{}<{}, {}>(a);", kernel, problem.name, settings));
}

void launch(Problem& problem, const Tiling& t, std::string_view kernel,
            const std::string& settings) {
  launch(problem, t, kernel, settings, t.units(problem.shape) * t.tiles(problem.shape));
}

void launch_forward(Problem& problem, const Tiling& t) {
  if (t.splits == 1) {
    launch(problem, t, "forward", define(problem, t));
    return;
  }
  const Shape& s = problem.shape;
  const auto parts = [&](int64_t width) {
    return problem.scratch_rows({s.batches * t.splits, s.heads, s.queries, width}, 1);
  };
  const std::string sums = parts(s.v_size);
  const std::string settings = define(problem, t, sums, parts(2));
  launch(problem, t, "forward", settings);
  problem.source.launch(
      {.blocks = {s.batches * s.heads * s.queries}, .threads = most_splits},
      fmt::format("attention::merge_splits<{}, {}, {}>(a);", problem.name, settings, most_splits));
}

void launch_key_gradients(Problem& problem, const Tiling& t) {
  const Shape& s = problem.shape;
  const int64_t heads = t.heads(s);
  const auto parts_of = [&](bool is_summed, int64_t group, int64_t width) -> std::string {
    if (!is_summed || heads == group) return no_rows;
    return problem.scratch_rows({s.batches, s.heads / heads, s.keys, width}, heads);
  };
  const std::string dk = parts_of(t.sums_dk(), s.k_group, s.qk_size);
  const std::string dv = parts_of(t.sums_dv(), s.v_group, s.v_size);
  launch(problem, t, "key_gradients", define(problem, t, dk, dv));

  const auto merge = [&](const std::string& parts, std::string_view field, const Dims& dims) {
    if (parts == no_rows) return;
    constexpr int64_t threads = 256;
    problem.source.launch(
        {.blocks = {dims[0] * dims[1] * divide_up(dims[2] * dims[3], threads)}, .threads = threads},
        fmt::format("attention::merge_heads<{0}, {1}, {0}::{2}, {3}>(a);", problem.name, parts,
                    field, threads));
  };
  merge(dk, "DK", problem.node.output("dK")->dims);
  merge(dv, "DV", problem.node.output("dV")->dims);
}

/// Where dBias is summed over queries or keys, tiles are first laid on each other along that axis.
void launch_bias_gradients(Problem& problem, const Tiling& t) {
  const Shape& s = problem.shape;
  const Tensor& gradient = *problem.node.output("dBias");
  Dims dims = gradient.dims;
  const bool is_direct = dims[2] == s.queries && dims[3] == s.keys;
  if (!is_direct) {
    const bool folds_queries = dims[2] != s.queries;
    dims = {s.batches, s.heads, folds_queries ? std::min(t.rows(), s.queries) : s.queries,
            folds_queries ? s.keys : std::min(t.lines, s.keys)};
  }
  const std::string parts =
      is_direct ? problem.source.tensor(gradient) : problem.source.scratch(DataType::FLOAT, dims);
  problem.source.need_index(s.batches * s.heads * t.tiles(s) * divide_up(s.keys, t.lines));
  launch(problem, t, "bias_gradients", define(problem, t, parts),
         dims[0] * dims[1] * divide_up(dims[2], t.rows()) * divide_up(dims[3], t.lines));
  if (!is_direct) problem.sum_down(parts, dims, gradient);
}

}  // namespace

std::string launch_tiled(Problem& problem, const Tiling& t) {
  problem.source.include(t.pass == Pass::o ? "attention_forward.h" : "attention_backward.h");
  if (t.pass == Pass::o) launch_forward(problem, t);
  if (t.pass == Pass::dq) launch(problem, t, "query_gradients", define(problem, t));
  if (t.pass == Pass::dbias) launch_bias_gradients(problem, t);
  if (t.is_of_keys()) launch_key_gradients(problem, t);

  constexpr const char* results[] = {"O", "dQ", "dBias", "dK", "dV", "dK and dV"};
  std::string words =
      fmt::format("{} in tiles of {} by {}", results[static_cast<int>(t.pass)], t.rows(), t.lines);
  if (t.pack > 1) words += fmt::format(", {} heads together", t.pack);
  if (t.slices > 1) words += fmt::format(", {} slices", t.slices);
  if (t.splits > 1) words += fmt::format(", {} splits", t.splits);
  return words;
}

void launch_plain(Problem& problem) {
  const Node& node = problem.node;
  problem.source.include("attention_plain.h");
  const auto for_rows_of = [&](std::string_view port, std::string_view kernel,
                               std::string_view more_arguments = "") {
    const Dims& dims = node.output(port)->dims;
    problem.source.launch(
        {.blocks = {dims[0] * dims[1] * dims[2] * divide_up(dims[3], 256)}, .threads = 64},
        fmt::format("attention::plain::{}<{}{}>(a);", kernel, problem.name, more_arguments));
  };
  if (node.op == Op::SDPA) {
    for_rows_of("O", "forward");
    return;
  }
  for_rows_of("dQ", "query_gradients");
  for_rows_of("dK", "key_gradients", ", true");
  for_rows_of("dV", "key_gradients", ", false");
  if (const Tensor* gradient = node.output("dBias")) {
    const Shape& s = problem.shape;
    problem.sum_down(fmt::format("attention::plain::ScoreGradients<{}>", problem.name),
                     {s.batches, s.heads, s.queries, s.keys}, *gradient);
  }
}

}  // namespace crosswarp::graph::gpu::attention
