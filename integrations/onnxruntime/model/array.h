// ONNX's element types, and a tensor's contents in the host's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "crosswarp/graph/ir.h"

namespace crosswarp::onnx {

using graph::Dims;
using graph::Outcome;

/// Numbered as in ONNX's TensorProto. Types that are newer than these keep their number.
enum class ElementType : uint8_t {
  undefined,  ///< Also of a value that is no tensor, such as a sequence.
  float32,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  string,
  boolean,
  float16,
  float64,
  uint32,
  uint64,
  complex64,
  complex128,
  bfloat16,
};

/// As ONNX spells it: "float", "int64".
std::string_view name_of(ElementType type);
/// 0 for `undefined`, strings, and types after bfloat16. An Array never has one of those.
size_t size_in_bytes(ElementType type);
/// NOT_SET if the graph library has no such type.
graph::DataType data_type_of(ElementType type);

/// A number that no earlier call gave, and never 0.
uint64_t new_array_id();

/// Row-major and packed. A scalar has no dims.
struct Array {
  ElementType type = ElementType::undefined;
  Dims dims;
  std::vector<std::byte> bytes;
  /// Stands for the contents, as `Tensor::weights_id`. A copy that is changed needs a new one.
  uint64_t id = new_array_id();
};
using ArrayPtr = std::shared_ptr<const Array>;

/// A copy of the elements at `data`, or zeros if that is null.
std::shared_ptr<Array> make_array(ElementType type, const Dims& dims, const void* data = nullptr);

}  // namespace crosswarp::onnx
