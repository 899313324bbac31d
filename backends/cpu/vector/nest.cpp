#include "cpu/vector/nest.h"

#include <cmath>

namespace crosswarp::graph::cpu::vector {

std::vector<size_t> axes_by_stride(const Dims& dims, const Dims& strides) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    const auto is_slower = [&](size_t other) { return strides[other] >= strides[axis]; };
    axes.insert(std::find_if(axes.begin(), axes.end(), is_slower), axis);
  }
  return axes;
}

std::optional<int64_t> flat_stride(const Dims& dims, const std::vector<size_t>& axes,
                                   const Dims& strides) {
  for (size_t i = 1; i < axes.size(); ++i) {
    if (strides[axes[i]] != strides[axes[i - 1]] * dims[axes[i - 1]]) return std::nullopt;
  }
  return axes.empty() ? 0 : strides[axes[0]];
}

Nest::Nest(const Dims& dims, const Dims& order, const std::vector<Access>& accesses) {
  for (const Access& access : accesses) {
    origins_.push_back(access.origin);
    sizes_.push_back(access.size);
  }
  for (const size_t from : axes_by_stride(dims, order)) {
    Axis axis{dims[from], {}};
    bool continues = !axes_.empty();
    for (size_t i = 0; i < accesses.size(); ++i) {
      axis.strides.push_back(accesses[i].strides[from]);
      continues = continues && axis.strides[i] == axes_.back().strides[i] * axes_.back().size;
    }
    if (continues) {
      axes_.back().size *= axis.size;
    } else {
      axes_.push_back(std::move(axis));
    }
  }
  while (axes_.size() < 2) axes_.push_back({1, Dims(accesses.size(), 0)});

  // If an array is transposed, the rows are its own fastest axis.
  for (size_t i = 0; i < accesses.size(); ++i) {
    for (size_t axis = 2; axis < axes_.size(); ++axis) {
      if (axes_[0].strides[i] > 1 && axes_[axis].strides[i] == 1) {
        std::swap(axes_[1], axes_[axis]);
        return;
      }
    }
  }
}

void Nest::share(int parts, int64_t weight, const std::vector<int>& totals) {
  // In the time of one element: starting a new run of memory, and clearing and joining a total.
  constexpr double cost_of_run = 256, cost_of_total = 4;
  double work = weight;
  for (const Axis& axis : axes_) work *= axis.size;
  double least = HUGE_VAL;
  double inner = weight;
  for (size_t at = 0; at < axes_.size(); inner *= axes_[at++].size) {
    const Axis& axis = axes_[at];
    const int count = static_cast<int>(std::min<int64_t>(parts, axis.size));
    const double share = std::ceil(static_cast<double>(axis.size) / count);
    double cost = work * share / axis.size * (1 + cost_of_run / (share * inner));
    for (const int access : totals) {
      if (axis.strides[access] == 0) cost += cost_of_total * sizes_[access] * (count - 1);
    }
    if (cost > least) continue;
    least = cost;
    shared_ = at;
    parts_ = count;
  }
}

void Nest::start(int64_t part, Cursor& cursor) const {
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    cursor.sizes[axis] = axes_[axis].size;
    cursor.index[axis] = 0;
  }
  const Axis& shared = axes_[shared_];
  const int64_t begin = shared.size * part / parts_;
  cursor.sizes[shared_] = shared.size * (part + 1) / parts_ - begin;
  for (size_t i = 0; i < origins_.size(); ++i) {
    cursor.offsets[i] = origins_[i] + begin * shared.strides[i];
  }
  cursor.plane = {cursor.sizes[1], cursor.sizes[0], cursor.offsets, axes_[1].strides.data(),
                  axes_[0].strides.data()};
  cursor.is_done = false;
}

void Nest::advance(Cursor& cursor) const {
  for (size_t axis = 2; axis < axes_.size(); ++axis) {
    const bool wraps = cursor.index[axis] + 1 == cursor.sizes[axis];
    const int64_t steps = wraps ? -cursor.index[axis] : 1;
    cursor.index[axis] += steps;
    for (size_t i = 0; i < origins_.size(); ++i)
      cursor.offsets[i] += steps * axes_[axis].strides[i];
    if (!wraps) return;
  }
  cursor.is_done = true;
}

}  // namespace crosswarp::graph::cpu::vector
