#include "operators/term.h"

#include <algorithm>
#include <numeric>

namespace crosswarp::onnx {

void require(bool holds, std::string_view cause) {
  if (!holds) throw Fault{std::string(cause)};
}

void require_fit(bool holds, std::string_view what, const Dims& a, const Dims& b) {
  if (holds) return;
  throw Fault{std::string(what) + " " + to_text(a) + " and " + to_text(b) +
              " do not fit each other"};
}

bool Term::is_known() const { return storage->array != nullptr; }

bool is_real(ElementType type) {
  using enum ElementType;
  return type == float32 || type == float16 || type == bfloat16 || type == float64;
}

bool is_wide_integer(ElementType type) {
  return type == ElementType::int32 || type == ElementType::int64;
}

Order row_major(size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order channels_last(size_t rank) {
  Order order = row_major(rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Order order_of(const Term& term) {
  Order order;
  for (size_t axis = 0; axis < term.rank(); ++axis) {
    auto place = order.begin();
    while (place != order.end() && term.strides[*place] >= term.strides[axis]) ++place;
    order.insert(place, axis);
  }
  return order;
}

Dims strides_in(const Order& order, const Dims& dims) {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (size_t place = order.size(); place-- > 0;) {
    strides[order[place]] = stride;
    stride *= dims[order[place]];
  }
  return strides;
}

bool has_strides(const Term& term, const Dims& strides) {
  for (size_t axis = 0; axis < term.rank(); ++axis) {
    if (term.dims[axis] != 1 && term.strides[axis] != strides[axis]) return false;
  }
  return true;
}

bool is_row_major(const Term& term) {
  return has_strides(term, strides_in(row_major(term.rank()), term.dims));
}

bool is_dense(const Term& term) { return has_strides(term, strides_in(order_of(term), term.dims)); }

void check_dims(const Dims& dims) {
  constexpr int64_t most_elements = int64_t{1} << 46;
  int64_t room = most_elements;
  for (const int64_t dim : dims) {
    if (dim < 0 || dim > room) throw Fault{"no tensor can have the dims " + to_text(dims)};
    room /= std::max<int64_t>(dim, 1);
  }
}

size_t axis_in(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    throw Fault{"a tensor of rank " + std::to_string(rank) + " has no axis " +
                std::to_string(axis)};
  }
  return axis < 0 ? axis + count : axis;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  Dims dims = padded_to(b.size(), a);
  const Dims other = padded_to(a.size(), b);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) dims[axis] = other[axis];
  }
  require_fit(broadcasts_to(b, dims), "the dims", a, b);
  check_dims(dims);
  return dims;
}

bool broadcasts_to(const Dims& from, const Dims& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t dim, int64_t target) { return dim == 1 || dim == target; });
}

Dims padded_to(size_t rank, Dims dims) {
  if (dims.size() < rank) dims.insert(dims.begin(), rank - dims.size(), 1);
  return dims;
}

Dims part_of(const Dims& dims, size_t begin, size_t end) {
  return {dims.begin() + begin, dims.begin() + end};
}

Term transpose(const Term& term, const Order& axes) {
  Term result = term;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    result.dims[axis] = term.dims[axes[axis]];
    result.strides[axis] = term.strides[axes[axis]];
  }
  return result;
}

Term swap_last_axes(const Term& term) {
  Order axes = row_major(term.rank());
  if (axes.size() > 1) std::swap(axes[axes.size() - 2], axes.back());
  return transpose(term, axes);
}

std::optional<Term> view_as(const Term& term, const Dims& dims) {
  if (dims == term.dims) return term;
  Term view = term;
  view.dims = dims;
  view.strides = strides_in(row_major(dims.size()), dims);
  if (term.size() <= 1) return view;

  // Runs of axes that continue each other, fastest first. Each new axis must lie within one.
  Dims lengths;
  Dims steps;
  for (size_t axis = term.rank(); axis-- > 0;) {
    if (term.dims[axis] == 1) continue;
    if (lengths.empty() || lengths.back() * steps.back() != term.strides[axis]) {
      lengths.push_back(1);
      steps.push_back(term.strides[axis]);
    }
    lengths.back() *= term.dims[axis];
  }
  size_t run = 0;
  int64_t used = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (used == lengths[run] && dims[axis] != 1) {
      ++run;
      used = 1;
    }
    view.strides[axis] = steps[run] * used;
    used *= dims[axis];
    if (lengths[run] % used != 0) return std::nullopt;
  }
  return view;
}

}  // namespace crosswarp::onnx
