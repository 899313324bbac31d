#include "graph/infer/layouts.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace crosswarp::graph::rules {
namespace {

/// The stride and length of each axis, fastest first, with axes that continue each other joined.
std::vector<std::pair<int64_t, int64_t>> joined_axes(const Tensor& tensor) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (const size_t axis : axis_order_of(tensor)) {
    if (tensor.dims[axis] == 1) continue;
    if (!axes.empty() && axes.back().first * axes.back().second == tensor.strides[axis]) {
      axes.back().second *= tensor.dims[axis];
    } else {
      axes.emplace_back(tensor.strides[axis], tensor.dims[axis]);
    }
  }
  return axes;
}

}  // namespace

AxisOrder row_major_order(size_t rank) {
  AxisOrder order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

AxisOrder channels_last_order(size_t rank) {
  AxisOrder order = row_major_order(rank);
  if (rank > 2) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  return order;
}

AxisOrder axis_order_of(const Tensor& tensor) {
  AxisOrder order;
  for (size_t axis = 0; axis < tensor.strides.size(); ++axis) {
    const auto is_slower = [&](size_t other) {
      return tensor.strides[other] > tensor.strides[axis];
    };
    order.insert(std::find_if(order.begin(), order.end(), is_slower), axis);
  }
  return order;
}

Dims packed_strides(const Dims& dims, const AxisOrder& order) {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (const size_t axis : order) {
    strides[axis] = stride;
    stride *= dims[axis];
  }
  return strides;
}

bool may_overlap(const Tensor& tensor) {
  int64_t covered = 1;
  for (const size_t axis : axis_order_of(tensor)) {
    if (tensor.dims[axis] == 1 || (axis == 0 && tensor.ragged_offset)) continue;
    if (tensor.strides[axis] < covered) return true;
    covered += (tensor.dims[axis] - 1) * tensor.strides[axis];
  }
  return false;
}

bool cover_same_memory(const Tensor& a, const Tensor& b) {
  return joined_axes(a) == joined_axes(b);
}

bool broadcasts_to(const Dims& from, const Dims& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t dim, int64_t target) { return dim == 1 || dim == target; });
}

}  // namespace crosswarp::graph::rules
