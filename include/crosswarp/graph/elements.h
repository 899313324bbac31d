// Sizes of tensors, their elements one at a time in every data type, and the rules of arithmetic
// that the reference interpreter shares with the back ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph {

/// A BOOLEAN takes a byte. Of a vector type, such as INT8x4, this is one lane.
int size_in_bits(DataType type);
bool is_floating(DataType type);
double largest_finite(DataType type);

/// The nearest value that the type holds, ties to even. Integers, FP8 and FP4 saturate, and the
/// integers take NaN as 0. FP8_E8M0 has neither a sign nor a zero. BOOLEAN is 0 or 1.
double round_to(DataType type, double value);

/// `offset` counts elements. Of two 4-bit elements in a byte, the first is the low half.
double load_element(DataType type, const void* data, int64_t offset);
void store_element(DataType type, void* data, int64_t offset, double value);
/// Exact for all of INT64, as seeds need.
int64_t load_integer(DataType type, const void* data, int64_t offset);
void store_integer(DataType type, void* data, int64_t offset, int64_t value);

int64_t volume(const Dims& dims);
Dims row_major_strides(const Dims& dims);

/// As in cuDNN, the dims and strides of a vectorized tensor count whole vectors. Their lanes come
/// from `vector_count`, or else from a type such as INT8x4, and run along `vector_axis`.
int64_t vector_lanes(const Tensor& tensor);
size_t vector_axis(const Tensor& tensor);
/// The dims that operations see: those of the tensor, but counting lanes.
Dims logical_dims(const Tensor& tensor);

/// Where the element at `index`, within the logical dims, lies: the sum of what each axis adds. It
/// follows no ragged offset. F8_128x4 tiles the last two axes, of which the one with the smaller
/// stride holds the columns. The other reorderings are private to cuDNN, and mean plain strides.
int64_t element_offset(const Tensor& tensor, const int64_t* index);
int64_t axis_offset(const Tensor& tensor, size_t axis, int64_t index);

/// The least size of the tensor's buffer, leaving ragged offsets aside.
int64_t span_bytes(const Tensor& tensor);

/// "[2,3,4]"
std::string to_text(const Dims& dims);

/// Random numbers depend only on the seed, the offset and the element's row-major index, so every
/// back end gets the same ones. Dropout keeps an element if its `random_uniform` is at least p.
constexpr uint64_t mix_bits(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}
constexpr uint64_t random_key(uint64_t seed, uint64_t offset) {
  return mix_bits(mix_bits(seed + 0x9e3779b97f4a7c15) + offset);
}
/// A multiple of 2^-24 in [0, 1).
constexpr float random_uniform(uint64_t key, uint64_t index) {
  return static_cast<float>(mix_bits(key + index * 0x9e3779b97f4a7c15) >> 40) * 0x1p-24F;
}

/// What a POINTWISE node computes from IN_0, IN_1 and IN_2. GEN_INDEX returns its first argument.
struct PointwiseFunction {
  explicit PointwiseFunction(const Node& node);
  double operator()(double a, double b = 0, double c = 0) const;

  PointwiseMode mode;
  double lower_clip, upper_clip, slope;  ///< Of ReLU.
  double alpha;                          ///< Of ELU.
  double beta;                           ///< Of swish or softplus.
  /// The compute type is an integer, so DIV rounds toward zero, and gives 0 for a divisor of 0.
  bool divides_integers;
};

double alibi_slope(int64_t head, int64_t heads);

/// Skv of an SDPA or SDPA_BACKWARD node, paged or not.
int64_t key_count(const Node& attention);

/// Checks what such a node reads from buffers to find its way: lengths, ragged offsets and the page
/// numbers in use. Once it has passed, the rows below each batch's length lie within `span_bytes`.
/// `data` has each tensor's address, by slot.
Outcome<> check_attention_indices(const Node& attention, void* const* data);

/// The least size of the buffer of one of its ragged ports, once that check has passed.
int64_t ragged_span_bytes(const Node& attention, std::string_view port, void* const* data);

}  // namespace crosswarp::graph
