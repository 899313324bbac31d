#include "model/array.h"

#include <atomic>
#include <iterator>

#include "crosswarp/graph/elements.h"

namespace crosswarp::onnx {
namespace {

struct ElementFacts {
  std::string_view name;
  size_t size_bytes = 0;
  graph::DataType data_type = graph::DataType::NOT_SET;
};

ElementFacts facts_of(ElementType type) {
  using enum graph::DataType;
  static constexpr ElementFacts table[] = {{"undefined"},
                                           {"float", 4, FLOAT},
                                           {"uint8", 1, UINT8},
                                           {"int8", 1, INT8},
                                           {"uint16", 2},
                                           {"int16", 2},
                                           {"int32", 4, INT32},
                                           {"int64", 8, INT64},
                                           {"string"},
                                           {"bool", 1, BOOLEAN},
                                           {"float16", 2, HALF},
                                           {"double", 8, DOUBLE},
                                           {"uint32", 4},
                                           {"uint64", 8},
                                           {"complex64", 8},
                                           {"complex128", 16},
                                           {"bfloat16", 2, BFLOAT16},
                                           {"float8e4m3fn"},
                                           {"float8e4m3fnuz"},
                                           {"float8e5m2"},
                                           {"float8e5m2fnuz"},
                                           {"uint4"},
                                           {"int4"},
                                           {"float4e2m1"},
                                           {"float8e8m0"},
                                           {"uint2"},
                                           {"int2"}};
  const auto number = static_cast<size_t>(type);
  return number < std::size(table) ? table[number] : ElementFacts{"unknown"};
}

}  // namespace

std::string_view name_of(ElementType type) { return facts_of(type).name; }
size_t size_in_bytes(ElementType type) { return facts_of(type).size_bytes; }
graph::DataType data_type_of(ElementType type) { return facts_of(type).data_type; }

uint64_t new_array_id() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

std::shared_ptr<Array> make_array(ElementType type, const Dims& dims, const void* data) {
  auto array = std::make_shared<Array>(Array{type, dims});
  const size_t size = static_cast<size_t>(graph::volume(dims)) * size_in_bytes(type);
  if (const auto* first = static_cast<const std::byte*>(data)) {
    array->bytes.assign(first, first + size);
  } else {
    array->bytes.resize(size);
  }
  return array;
}

}  // namespace crosswarp::onnx
