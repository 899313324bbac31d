#include "cpu/fused/scales.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "graph/fused/rules.h"

namespace crosswarp::graph::cpu::fused_api {
namespace {

CodeValues values_of_codes(DataType type) {
  CodeValues values{};
  for (int code = 0; code < 256 && size_in_bits(type) == 8; ++code) {
    const auto byte = static_cast<uint8_t>(code);
    values[code] = static_cast<float>(load_element(type, &byte, 0));
  }
  return values;
}

}  // namespace

ScaleTable::ScaleTable(const Tensor& scales, const Dims& dims, Dims block)
    : scales_(scales), block_(std::move(block)), offsets_(dims.size()) {
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    offsets_[axis].resize(fused::blocks_in(dims[axis], block_[axis]));
    for (int64_t i = 0; i < std::ssize(offsets_[axis]); ++i) {
      offsets_[axis][i] = axis_offset(scales, axis, i);
    }
  }
}

ScaleRun ScaleTable::run(const Call& call, const int64_t* index, size_t axis) const {
  int64_t first = 0;
  for (size_t other = 0; other < offsets_.size(); ++other) {
    if (other != axis) first += offsets_[other][index[other] / block_[other]];
  }
  return {call[scales_], first, offsets_[axis].data() + index[axis] / block_[axis]};
}

Dequantizer::Dequantizer(Isa isa, const Tensor& values, const Tensor& scales, Dims block)
    : runs_(runs_for(isa)),
      kernels_(kernels_for(isa)),
      values_(values),
      scale_type_(scales.type),
      table_(scales, values.dims, std::move(block)),
      code_values_(values_of_codes(scales.type)) {}

void Dequantizer::read(const Call& call, const int64_t* index, size_t axis, int64_t count,
                       float* to) const {
  int64_t first = 0;
  for (size_t i = 0; i < values_.dims.size(); ++i) first += index[i] * values_.strides[i];
  runs_.read(values_.type, call[values_], first, values_.strides[axis], count, to);

  const ScaleRun scales = table_.run(call, index, axis);
  const int64_t blocks = fused::blocks_in(count, table_.block(axis));
  float factors[longest_run];
  if (size_in_bits(scale_type_) == 8) {
    const uint8_t* codes = static_cast<const uint8_t*>(scales.data) + scales.first;
    for (int64_t i = 0; i < blocks; ++i) factors[i] = code_values_[codes[scales.offsets[i]]];
  } else {
    for (int64_t i = 0; i < blocks; ++i) {
      factors[i] = load_element(scale_type_, scales.data, scales.first + scales.offsets[i]);
    }
  }
  kernels_.multiply_blocks(to, count, table_.block(axis), factors);
}

Outcome<> Quantizer::check_scale_type(DataType type) {
  if (type == DataType::FLOAT || (is_floating(type) && size_in_bits(type) == 8)) return {};
  return declined("its scales are " + std::string(name_of(type)) + ", neither FP8 nor FLOAT");
}

Quantizer::Quantizer(Isa isa, Rule rule, DataType value_type, DataType scale_type)
    : runs_(runs_for(isa)),
      kernels_(kernels_for(isa)),
      rule_(rule),
      scale_type_(scale_type),
      rounds_up_(rule == Rule::ROUND_UP || scale_type == DataType::FP8_E8M0),
      limit_(rule == Rule::FUSED ? fused::quantized_limit(value_type) : largest_finite(value_type)),
      largest_scale_(largest_finite(scale_type)),
      code_values_(values_of_codes(scale_type)) {}

void Quantizer::along(float* x, int64_t count, int64_t block, float norm_const,
                      ScaleRun scales) const {
  float chosen[longest_run];
  kernels_.block_maxima(x, count, block, chosen);
  choose(chosen, fused::blocks_in(count, block), norm_const, scales);
  apply(x, count, block, chosen);
}

void Quantizer::across(float* x, int64_t rows, int64_t stride, int64_t count, float norm_const,
                       ScaleRun scales) const {
  float chosen[longest_run];
  std::fill_n(chosen, count, 0.0F);
  for (int64_t row = 0; row < rows; ++row) kernels_.raise_maxima(x + row * stride, count, chosen);
  choose(chosen, count, norm_const, scales);
  for (int64_t row = 0; row < rows; ++row) apply(x + row * stride, count, 1, chosen);
}

void Quantizer::choose(float* maxima, int64_t count, float norm_const, ScaleRun scales) const {
  if (count < 1) return;
  const bool has_codes = scale_type_ != DataType::FLOAT;
  float nearest[longest_run];
  uint8_t codes[longest_run];
  for (int64_t i = 0; i < count; ++i) nearest[i] = double{maxima[i]} * norm_const / limit_;
  if (has_codes) runs_.write(scale_type_, codes, 0, 1, count, nearest);

  for (int64_t i = 0; i < count; ++i) {
    float scale = has_codes ? code_values_[codes[i]] : nearest[i];
    const bool is_short =
        rounds_up_ & (scale * limit_ < double{maxima[i]} * norm_const) & (scale < largest_scale_);
    const int64_t offset = scales.first + scales.offsets[i];
    if (has_codes) {
      // The codes of the values from zero up are consecutive.
      const auto code = static_cast<uint8_t>(codes[i] + is_short);
      static_cast<uint8_t*>(scales.data)[offset] = code;
      scale = code_values_[code];
    } else {
      if (is_short) scale = std::nextafter(scale, HUGE_VALF);
      std::memcpy(static_cast<float*>(scales.data) + offset, &scale, sizeof scale);
    }
    if (rule_ == Rule::ROUND_UP) {
      maxima[i] = scale == 0 ? 1 : scale;
    } else {
      maxima[i] = scale == 0 ? 0 : std::min(norm_const / scale, std::numeric_limits<float>::max());
    }
  }
}

void Quantizer::apply(float* x, int64_t count, int64_t block, const float* chosen) const {
  (rule_ == Rule::FUSED ? kernels_.multiply_blocks : kernels_.divide_blocks)(x, count, block,
                                                                             chosen);
}

}  // namespace crosswarp::graph::cpu::fused_api
