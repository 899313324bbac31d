#include "cpu/packed/outlet.h"

#include "cpu/vector/nest.h"

namespace crosswarp::graph::cpu::packed {

std::optional<int64_t> row_stride_of(const Tensor& operand, const Dims& dims, size_t column_axis) {
  const Dims strides = vector::access_of(operand, dims.size()).strides;
  if (operand.type != DataType::FLOAT || (dims[column_axis] > 1 && strides[column_axis] != 1)) {
    return std::nullopt;
  }
  std::vector<size_t> row_axes;
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (axis != column_axis && dims[axis] > 1) row_axes.push_back(axis);
  }
  return row_axes.empty() ? 0 : vector::flat_stride(dims, row_axes, strides);
}

Outlet::Outlet(const Program& program, const Nodes& nodes, size_t column_axis)
    : followers_(onednn::describe_followers(nodes)) {
  const Tensor& last = vector::result_of(*nodes.back());
  const std::optional<int64_t> stride = row_stride_of(last, last.dims, column_axis);
  if (stride && escapes(program, nodes, last)) result_ = {&last, *stride};
  if (result_.tensor && match(program, nodes, column_axis)) return;
  addends_.clear();
  chain_.emplace(program, nodes, std::vector{&vector::result_of(*nodes[0])}, column_axis);
}

bool Outlet::match(const Program& program, const Nodes& nodes, size_t column_axis) {
  const Tensor* value = &vector::result_of(*nodes[0]);
  const Dims& dims = value->dims;
  for (size_t at = 1; at < nodes.size(); ++at) {
    const Node& node = *nodes[at];
    if (node.op != Op::POINTWISE || finish_.clips || value->type != DataType::FLOAT ||
        escapes(program, nodes, *value)) {
      return false;
    }
    const PointwiseFunction function(node);
    const bool is_first = node.input("IN_0") == value;
    if (function.mode == PointwiseMode::RELU_FWD && function.slope == 0 && is_first) {
      finish_.clips = true;
      finish_.low = static_cast<float>(function.lower_clip);
      finish_.high = static_cast<float>(function.upper_clip);
    } else if (function.mode == PointwiseMode::ADD && (is_first || node.input("IN_1") == value)) {
      const Tensor& other = *node.input(is_first ? "IN_1" : "IN_0");
      const std::optional<int64_t> stride = row_stride_of(other, dims, column_axis);
      if (!stride || addends_.size() == std::size(finish_.addends) ||
          vector::holds(nodes, program.producer(other))) {
        return false;
      }
      addends_.push_back({&other, *stride});
    } else {
      return false;
    }
    value = &vector::result_of(node);
  }
  return true;
}

void Outlet::fetch(const Call& call, const Area& area) const {
  const auto fetch_rows = [&](const Operand& operand) {
    if (operand.row_stride == 0) return;
    const float* first = operand.rows_at(call, area).data;
    for (int64_t row = 0; row < area.rows; ++row) {
      for (int64_t i = 0; i < area.columns; i += max_lanes) {
        prefetch(first, 4 * (row * operand.row_stride + i));
      }
    }
  };
  for (const Operand& addend : addends_) fetch_rows(addend);
  fetch_rows(result_);
}

void Outlet::store(const Call& call, const Area& area, const onednn::Block& sums) const {
  if (chain_)
    return chain_->store(call, area.row, area.rows, area.column, area.columns, {&sums, 1});
  Finish finish = finish_;
  finish.sums = {const_cast<float*>(sums.values), sums.row_stride};
  for (size_t i = 0; i < addends_.size(); ++i) finish.addends[i] = addends_[i].rows_at(call, area);
  finish.result = result_.rows_at(call, area);
  kernels_.finish(finish, area.rows, area.columns);
}

}  // namespace crosswarp::graph::cpu::packed
