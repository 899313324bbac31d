// Lays a reduction out over threads, as kernels/reduction.h runs it.
#include <fmt/format.h>

#include "gpu/elementwise/builders.h"
#include "gpu/elementwise/nest.h"

namespace crosswarp::graph::gpu::elementwise {
namespace reductions {
namespace {

constexpr int64_t most_splits = 1024;
constexpr int64_t blocks_per_processor = 8;
/// A split must have this many steps for each thread, to be worth the second kernel.
constexpr int64_t least_steps = 16;
constexpr int64_t most_shared_bytes = int64_t{32} * 1024;

struct Layout {
  bool keeps_axis;
  int64_t width;
  Walk groups;
  Walk steps;
  int64_t along;
  int64_t blocks;
  int64_t splits;
};

/// Products leave a float's range long before they end.
std::string sum_type(const Node& node) {
  if (node.op == Op::GENSTATS) return real_type_of(node);
  const DataType x = node.input("X")->type;
  if (x == DataType::INT64) return "Unbounded";
  const auto mode = node.choice<ReductionMode>("mode");
  const bool multiplies = mode == ReductionMode::MUL || mode == ReductionMode::MUL_NO_ZEROS;
  return multiplies || !is_floating(x) ? "double" : real_type_of(node);
}

int64_t state_bytes(const Node& node) {
  const std::string type = sum_type(node);
  const int64_t bytes = type == "float" ? 4 : type == "double" ? 8 : 16;
  return node.op == Op::GENSTATS ? 2 * bytes : bytes;
}

int64_t threads_along(const Layout& layout, int64_t threads, int64_t lanes) {
  const int64_t steps = power_above(layout.steps.count());
  if (!layout.keeps_axis) return std::min({threads, steps, std::max(lanes, steps / 4)});
  const int64_t across = std::min(power_above(layout.groups.count()), lanes);
  return std::min(threads / across, std::max<int64_t>(steps / 4, 1));
}

Layout lay_out(const Target& target, const Step& step, const Nest& nest, const Operand& result,
               int64_t width) {
  Layout layout{};
  layout.keeps_axis = result.strides[nest.fastest()] != 0;
  layout.width = dividing(nest.dims[nest.fastest()], width);
  if (layout.keeps_axis) {
    const int64_t bytes = step.threads * state_bytes(anchor_of(step.nodes));
    layout.width = std::min(layout.width, most_shared_bytes / bytes);
  }
  for (const Stage& stage : nest.runs(layout.width).stages) {
    (result.strides[stage.axis] != 0 ? layout.groups : layout.steps).stages.push_back(stage);
  }
  layout.along = threads_along(layout, step.threads, target.lanes);
  layout.blocks = divide_up(layout.groups.count(), step.threads / layout.along);
  const int64_t rounds = divide_up(layout.steps.count(), layout.along);
  const int64_t to_fill = target.processors * blocks_per_processor / layout.blocks;
  layout.splits = step.splits > 0 ? std::min(step.splits, rounds)
                                  : std::min({to_fill, rounds / least_steps, most_splits});
  layout.splits = std::max<int64_t>(layout.splits, 1);
  return layout;
}

/// The chain of X first, and then that of each result.
std::vector<Chain> chains_of(const Step& step) {
  const Node& node = anchor_of(step.nodes);
  std::vector<Chain> chains{prologue_chain(step.program, step.nodes, *node.input("X"))};
  for (const auto& [port, result] : node.outputs) {
    chains.push_back(epilogue_chain(step.program, step.nodes, *result));
  }
  return chains;
}

/// That of the largest tensor that the prologue reads, as X itself may have no memory.
Dims leading_strides(const Tensor& x, const Chain& prologue) {
  const Dims dims = logical_dims(x);
  const Tensors loads = loads_of(prologue);
  const auto full = std::ranges::find_if(
      loads, [&](const Tensor* tensor) { return logical_dims(*tensor) == dims; });
  return operand_of(full == loads.end() ? x : **full, dims.size()).strides;
}

}  // namespace
}  // namespace reductions

std::string add_reduction(Source& source, const Step& step) {
  using namespace reductions;
  source.include("reduction.h");
  const Node& node = anchor_of(step.nodes);
  const Tensor& x = *node.input("X");
  const Dims dims = logical_dims(x);
  const size_t rank = dims.size();
  const std::vector<Chain> chains = chains_of(step);
  const Operand result = operand_of(result_of(node), rank);

  Operands read;
  add_operands(chains[0], rank, read);
  Operands operands = read;
  operands.push_back(result);
  for (size_t index = 1; index < chains.size(); ++index)
    add_operands(chains[index], rank, operands);
  const Nest nest(dims, leading_strides(x, chains[0]), operands);
  const Layout layout =
      lay_out(source.target(), step, nest, result, best_width(read, nest.fastest()));
  source.need_index(volume(dims));

  std::vector<std::string> names;
  names.reserve(chains.size());
  for (const Chain& chain : chains) {
    names.push_back(add_chain(
        source, chain, names.empty() ? "Prologue" : "Epilogue",
        [&](const Tensor& tensor) { return nest.accessor(source, operand_of(tensor, rank)); }));
  }
  // The ports of GENSTATS are SQ_SUM and SUM.
  const std::string combine =
      node.op == Op::GENSTATS
          ? fmt::format("Moments<{}, {}, {}>", sum_type(node), names[2], names[1])
          : fmt::format("Reducer<ReductionMode::{}, {}, {}>",
                        name_of(node.choice<ReductionMode>("mode")), sum_type(node), names[1]);
  const int64_t results = volume(logical_dims(*result.tensor));
  const std::string parts =
      layout.splits == 1
          ? "Absent"
          : source.scratch(DataType::UINT8, {results * layout.splits * state_bytes(node)});
  const std::string problem =
      source.define(Fields()
                        .type("X", names[0])
                        .type("Combine", combine)
                        .type("Parts", parts)
                        .type("Groups", layout.groups.type())
                        .type("Steps", layout.steps.type())
                        .integer("rank", std::ssize(dims))
                        .integer("axis", static_cast<int>(nest.fastest()))
                        .flag("keeps_axis", layout.keeps_axis)
                        .integer("width", layout.width)
                        .integer("threads", step.threads)
                        .integer("along", layout.along)
                        .integer("splits", layout.splits)
                        .integer("unroll", chains[0].nodes.size() > 2 ? 1 : 4)
                        .integer("terms", volume(dims) / results));
  source.launch({.blocks = {layout.blocks, layout.splits}, .threads = step.threads},
                fmt::format("reduce<{}>(a);", problem));
  if (layout.splits > 1) {
    const int64_t along = std::min(power_above(divide_up(layout.splits, 4)), step.threads);
    source.launch({.blocks = {divide_up(results * along, step.threads)}, .threads = step.threads},
                  fmt::format("combine_splits<{}, {}>(a);", problem, along));
  }
  return fmt::format(
      "{} in {}, runs of {}, {} threads for each{}", layout.keeps_axis ? "columns" : "rows",
      x.type == DataType::INT64 && node.op == Op::REDUCTION ? "integers" : sum_type(node),
      layout.width, layout.along,
      layout.splits > 1 ? fmt::format(" of {} splits", layout.splits) : "");
}

}  // namespace crosswarp::graph::gpu::elementwise
