#include "arrays.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace crosswarp::graph::python {
namespace {

/// DLPack's DLDataTypeCode and DLDeviceType.
enum TypeCode : uint8_t {
  signed_code = 0,
  unsigned_code = 1,
  float_code = 2,
  bfloat_code = 4,
  bool_code = 6,
  e4m3_code = 10,
  e5m2_code = 12,
  e8m0_code = 14,
  e2m1_code = 17,
};
enum DeviceCode : uint8_t {
  cpu_code = 1,
  cuda_code = 2,
  cuda_host_code = 3,
  rocm_code = 10,
  rocm_host_code = 11,
  managed_code = 13,
};

std::optional<Place> place_of(int device) {
  if (device == cpu_code || device == cuda_host_code || device == rocm_host_code)
    return Place::host;
  if (device == cuda_code || device == rocm_code) return Place::gpu;
  return device == managed_code ? std::optional(Place::unknown) : std::nullopt;
}

struct ItemType {
  DataType type;
  std::string_view name;
  uint8_t code;
  int bits;
};

constexpr std::array<ItemType, 13> item_types{{
    {DataType::FLOAT, "float32", float_code, 32},
    {DataType::DOUBLE, "float64", float_code, 64},
    {DataType::HALF, "float16", float_code, 16},
    {DataType::BFLOAT16, "bfloat16", bfloat_code, 16},
    {DataType::INT8, "int8", signed_code, 8},
    {DataType::UINT8, "uint8", unsigned_code, 8},
    {DataType::INT32, "int32", signed_code, 32},
    {DataType::INT64, "int64", signed_code, 64},
    {DataType::BOOLEAN, "bool", bool_code, 8},
    {DataType::FP8_E4M3, "float8_e4m3fn", e4m3_code, 8},
    {DataType::FP8_E5M2, "float8_e5m2", e5m2_code, 8},
    {DataType::FP8_E8M0, "float8_e8m0fnu", e8m0_code, 8},
    {DataType::FP4_E2M1, "float4_e2m1fn_x2", e2m1_code, 8},
}};

bool is_torch_tensor(nb::handle object) {
  static PyObject* tensor_class = nullptr;
  if (tensor_class == nullptr) {
    PyObject* torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
    if (torch == nullptr || !nb::hasattr(torch, "Tensor")) return false;
    tensor_class = nb::getattr(torch, "Tensor").release().ptr();
  }
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(tensor_class)) != 0;
}

struct TorchType {
  PyObject* dtype;
  DataType type;
  int64_t bits;
  bool is_integer;
};

/// There is one object for each dtype, so its address identifies it.
TorchType torch_type(const nb::object& dtype) {
  static std::vector<TorchType> seen;
  for (const TorchType& known : seen) {
    if (known.dtype == dtype.ptr()) return known;
  }
  const nb::str text(dtype);
  std::string_view name = text.c_str();
  name.remove_prefix(name.find('.') + 1);
  const TorchType found{dtype.inc_ref().ptr(), type_named(name),
                        8 * nb::cast<int64_t>(dtype.attr("itemsize")),
                        name.starts_with("int") || name.starts_with("uint")};
  seen.push_back(found);
  return found;
}

Dims integers_of(const nb::object& tuple) {
  Dims values(nb::len(tuple));
  for (size_t i = 0; i < values.size(); ++i) values[i] = nb::cast<int64_t>(tuple[i]);
  return values;
}

/// torch's `__dlpack__` is many times slower than this, and refuses tensors that need gradients.
Array read_torch_tensor(nb::handle tensor) {
  const TorchType type = torch_type(tensor.attr("dtype"));
  Array array;
  array.data = address_of(tensor.attr("data_ptr")());
  array.dims = integers_of(tensor.attr("shape"));
  array.strides = integers_of(tensor.attr("stride")());
  array.item_bits = type.bits;
  array.type = type.type;
  array.is_integer = type.is_integer;
  if (!nb::cast<bool>(tensor.attr("is_cpu"))) {
    // torch for ROCm calls its GPUs "cuda" too.
    array.place = nb::cast<bool>(tensor.attr("is_cuda")) ? std::optional(Place::gpu) : std::nullopt;
    array.gpu = nb::cast<int>(tensor.attr("get_device")());
  }
  array.is_negated = nb::cast<bool>(tensor.attr("is_neg")());
  array.object = nb::borrow(tensor);
  return array;
}

std::optional<Array> read_exported(nb::handle object) {
  Array array;
  if (nb::ndarray<> writable; nb::try_cast(object, writable, false)) {
    array.exported = nb::ndarray<nb::ro>(writable);
  } else if (nb::try_cast(object, array.exported, false)) {
    array.is_read_only = true;
  } else {
    return std::nullopt;
  }
  const nb::ndarray<nb::ro>& exported = array.exported;
  if (!exported.is_valid()) return std::nullopt;
  array.data = const_cast<void*>(exported.data());
  array.dims.assign(exported.shape_ptr(), exported.shape_ptr() + exported.ndim());
  array.strides.assign(exported.stride_ptr(), exported.stride_ptr() + exported.ndim());
  const nb::dlpack::dtype dtype = exported.dtype();
  array.item_bits = int64_t{dtype.bits} * dtype.lanes;
  array.is_integer = dtype.code == signed_code || dtype.code == unsigned_code;
  for (const ItemType& item : item_types) {
    const int lanes = item.type == DataType::FP4_E2M1 ? 2 : 1;
    if (item.code == dtype.code && item.bits == array.item_bits && dtype.lanes == lanes) {
      array.type = item.type;
    }
  }
  array.place = place_of(exported.device_type());
  array.gpu = exported.device_id();
  return array;
}

/// nanobind looks for `__dlpack__` only on the class, and a proxy may have it elsewhere.
std::optional<Array> read_through_capsule(nb::handle object) {
  try {
    return read_exported(object.attr("__dlpack__")());
  } catch (const nb::python_error&) {
    return std::nullopt;
  }
}

/// numpy exports no array of ml_dtypes' types, but does export a view of its bits.
std::optional<Array> read_through_view(nb::handle object) {
  const nb::object dtype = nb::getattr(object, "dtype", nb::none());
  if (!nb::hasattr(object, "view") || !nb::getattr(dtype, "isnative", nb::none()).is(Py_True)) {
    return std::nullopt;
  }
  const DataType type = type_named(nb::str(dtype.attr("name")).c_str());
  if (type == DataType::NOT_SET) return std::nullopt;
  std::optional<Array> array =
      read_exported(object.attr("view")(nb::str("u{}").format(dtype.attr("itemsize"))));
  if (array) {
    array->type = type;
    array->is_integer = false;
  }
  return array;
}

}  // namespace

int64_t Array::size_bytes() const {
  int64_t last = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 0) return 0;
    last += (dims[axis] - 1) * std::max<int64_t>(strides[axis], 0);
  }
  return ((last + 1) * item_bits + 7) / 8;
}

void* address_of(nb::handle integer) {
  void* address = PyLong_AsVoidPtr(integer.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return address;
}

std::optional<Array> read_array(nb::handle object) {
  if (is_torch_tensor(object)) return read_torch_tensor(object);
  if (std::optional<Array> array = read_exported(object)) return array;
  if (std::optional<Array> array = read_through_view(object)) return array;
  return read_through_capsule(object);
}

DataType type_named(std::string_view name) {
  for (const ItemType& item : item_types) {
    if (item.name == name) return item.type;
  }
  return DataType::NOT_SET;
}

}  // namespace crosswarp::graph::python
