// Sizes of tensors, and their elements one at a time, in every data type.
#pragma once

#include <cstdint>
#include <string>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph {

/// A BOOLEAN takes a byte. Of a vector type, such as INT8x4, this is one lane.
int size_in_bits(DataType type);
bool is_floating(DataType type);
double largest_finite(DataType type);

/// The nearest value that the type holds, ties to even. Integers, FP8_E4M3, FP8_E5M2 and FP4_E2M1
/// saturate; BOOLEAN is 0 or 1.
double round_to(DataType type, double value);

/// `offset` counts elements. Of two 4-bit elements in a byte, the first is the low half.
double load_element(DataType type, const void* data, int64_t offset);
void store_element(DataType type, void* data, int64_t offset, double value);
/// Exact for all of INT64, as seeds need.
int64_t load_integer(DataType type, const void* data, int64_t offset);

int64_t volume(const Dims& dims);
Dims row_major_strides(const Dims& dims);

/// Where the element at `index` lies. It follows the tensor's reordering, but no ragged offset.
int64_t element_offset(const Tensor& tensor, const int64_t* index);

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

}  // namespace crosswarp::graph
