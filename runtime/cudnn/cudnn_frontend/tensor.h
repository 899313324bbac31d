#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <type_traits>
#include <variant>

#include "crosswarp/graph/ir.h"
#include "types.h"

namespace crosswarp::cudnn::graph {

class Tensor_attributes {
 public:
  using uid_t = int64_t;
  /// A 16-bit constant is given as a float.
  using pass_by_values_t = std::variant<int64_t, int32_t, float>;

  Tensor_attributes();
  Tensor_attributes(const Tensor_attributes& other);
  Tensor_attributes& operator=(const Tensor_attributes& other);
  ~Tensor_attributes();

  /// A constant, which is part of the graph and needs no buffer.
  Tensor_attributes(float value);
  Tensor_attributes(int32_t value);
  Tensor_attributes(int64_t value);
  /// Takes anyone's half or bfloat16 type, and tells them apart by how they write 1.
  template <class Short,
            std::enable_if_t<sizeof(Short) == 2 && !std::is_integral_v<Short>, int> = 0,
            class = decltype(static_cast<float>(Short(1.0F)))>
  Tensor_attributes(const Short& value) : Tensor_attributes(static_cast<float>(value)) {
    const Short one(1.0F);
    uint16_t bits = 0;
    std::memcpy(&bits, &one, sizeof bits);
    set_data_type(bits == 0x3c00 ? DataType_t::HALF : DataType_t::BFLOAT16);
  }

  /// Checks this tensor alone.
  error_t validate() const;

  Tensor_attributes& set_name(const std::string& name);
  Tensor_attributes& set_data_type(DataType_t type);
  Tensor_attributes& set_dim(const std::vector<int64_t>& dim);
  Tensor_attributes& set_stride(const std::vector<int64_t>& stride);
  Tensor_attributes& set_is_virtual(bool is_virtual);
  Tensor_attributes& set_output(bool is_output) { return set_is_virtual(!is_output); }
  Tensor_attributes& set_is_pass_by_value(bool is_pass_by_value);
  Tensor_attributes& set_reordering_type(TensorReordering_t reordering);
  Tensor_attributes& set_alignment(int64_t bytes);
  Tensor_attributes& set_vector_count_and_dimension(int64_t count, int64_t dimension);
  Tensor_attributes& set_uid(uid_t uid);
  Tensor_attributes& clear_uid();
  Tensor_attributes& set_ragged_offset(const std::shared_ptr<Tensor_attributes>& offset);

  std::string get_name() const { return tensor_.name; }
  DataType_t get_data_type() const { return static_cast<DataType_t>(tensor_.type); }
  std::vector<int64_t> get_dim() const { return tensor_.dims; }
  std::vector<int64_t> get_stride() const { return tensor_.strides; }
  int64_t get_volume() const;
  bool get_is_virtual() const { return tensor_.is_virtual; }
  bool get_is_pass_by_value() const { return tensor_.is_pass_by_value; }
  std::optional<pass_by_values_t> get_pass_by_value() const;
  TensorReordering_t get_reordering_type() const { return tensor_.reordering; }
  int64_t get_alignment() const { return tensor_.alignment_bytes; }
  int64_t get_vector_count() const { return tensor_.vector_count; }
  int64_t get_vector_dimension() const { return tensor_.vector_dimension; }
  uid_t get_uid() const { return tensor_.uid.value_or(0); }
  bool has_uid() const { return tensor_.uid.has_value(); }
  std::shared_ptr<Tensor_attributes> get_ragged_offset() const { return ragged_offset_; }

 private:
  friend struct TensorBridge;

  core::Tensor tensor_;
  std::shared_ptr<Tensor_attributes> ragged_offset_;  ///< Owns `tensor_.ragged_offset`.
};

}  // namespace crosswarp::cudnn::graph

namespace crosswarp::cudnn::detail {
using TensorPtr = std::shared_ptr<graph::Tensor_attributes>;
}  // namespace crosswarp::cudnn::detail
