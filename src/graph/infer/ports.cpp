#include "graph/infer/ports.h"

#include <algorithm>
#include <limits>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::rules {
namespace {

[[noreturn]] void reject_port(const Node& node, std::string_view port, const Tensor& tensor,
                              ErrorCode code, Message message) {
  std::string text;
  for (const Piece& piece : message) text += piece.text;
  reject(node, code, {port, " ", tensor, " ", text});
}

void check_strides(const Node& node, std::string_view port, const Tensor& tensor) {
  const Dims& strides = tensor.strides;
  if (strides.size() != tensor.dims.size()) {
    reject_port(
        node, port, tensor, unset,
        {"has dims ", tensor.dims, " and strides ", strides, "; set one stride for each axis"});
  }
  int64_t last = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] < 0) {
      reject_port(node, port, tensor, invalid,
                  {"has strides ", strides, "; none may be negative, so pass a copy instead"});
    }
    const int64_t steps = tensor.dims[axis] - 1;
    if (strides[axis] > (max_elements - last) / std::max<int64_t>(steps, 1)) {
      reject_port(node, port, tensor, invalid,
                  {"with dims ", tensor.dims, " and strides ", strides, " spans more than ",
                   max_elements, " elements; use smaller strides"});
    }
    last += steps * strides[axis];
  }
  // Ragged batches lie one after another, whatever the batch stride.
  const int64_t batch_span = 1 + last - (tensor.dims[0] - 1) * strides[0];
  if (tensor.ragged_offset && tensor.dims[0] > max_elements / batch_span) {
    reject_port(node, port, tensor, invalid,
                {"with dims ", tensor.dims, " and strides ", strides, " can span more than ",
                 max_elements, " elements; split the batch"});
  }
}

void check_storage(const Node& node, std::string_view port, const Tensor& tensor) {
  if (tensor.is_virtual && (tensor.is_pass_by_value || tensor.constant)) {
    reject_port(node, port, tensor, unset,
                {"is both virtual and passed by value; clear one of the two"});
  }
  if (tensor.constant && !tensor.is_pass_by_value) {
    reject_port(node, port, tensor, unset, {"holds a constant; mark it as passed by value"});
  }
  if (tensor.constant && volume(tensor.dims) != 1) {
    reject_port(node, port, tensor, misfit,
                {"holds one constant but has dims ", tensor.dims, "; set each dim to 1"});
  }
  if (tensor.ragged_offset && (tensor.is_virtual || tensor.constant)) {
    reject_port(node, port, tensor, invalid,
                {"has a ragged offset, so it needs a buffer; make it an input or an output"});
  }
  if (tensor.vector_count < 1 || tensor.vector_count > max_lanes) {
    reject_port(
        node, port, tensor, invalid,
        {"has the vector count ", tensor.vector_count, "; it must be from 1 to ", max_lanes});
  }
  if (vector_lanes(tensor) > 1 && (vector_axis(tensor) >= tensor.dims.size() || tensor.constant)) {
    reject_port(node, port, tensor, invalid,
                {"has vectors along axis ", vector_axis(tensor), " of ", tensor.dims,
                 "; name one of its axes, and give it a buffer"});
  }
  if (tensor.reordering == Reordering::F8_128x4) {
    if (tensor.dims.size() < 2 || tensor.ragged_offset || tensor.constant) {
      reject_port(node, port, tensor, invalid,
                  {"has the F8_128x4 layout, which is for a matrix of scales that is not ragged; "
                   "give it rows and columns, or set its reordering to NONE"});
    }
  } else if (tensor.reordering != Reordering::NONE) {
    reject_port(node, port, tensor, unsupported,
                {"has the reordering ", name_of(tensor.reordering),
                 ", whose layout is private to cuDNN; pass the plain tensor, with NONE"});
  }
}

}  // namespace

Tensor* tensor_at(const Node& node, std::string_view port) {
  Tensor* input = node.input(port);
  return input ? input : node.output(port);
}

void check_dims(const Node& node, std::string_view port, const Tensor& tensor) {
  if (tensor.dims.empty()) reject_port(node, port, tensor, unset, {"has no dims; set them"});
  if (tensor.dims.size() > max_rank) {
    reject_port(node, port, tensor, invalid,
                {"has ", tensor.dims.size(), " axes; join some, to leave at most ", max_rank});
  }
  int64_t elements = 1;
  for (const int64_t dim : tensor.dims) {
    if (dim < 1) {
      reject_port(node, port, tensor, invalid,
                  {"has dims ", tensor.dims, "; each must be at least 1"});
    }
    if (dim > max_elements / elements) {
      reject_port(node, port, tensor, invalid,
                  {"has dims ", tensor.dims, ", which is more than ", max_elements,
                   " elements; split the work"});
    }
    elements *= dim;
  }
}

void check_tensor(const Node& node, std::string_view port, const Tensor& tensor) {
  check_dims(node, port, tensor);
  check_strides(node, port, tensor);
  check_storage(node, port, tensor);
}

const Tensor& with_rank(const Node& node, std::string_view port, size_t least, size_t most,
                        std::string_view meaning) {
  const Tensor& tensor = *tensor_at(node, port);
  if (tensor.dims.size() < least || tensor.dims.size() > most) {
    reject_port(node, port, tensor, misfit, {"has dims ", tensor.dims, "; it must be ", meaning});
  }
  return tensor;
}

void expect_dims(const Node& node, std::string_view port, const Dims& dims,
                 std::string_view meaning) {
  const Tensor* tensor = tensor_at(node, port);
  if (!tensor || tensor->dims == dims) return;
  reject_port(node, port, *tensor, misfit,
              {"has dims ", tensor->dims, "; they must be ", dims, " (", meaning, ")"});
}

void expect_broadcast(const Node& node, std::string_view port, const Dims& dims,
                      std::string_view meaning) {
  const Tensor* tensor = tensor_at(node, port);
  if (!tensor || (tensor->dims.size() == dims.size() && broadcasts_to(tensor->dims, dims))) return;
  reject_port(node, port, *tensor, misfit,
              {"has dims ", tensor->dims, "; they must be ", dims, " (", meaning,
               "), or 1 in place of any of these"});
}

void expect_scalar(const Node& node, std::string_view port) {
  const Tensor* tensor = tensor_at(node, port);
  if (!tensor || volume(tensor->dims) == 1) return;
  reject_port(node, port, *tensor, misfit,
              {"has dims ", tensor->dims, "; it is a scalar, so each must be 1"});
}

void expect_type(const Node& node, std::string_view port, std::initializer_list<DataType> types) {
  const Tensor* tensor = tensor_at(node, port);
  if (!tensor || std::find(types.begin(), types.end(), tensor->type) != types.end()) return;
  std::string names;
  for (const DataType type : types) names.append(names.empty() ? "" : " or ").append(name_of(type));
  reject_port(node, port, *tensor, invalid,
              {"has the type ", tensor->type, "; set its data type to ", names});
}

void require_port(const Node& node, std::string_view port, std::string_view cause) {
  if (!tensor_at(node, port)) reject(node, unset, {cause, " needs ", port, "; pass that tensor"});
}

void require_together(const Node& node, std::initializer_list<std::string_view> ports) {
  for (const std::string_view given : ports) {
    if (!tensor_at(node, given)) continue;
    for (const std::string_view port : ports) require_port(node, port, given);
    return;
  }
}

Tensor& with_given_dims(const Node& node, std::string_view port) {
  Tensor& tensor = *node.output(port);
  if (tensor.dims.empty()) {
    reject_port(node, port, tensor, unset,
                {"has no dims, and the inputs do not settle them; set them on this output"});
  }
  return tensor;
}

void produce(const Node& node, std::string_view port, const Dims& dims, const AxisOrder& order,
             std::string_view meaning) {
  Tensor* tensor = node.output(port);
  if (!tensor) return;
  if (tensor->dims.empty()) tensor->dims = dims;
  expect_dims(node, port, dims, meaning);
  check_dims(node, port, *tensor);
  if (tensor->strides.empty()) tensor->strides = packed_strides(dims, order);
}

void produce_like(const Node& node, std::string_view port, const Tensor& model) {
  Tensor* tensor = node.output(port);
  if (tensor && tensor->strides.empty() && !may_overlap(model)) tensor->strides = model.strides;
  produce(node, port, model.dims, row_major_order(model.dims.size()),
          "those of " + Piece(model).text);
}

int64_t integer_in(const Node& node, std::string_view name, int64_t least, int64_t most) {
  const int64_t value = node.integer(name);
  if (value < least || value > most) {
    reject(node, invalid, {name, " is ", value, "; it must be from ", least, " to ", most});
  }
  return value;
}

const Dims& list_of(const Node& node, std::string_view name, size_t count, int64_t least) {
  const Dims& list = node.list(name);
  if (list.size() != count) {
    reject(node, list.empty() ? unset : misfit,
           {name, " is ", list, "; give it ", count, count == 1 ? " entry" : " entries",
            ", one for each axis that it applies to"});
  }
  constexpr int64_t most = std::numeric_limits<int32_t>::max();
  for (const int64_t value : list) {
    if (value < least || value > most) {
      reject(node, invalid, {name, " is ", list, "; each must be from ", least, " to ", most});
    }
  }
  return list;
}

size_t settle_axis(Node& node, size_t rank) {
  const auto axes = static_cast<int64_t>(rank);
  const int64_t axis = (integer_in(node, "axis", -axes, axes - 1) + axes) % axes;
  node.attributes["axis"] = axis;
  return static_cast<size_t>(axis);
}

}  // namespace crosswarp::graph::rules
