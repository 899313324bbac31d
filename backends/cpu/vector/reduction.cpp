// Reductions and genstats, in one pass with the pointwise nodes that lead up to them.
#include <span>

#include "cpu/vector/engines.h"
#include "cpu/vector/stages.h"

namespace crosswarp::graph::cpu::vector {
namespace {

Fold fold_of(ReductionMode mode) {
  using enum ReductionMode;
  if (mode == MUL || mode == MUL_NO_ZEROS) return Fold::PRODUCT;
  if (mode == MAX || mode == AMAX) return Fold::MAX;
  if (mode == MIN) return Fold::MIN;
  return mode == NORM2 ? Fold::SQUARES : Fold::SUM;
}

Value term_of(ReductionMode mode, ChainBuilder& chain, Value x) {
  if (mode == ReductionMode::MUL_NO_ZEROS) {
    return chain.apply(PointwiseMode::ADD, x, chain.apply(PointwiseMode::LOGICAL_NOT, x));
  }
  const bool takes_magnitude = mode == ReductionMode::AMAX || mode == ReductionMode::NORM1;
  return takes_magnitude ? chain.apply(PointwiseMode::ABS, x) : x;
}

void add_reduction(Stages& stages, const Node& node, ChainBuilder& chain) {
  const Tensor& x = *node.input("X");
  const auto mode = node.choice<ReductionMode>("mode");
  const Access totals = stages.new_array(DataType::DOUBLE, result_of(node).dims);
  chain.fold(totals, fold_of(mode), term_of(mode, chain, chain.value_of(x)));
  stages.add_sweep(chain, x.dims);
  if (mode == ReductionMode::AVG || mode == ReductionMode::NORM2) {
    const int64_t terms = volume(x.dims) / totals.size;
    stages.add_step([=](const Call& call) {
      for (double& total : std::span(totals.elements<double>(call), totals.size)) {
        total = mode == ReductionMode::AVG ? total / terms : std::sqrt(total);
      }
    });
  }
  stages.add_output(totals, "Y");
}

void add_genstats(Stages& stages, const Node& node, ChainBuilder& chain) {
  const Tensor& x = *node.input("X");
  const Access sums = stages.new_array(DataType::DOUBLE, node.output("SUM")->dims);
  const Access squares = stages.new_array(DataType::DOUBLE, node.output("SQ_SUM")->dims);
  chain.fold(sums, Fold::SUM, chain.value_of(x));
  chain.fold(squares, Fold::SQUARES, chain.value_of(x));
  stages.add_sweep(chain, x.dims);
  stages.add_output(sums, "SUM");
  stages.add_output(squares, "SQ_SUM");
}

}  // namespace

Outcome<Claim> claim_reduction(const Partition& partition, const Node& node) {
  if (auto checked = check_real_node(node); !checked) return checked.error();
  const Tensor& x = *node.input("X");
  for (const auto& [port, output] : node.outputs) {
    if (output->dims.size() != x.dims.size()) return declined("its result has another rank");
  }
  Nodes nodes{&node};
  add_leaders(partition, "X", nodes);
  return tiled_claim(std::move(nodes), x);
}

std::unique_ptr<Kernel> build_reduction(const Program& program, const Nodes& nodes,
                                        const KnobChoices& choices) {
  const Node& node = anchor_of(nodes);
  auto stages = std::make_unique<Stages>(program, nodes, *node.input("X"), choices);
  ChainBuilder chain = stages->new_chain();
  chain.store_results();
  (node.op == Op::GENSTATS ? add_genstats : add_reduction)(*stages, node, chain);
  return stages;
}

}  // namespace crosswarp::graph::cpu::vector
