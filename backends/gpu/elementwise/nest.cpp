#include "gpu/elementwise/nest.h"

#include <fmt/format.h>

#include <utility>

#include "gpu/source/formulas.h"

namespace crosswarp::graph::gpu::elementwise {
namespace {

/// A broadcast axis counts as the slowest.
std::vector<size_t> order_of(const Dims& dims, const Dims& strides) {
  std::vector<size_t> order;
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (dims[axis] == 1) continue;
    const auto is_slower = [&](size_t other) {
      return strides[axis] != 0 && (strides[other] == 0 || strides[other] > strides[axis]);
    };
    order.insert(std::find_if(order.begin(), order.end(), is_slower), axis);
  }
  if (order.empty()) order.push_back(dims.size() - 1);
  return order;
}

/// GEN_INDEX and RNG count with indices, as a tensor's offsets do.
void add_limit(const Node& node, size_t rank, Operands& operands) {
  Operand limit{nullptr, Dims(rank, 0)};
  if (node.op == Op::RNG) {
    Tensor counter;
    counter.dims = result_of(node).dims;
    counter.strides = row_major_strides(counter.dims);
    limit.strides = operand_of(counter, rank).strides;
  } else if (node.op == Op::BLOCK_SCALE_DEQUANTIZE) {
    limit.is_plain = false;
  } else if (node.choice<PointwiseMode>("mode") == PointwiseMode::GEN_INDEX) {
    limit.strides[index_axis(node, rank)] = 1;
  } else {
    return;
  }
  operands.push_back(std::move(limit));
}

}  // namespace

size_t Operand::fastest_axis(const Dims& dims) const { return order_of(dims, strides)[0]; }

Operand operand_of(const Tensor& tensor, size_t rank) {
  Operand operand{.tensor = &tensor,
                  .strides = Dims(rank, 0),
                  .is_plain = vector_lanes(tensor) == 1 && tensor.reordering == Reordering::NONE};
  const Dims dims = logical_dims(tensor);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] > 1) operand.strides[axis + rank - dims.size()] = axis_offset(tensor, axis, 1);
  }
  return operand;
}

void add_operands(const Chain& chain, size_t rank, Operands& operands) {
  for (const Tensor* tensor : chain.stored) {
    operands.push_back(operand_of(*tensor, rank));
    operands.back().is_written = true;
  }
  for (const Tensor* tensor : loads_of(chain)) operands.push_back(operand_of(*tensor, rank));
  for (const Node* node : chain.nodes) add_limit(*node, rank, operands);
}

int64_t Walk::count() const {
  int64_t product = 1;
  for (const Stage& stage : stages) product *= stage.count;
  return product;
}

std::string Walk::type() const {
  std::string list;
  for (const auto& [axis, count, scale] : stages) {
    list += fmt::format("{}Stage<{}, {}, {}>", list.empty() ? "" : ", ", axis, count, scale);
  }
  return "Walk<" + list + ">";
}

Nest::Nest(Dims all_dims, const Dims& leader, const Operands& operands)
    : dims(std::move(all_dims)) {
  for (const size_t axis : order_of(dims, leader)) {
    const auto continues = [&](const Operand& operand) {
      return operand.is_plain &&
             operand.strides[axis] == operand.strides[order.back()] * dims[order.back()];
    };
    if (!order.empty() && std::ranges::all_of(operands, continues)) {
      dims[order.back()] *= std::exchange(dims[axis], 1);
    } else {
      order.push_back(axis);
    }
  }
}

Walk Nest::runs(int64_t width) const {
  Walk walk;
  for (const size_t axis : order) {
    const int64_t scale = axis == fastest() ? width : 1;
    walk.stages.push_back({axis, divide_up(dims[axis], scale), scale});
  }
  return walk;
}

std::string Nest::accessor(Source& source, const Operand& operand) const {
  if (!operand.is_plain) return source.tensor(operand.tensor);
  return source.view(*operand.tensor, dims, operand.strides, operand.start);
}

int64_t best_width(const Operands& operands, size_t axis) {
  int64_t width = 1;
  for (const Operand& operand : operands) {
    if (!operand.tensor || operand.strides[axis] != 1) continue;
    width = std::max<int64_t>(width, 128 / std::max(size_in_bits(operand.tensor->type), 16));
  }
  return width;
}

}  // namespace crosswarp::graph::gpu::elementwise
