#include "cpu/vector/row_plan.h"

#include "cpu/vector/chain_builder.h"
#include "cpu/vector/norm.h"

namespace crosswarp::graph::cpu::vector {

void RowChain::run(Runner& runner, const int64_t* offsets, int64_t length,
                   float* const* buffers) const {
  for (size_t i = 0; i < chain.accesses.size(); ++i) {
    const Access& access = chain.accesses[i];
    Place& place = runner.place(i);
    place = access.home == Access::Home::SUPPLIED
                ? Place{buffers[access.at], 0, 0, 1}
                : Place{place.data, offsets[at + i], 0, strides[i]};
  }
  runner.run(1, length);
}

RowPlan::RowPlan(const Program& program, const Nodes& nodes) : node(anchor_of(nodes)) {
  const Tensor& input = *node.input("X");
  const size_t rank = input.dims.size();
  const Dims groups = statistics_dims(node);
  for (const size_t axis : axes_by_stride(input.dims, input.strides)) {
    if (groups[axis] > 1) continue;
    axes.push_back(axis);
    length *= input.dims[axis];
  }

  const bool backward = is_backward(node);
  const Tensor& output = *node.output(backward ? "DX" : "Y");
  const auto is_fused = [&](const Node* reader) { return holds(nodes, reader); };
  const Nodes& readers = program.consumers(output);
  if (is_packed(output) && escapes(program, nodes, output) &&
      std::none_of(readers.begin(), readers.end(), is_fused)) {
    result = add(&output);
  } else {
    ChainBuilder chain(program, nodes, rank);
    if (!backward) chain.define(input, chain.load(supplied(0, rank)));
    chain.define(output, chain.load(supplied(1, rank)));
    chain.store_results();
    after = add(chain.finish());
  }
  plan_input(program, nodes);
  dy = add(node.input("DY"));
  scale = add(node.input("SCALE"));
  bias = add(node.input("BIAS"));
  mean = add(backward ? node.input("MEAN") : stored_output(program, nodes, "MEAN"));
  inv_variance =
      add(backward ? node.input("INV_VARIANCE") : stored_output(program, nodes, "INV_VARIANCE"));
  dscale = add(stored_output(program, nodes, "DSCALE"));
  dbias = add(stored_output(program, nodes, "DBIAS"));
}

/// If there is a chain after the norm, that stores what leads up to it too.
void RowPlan::plan_input(const Program& program, const Nodes& nodes) {
  const Tensor& input = *node.input("X");
  const Node* producer = program.producer(input);
  if (!holds(nodes, producer) && is_real(input.type) && is_packed(input)) {
    x = add(&input);
  } else if (!holds(nodes, producer) || !plan_residual(program, nodes, *producer)) {
    ChainBuilder chain(program, nodes, input.dims.size());
    chain.store(supplied(0, input.dims.size()), chain.value_of(input));
    if (result) chain.store_results();
    before = add(chain.finish());
  }
}

bool RowPlan::plan_residual(const Program& program, const Nodes& nodes, const Node& producer) {
  if (producer.op != Op::POINTWISE ||
      producer.choice<PointwiseMode>("mode") != PointwiseMode::ADD) {
    return false;
  }
  const Tensor& total = result_of(producer);
  const DataType type = producer.input("IN_0")->type;
  for (const auto& [port, term] : producer.inputs) {
    if (term->type != type || !is_packed(*term) || holds(nodes, program.producer(*term))) {
      return false;
    }
  }
  const bool is_stored = result && escapes(program, nodes, total);
  const bool fits = is_stored ? total.type == type && is_packed(total)
                              : total.type == type || total.type == DataType::FLOAT;
  if (!fits || !is_real(type)) return false;
  x = add(producer.input("IN_0"));
  residual = add(producer.input("IN_1"));
  sum = add(is_stored ? &total : nullptr);
  rounds_sum = total.type == type;
  return true;
}

bool RowPlan::is_packed(const Tensor& tensor) const {
  const Dims& dims = node.input("X")->dims;
  return flat_stride(dims, axes, access_of(tensor, dims.size()).strides) == 1;
}

int64_t RowPlan::add(const Access& access) {
  accesses.push_back(access);
  const std::optional<int64_t> stride = flat_stride(node.input("X")->dims, axes, access.strides);
  is_flat = is_flat && stride;
  return stride.value_or(0);
}

RowOperand RowPlan::add(const Tensor* tensor) {
  if (!tensor) return {};
  return {tensor, accesses.size(), add(access_of(*tensor, node.input("X")->dims.size())),
          size_in_bits(tensor->type) / 8};
}

RowChain RowPlan::add(Chain chain) {
  RowChain added{std::move(chain), accesses.size(), {}};
  for (const Access& access : added.chain.accesses) added.strides.push_back(add(access));
  return added;
}

}  // namespace crosswarp::graph::cpu::vector
