#include "cudnn_frontend/tensor.h"

#include "crosswarp/graph/elements.h"
#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn::graph {
namespace {

void make_constant(core::Tensor& tensor, core::DataType type, std::variant<int64_t, double> value) {
  tensor.type = type;
  tensor.dims = tensor.strides = {1};
  tensor.is_pass_by_value = true;
  tensor.constant = value;
}

}  // namespace

core::TensorPtr TensorBridge::share(const detail::TensorPtr& owner) {
  return owner ? core::TensorPtr(owner, &owner->tensor_) : nullptr;
}

Tensor_attributes TensorBridge::describe(const core::Tensor& tensor) {
  Tensor_attributes attributes;
  attributes.tensor_ = tensor;
  if (tensor.ragged_offset) {
    const auto offset = std::make_shared<Tensor_attributes>();
    offset->tensor_ = *tensor.ragged_offset;
    attributes.set_ragged_offset(offset);
  }
  return attributes;
}

Tensor_attributes::Tensor_attributes() = default;
Tensor_attributes::Tensor_attributes(const Tensor_attributes& other) = default;
Tensor_attributes& Tensor_attributes::operator=(const Tensor_attributes& other) = default;
Tensor_attributes::~Tensor_attributes() = default;

Tensor_attributes::Tensor_attributes(float value) {
  make_constant(tensor_, core::DataType::FLOAT, double{value});
}

Tensor_attributes::Tensor_attributes(int32_t value) {
  make_constant(tensor_, core::DataType::INT32, int64_t{value});
}

Tensor_attributes::Tensor_attributes(int64_t value) {
  make_constant(tensor_, core::DataType::INT64, value);
}

error_t Tensor_attributes::validate() const {
  const auto fault = [this](const char* cause) {
    return error_t(error_code_t::ATTRIBUTE_NOT_SET, "tensor '" + tensor_.name + "' " + cause);
  };
  if (tensor_.dims.empty()) return fault("has no dims: call set_dim");
  if (tensor_.strides.size() != tensor_.dims.size()) {
    return fault("needs one stride for each dim: call set_stride");
  }
  if (tensor_.is_virtual && tensor_.is_pass_by_value) {
    return fault("is both virtual and passed by value: unset one");
  }
  if (tensor_.constant && !tensor_.is_pass_by_value) {
    return fault("is a constant, so it must be passed by value");
  }
  return {};
}

Tensor_attributes& Tensor_attributes::set_name(const std::string& name) {
  tensor_.name = name;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_data_type(DataType_t type) {
  tensor_.type = to_core(type);
  return *this;
}

Tensor_attributes& Tensor_attributes::set_dim(const std::vector<int64_t>& dim) {
  tensor_.dims = dim;
  tensor_.has_inferred_dims = false;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_stride(const std::vector<int64_t>& stride) {
  tensor_.strides = stride;
  tensor_.has_inferred_strides = false;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_is_virtual(bool is_virtual) {
  tensor_.is_virtual = is_virtual;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_is_pass_by_value(bool is_pass_by_value) {
  tensor_.is_pass_by_value = is_pass_by_value;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_reordering_type(TensorReordering_t reordering) {
  tensor_.reordering = reordering;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_alignment(int64_t bytes) {
  tensor_.alignment_bytes = bytes;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_vector_count_and_dimension(int64_t count,
                                                                     int64_t dimension) {
  tensor_.vector_count = count;
  tensor_.vector_dimension = dimension;
  return *this;
}

Tensor_attributes& Tensor_attributes::set_uid(uid_t uid) {
  tensor_.uid = uid;
  return *this;
}

Tensor_attributes& Tensor_attributes::clear_uid() {
  tensor_.uid.reset();
  return *this;
}

Tensor_attributes& Tensor_attributes::set_ragged_offset(const detail::TensorPtr& offset) {
  ragged_offset_ = offset;
  tensor_.ragged_offset = TensorBridge::share(offset);
  return *this;
}

int64_t Tensor_attributes::get_volume() const { return core::volume(tensor_.dims); }

std::optional<Tensor_attributes::pass_by_values_t> Tensor_attributes::get_pass_by_value() const {
  if (!tensor_.constant) return std::nullopt;
  if (const auto* real = std::get_if<double>(&*tensor_.constant)) return static_cast<float>(*real);
  const int64_t integer = std::get<int64_t>(*tensor_.constant);
  if (tensor_.type == core::DataType::INT32) return static_cast<int32_t>(integer);
  return integer;
}

}  // namespace crosswarp::cudnn::graph
