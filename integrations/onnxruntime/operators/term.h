// An ONNX value while it is being lowered: a strided view of memory that the graph will compute,
// or of an array that the host already has.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/graph/elements.h"
#include "model/array.h"

namespace crosswarp::onnx {

using graph::to_text;
using graph::volume;

/// Thrown for shapes or values that ONNX forbids. `lower` catches it, and adds the node's name.
struct Fault {
  std::string cause;
};
void require(bool holds, std::string_view cause);
/// "`what` [2,3] and [4] do not fit each other"
void require_fit(bool holds, std::string_view what, const Dims& a, const Dims& b);

struct Storage;

/// One that the graph computes reaches each element of its storage once. A known one may have any
/// strides. One with no elements is always known.
struct Term {
  ElementType type = ElementType::undefined;
  Dims dims;
  Dims strides;
  std::shared_ptr<Storage> storage;
  int64_t offset = 0;  ///< Into a known array, in elements.

  /// False for an optional input that is left out.
  explicit operator bool() const { return storage != nullptr; }
  size_t rank() const { return dims.size(); }
  int64_t size() const { return volume(dims); }
  bool is_known() const;
};
using Terms = std::vector<Term>;

/// Has an array or a tensor.
struct Storage {
  ArrayPtr array;

  graph::TensorPtr tensor;
  size_t serial = 0;      ///< Grows with each node; 0 for an input.
  bool is_slice = false;  ///< Of another storage, and so perhaps with gaps.

  std::vector<graph::TensorPtr> views;
};

bool is_real(ElementType type);
/// int32 and int64, which floats cannot hold.
bool is_wide_integer(ElementType type);

/// Axes, from the slowest to the fastest.
using Order = std::vector<size_t>;
Order row_major(size_t rank);
Order channels_last(size_t rank);
Order order_of(const Term& term);
Dims strides_in(const Order& order, const Dims& dims);
/// Strides on axes of length 1 do not count.
bool has_strides(const Term& term, const Dims& strides);
bool is_row_major(const Term& term);
/// Its elements leave no gaps, in whatever order.
bool is_dense(const Term& term);

/// Refuses negative dims, and more elements than a graph can have.
void check_dims(const Dims& dims);
size_t axis_in(int64_t axis, size_t rank);
Dims broadcast_dims(const Dims& a, const Dims& b);
bool broadcasts_to(const Dims& from, const Dims& to);
/// With 1s in front.
Dims padded_to(size_t rank, Dims dims);
Dims part_of(const Dims& dims, size_t begin, size_t end);

/// Axis i of the result is axis `axes[i]` of the term.
Term transpose(const Term& term, const Order& axes);
Term swap_last_axes(const Term& term);
/// Nothing if the term's strides do not allow it.
std::optional<Term> view_as(const Term& term, const Dims& dims);

}  // namespace crosswarp::onnx
