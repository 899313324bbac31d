#include "crosswarp/graph/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace crosswarp::graph {
namespace elements {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A binary floating-point format narrower than float. The codes leave the sign aside.
struct Format {
  int exponent_bits;
  int mantissa_bits;
  uint32_t largest;   ///< The last finite code.
  uint32_t overflow;  ///< What a larger value becomes.
  uint32_t infinity;  ///< 0 if there is none.
  uint32_t nan;

  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  constexpr uint32_t sign() const { return 1U << (exponent_bits + mantissa_bits); }
};

constexpr Format half{5, 10, 0x7bff, 0x7c00, 0x7c00, 0x7e00};
constexpr Format bfloat16{8, 7, 0x7f7f, 0x7f80, 0x7f80, 0x7fc0};
constexpr Format e5m2{5, 2, 0x7b, 0x7b, 0x7c, 0x7f};
constexpr Format e4m3{4, 3, 0x7e, 0x7e, 0, 0x7f};
constexpr Format e2m1{2, 1, 7, 7, 0, 7};

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

int exponent_of(double magnitude) {
  return static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023;
}

double decode(const Format& format, uint32_t bits) {
  const uint32_t code = bits & (format.sign() - 1);
  double magnitude = code == format.infinity ? HUGE_VAL : not_a_number;
  if (code <= format.largest) {
    const uint32_t binade = std::max(code >> format.mantissa_bits, 1U) - 1;
    const uint32_t steps = code - (binade << format.mantissa_bits);
    magnitude = steps * power_of_two(static_cast<int>(binade) + format.least_exponent() -
                                     format.mantissa_bits);
  }
  return bits & format.sign() ? -magnitude : magnitude;
}

/// Codes count the steps up from zero, so rounding up into the next binade needs no case.
uint32_t encode(const Format& format, double value) {
  if (std::isnan(value)) return format.nan;
  const double magnitude = std::min(std::abs(value), 0x1p129);
  const int exponent = std::max(exponent_of(magnitude), format.least_exponent());
  const double steps = std::rint(magnitude * power_of_two(format.mantissa_bits - exponent));
  const auto binade = static_cast<uint32_t>(exponent - format.least_exponent());
  const uint32_t code = (binade << format.mantissa_bits) + static_cast<uint32_t>(steps);
  return (code > format.largest ? format.overflow : code) |
         (std::signbit(value) ? format.sign() : 0);
}

uint8_t encode_e8m0(double value) {
  if (std::isnan(value)) return 0xff;
  const double magnitude = std::clamp(std::abs(value), 0x1p-127, 0x1p127);
  const int exponent = exponent_of(magnitude);
  return static_cast<uint8_t>(exponent + 127 + (magnitude >= 1.5 * power_of_two(exponent)));
}

/// Buffers need not be aligned.
template <class T>
T read(const void* data, int64_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + offset * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void write(void* data, int64_t offset, T value) {
  std::memcpy(static_cast<char*>(data) + offset * int64_t{sizeof(T)}, &value, sizeof(T));
}

uint32_t read_nibble(const void* data, int64_t offset) {
  return (read<uint8_t>(data, offset / 2) >> (offset % 2 * 4)) & 0xf;
}

void write_nibble(void* data, int64_t offset, uint32_t bits) {
  const int64_t shift = offset % 2 * 4;
  const uint32_t other = read<uint8_t>(data, offset / 2) & (0xf0U >> shift);
  write(data, offset / 2, static_cast<uint8_t>(other | ((bits & 0xf) << shift)));
}

template <class T>
T saturate(int64_t value) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
}

int64_t nearest_integer(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(std::rint(std::max(value, -0x1p63)));
}

/// The axes of a tensor in the F8_128x4 layout. Those before the last two are its batch.
struct Tiling {
  explicit Tiling(const Tensor& tensor) : column_axis(tensor.dims.size() - 1) {
    if (tensor.dims.size() > 1) {
      const auto order = [&](size_t axis) {
        return std::pair(tensor.strides[axis], tensor.dims[axis]);
      };
      row_axis = column_axis - 1;
      if (order(row_axis) < order(column_axis)) std::swap(row_axis, column_axis);
      row_tiles = (tensor.dims[row_axis] + 127) / 128;
    }
    column_tiles = (tensor.dims[column_axis] + 3) / 4;
  }

  size_t column_axis;
  size_t row_axis = 1;
  int64_t row_tiles = 1;
  int64_t column_tiles = 1;
};

/// The padded size of the axes from `first` on, which must include the rows and the columns.
int64_t tiled_volume(const Tensor& tensor, size_t first) {
  const Tiling tiling(tensor);
  int64_t size = tiling.row_tiles * tiling.column_tiles * 512;
  for (size_t axis = first; axis + 2 < tensor.dims.size(); ++axis) size *= tensor.dims[axis];
  return size;
}

int64_t tiled_offset(const Tensor& tensor, size_t axis, int64_t index) {
  const Tiling tiling(tensor);
  if (axis == tiling.column_axis) return index / 4 * 512 + index % 4;
  if (axis != tiling.row_axis) return index * tiled_volume(tensor, axis + 1);
  return index / 128 * tiling.column_tiles * 512 + index % 32 * 16 + index / 32 % 4 * 4;
}

/// Ragged offsets replace the batch stride, so callers often give one that is too small for a
/// batch.
int64_t room_for_batch(const Tensor& tensor) {
  int64_t room = tensor.strides[0];
  for (size_t axis = 1; axis < tensor.dims.size(); ++axis) {
    if (tensor.dims[axis] > 1) room = std::max(room, tensor.dims[axis] * tensor.strides[axis]);
  }
  return room;
}

}  // namespace
}  // namespace elements

int size_in_bits(DataType type) {
  using enum DataType;
  switch (type) {
    case NOT_SET:
      return 0;
    case DOUBLE:
    case INT64:
      return 64;
    case FLOAT:
    case FAST_FLOAT_FOR_FP8:
    case INT32:
      return 32;
    case HALF:
    case BFLOAT16:
      return 16;
    case FP4_E2M1:
    case INT4:
      return 4;
    default:
      return 8;
  }
}

bool is_floating(DataType type) {
  using enum DataType;
  switch (type) {
    case DOUBLE:
    case FLOAT:
    case FAST_FLOAT_FOR_FP8:
    case HALF:
    case BFLOAT16:
    case FP8_E4M3:
    case FP8_E5M2:
    case FP8_E8M0:
    case FP4_E2M1:
      return true;
    default:
      return false;
  }
}

double largest_finite(DataType type) {
  using enum DataType;
  switch (type) {
    case DOUBLE:
      return std::numeric_limits<double>::max();
    case FLOAT:
    case FAST_FLOAT_FOR_FP8:
      return std::numeric_limits<float>::max();
    case HALF:
      return elements::decode(elements::half, elements::half.largest);
    case BFLOAT16:
      return elements::decode(elements::bfloat16, elements::bfloat16.largest);
    default:
      return round_to(type, HUGE_VAL);
  }
}

double round_to(DataType type, double value) {
  uint64_t bits = 0;
  store_element(type, &bits, 0, value);
  return load_element(type, &bits, 0);
}

double load_element(DataType type, const void* data, int64_t offset) {
  using enum DataType;
  using elements::decode, elements::read;
  switch (type) {
    case DOUBLE:
      return read<double>(data, offset);
    case FLOAT:
    case FAST_FLOAT_FOR_FP8:
      return read<float>(data, offset);
    case HALF:
      return decode(elements::half, read<uint16_t>(data, offset));
    case BFLOAT16:
      return std::bit_cast<float>(uint32_t{read<uint16_t>(data, offset)} << 16);
    case FP8_E4M3:
      return decode(elements::e4m3, read<uint8_t>(data, offset));
    case FP8_E5M2:
      return decode(elements::e5m2, read<uint8_t>(data, offset));
    case FP4_E2M1:
      return decode(elements::e2m1, elements::read_nibble(data, offset));
    case FP8_E8M0: {
      const int code = read<uint8_t>(data, offset);
      return code == 0xff ? elements::not_a_number : elements::power_of_two(code - 127);
    }
    default:
      return static_cast<double>(load_integer(type, data, offset));
  }
}

void store_element(DataType type, void* data, int64_t offset, double value) {
  using enum DataType;
  using elements::encode, elements::write;
  switch (type) {
    case DOUBLE:
      return write(data, offset, value);
    case FLOAT:
    case FAST_FLOAT_FOR_FP8:
      return write(data, offset, static_cast<float>(value));
    case HALF:
      return write(data, offset, static_cast<uint16_t>(encode(elements::half, value)));
    case BFLOAT16:
      return write(data, offset, static_cast<uint16_t>(encode(elements::bfloat16, value)));
    case FP8_E4M3:
      return write(data, offset, static_cast<uint8_t>(encode(elements::e4m3, value)));
    case FP8_E5M2:
      return write(data, offset, static_cast<uint8_t>(encode(elements::e5m2, value)));
    case FP4_E2M1:
      return elements::write_nibble(data, offset, encode(elements::e2m1, value));
    case FP8_E8M0:
      return write(data, offset, elements::encode_e8m0(value));
    case BOOLEAN:
      return store_integer(type, data, offset, value != 0);
    default:
      return store_integer(type, data, offset, elements::nearest_integer(value));
  }
}

int64_t load_integer(DataType type, const void* data, int64_t offset) {
  using enum DataType;
  using elements::read;
  switch (type) {
    case NOT_SET:
      return 0;
    case INT64:
      return read<int64_t>(data, offset);
    case INT32:
      return read<int32_t>(data, offset);
    case INT8:
    case INT8x4:
    case INT8x32:
      return read<int8_t>(data, offset);
    case UINT8:
    case UINT8x4:
      return read<uint8_t>(data, offset);
    case INT4:
      return int64_t{elements::read_nibble(data, offset) ^ 8} - 8;
    case BOOLEAN:
      return read<uint8_t>(data, offset) != 0;
    default:
      return elements::nearest_integer(load_element(type, data, offset));
  }
}

void store_integer(DataType type, void* data, int64_t offset, int64_t value) {
  using enum DataType;
  using elements::saturate, elements::write;
  switch (type) {
    case NOT_SET:
      return;
    case INT64:
      return write(data, offset, value);
    case INT32:
      return write(data, offset, saturate<int32_t>(value));
    case INT8:
    case INT8x4:
    case INT8x32:
      return write(data, offset, saturate<int8_t>(value));
    case UINT8:
    case UINT8x4:
      return write(data, offset, saturate<uint8_t>(value));
    case INT4:
      return elements::write_nibble(data, offset,
                                    static_cast<uint32_t>(std::clamp<int64_t>(value, -8, 7)));
    case BOOLEAN:
      return write(data, offset, static_cast<uint8_t>(value != 0));
    default:
      return store_element(type, data, offset, static_cast<double>(value));
  }
}

int64_t volume(const Dims& dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product *= dim;
  return product;
}

Dims row_major_strides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * dims[axis - 1];
  }
  return strides;
}

int64_t vector_lanes(const Tensor& tensor) {
  if (tensor.vector_count > 1) return tensor.vector_count;
  if (tensor.type == DataType::INT8x4 || tensor.type == DataType::UINT8x4) return 4;
  return tensor.type == DataType::INT8x32 ? 32 : 1;
}

size_t vector_axis(const Tensor& tensor) {
  if (tensor.vector_dimension >= 0) return static_cast<size_t>(tensor.vector_dimension);
  return tensor.dims.size() > 1 ? 1 : 0;
}

Dims logical_dims(const Tensor& tensor) {
  Dims dims = tensor.dims;
  if (vector_axis(tensor) < dims.size()) dims[vector_axis(tensor)] *= vector_lanes(tensor);
  return dims;
}

int64_t axis_offset(const Tensor& tensor, size_t axis, int64_t index) {
  const int64_t lanes = vector_lanes(tensor);
  const bool has_lanes = lanes > 1 && axis == vector_axis(tensor);
  const int64_t vector = has_lanes ? index / lanes : index;
  const int64_t offset = tensor.reordering == Reordering::F8_128x4
                             ? elements::tiled_offset(tensor, axis, vector)
                             : vector * tensor.strides[axis];
  return offset * lanes + (has_lanes ? index % lanes : 0);
}

int64_t element_offset(const Tensor& tensor, const int64_t* index) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
    offset += axis_offset(tensor, axis, index[axis]);
  }
  return offset;
}

int64_t span_bytes(const Tensor& tensor) {
  if (volume(tensor.dims) == 0) return 0;
  int64_t span = 1;
  if (tensor.reordering == Reordering::F8_128x4 && !tensor.dims.empty()) {
    span = elements::tiled_volume(tensor, 0);
  } else {
    for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
      const bool is_ragged = axis == 0 && tensor.ragged_offset;
      const int64_t stride = is_ragged ? elements::room_for_batch(tensor) : tensor.strides[axis];
      span += (tensor.dims[axis] - 1) * stride;
    }
  }
  return (span * vector_lanes(tensor) * size_in_bits(tensor.type) + 7) / 8;
}

std::string to_text(const Dims& dims) {
  std::string text = "[";
  for (const int64_t dim : dims) {
    if (text.size() > 1) text += ',';
    text += std::to_string(dim);
  }
  return text + "]";
}

}  // namespace crosswarp::graph
