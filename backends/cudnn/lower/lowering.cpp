#include "cudnn/lower/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "cudnn/lower/attention.h"

namespace crosswarp::graph::cudnn {
namespace {

/// The first version whose kernel cache can be tied to a graph.
constexpr int64_t first_version_with_dynamic_shapes = 90500;

[[noreturn]] void decline_tensor(const Tensor& tensor, std::string_view fault) {
  decline(fmt::format("tensor '{}' {}", tensor.name, fault));
}

void check_stored(const Tensor& tensor) {
  if (tensor.type == DataType::BOOLEAN) {
    decline_tensor(tensor, "is BOOLEAN, which takes a byte here and a bit in cuDNN");
  }
  if (tensor.is_pass_by_value && volume(tensor.dims) != 1) {
    decline_tensor(tensor, "is passed by value, and is no scalar");
  }
  for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
    if (tensor.dims[axis] > 1 && tensor.strides[axis] <= 0) {
      decline_tensor(tensor, "repeats its elements");
    }
  }
}

/// Whether leading dims of 1 change nothing, as the port's axes count from the end.
bool may_gain_axes(Op op, std::string_view port) {
  return op == Op::POINTWISE || op == Op::REDUCTION || op == Op::MATMUL || op == Op::LAYERNORM ||
         op == Op::LAYERNORM_BACKWARD || op == Op::RMSNORM || op == Op::RMSNORM_BACKWARD ||
         op == Op::BLOCK_SCALE_QUANTIZE || op == Op::BLOCK_SCALE_DEQUANTIZE ||
         is_one_of(port, {"Bias", "dBias", "Dropout_mask"});
}

/// On any other port, cuDNN might take the host's address for the GPU's.
bool may_be_passed_by_value(Op op, std::string_view port) {
  return op == Op::POINTWISE || port.starts_with("Descale_") || port.starts_with("Scale_") ||
         port.starts_with("Dropout_scale") ||
         is_one_of(port, {"EPSILON", "MOMENTUM", "ACCUM_COUNT", "Attn_scale", "Seed", "Offset"});
}

void check_ports(const Node& node, int64_t rank) {
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      if (tensor->is_pass_by_value && !may_be_passed_by_value(node.op, port)) {
        decline_tensor(*tensor, "is passed by value");
      }
      if (std::ssize(tensor->dims) != rank && volume(tensor->dims) > 1 &&
          !may_gain_axes(node.op, port) && !port.starts_with("SEQ_LEN_")) {
        decline_tensor(*tensor, fmt::format("lacks the {} axes that cuDNN would need", rank));
      }
    }
  }
}

void lower_node(Lowering& lowering, const Node& node) {
  switch (node.op) {
    case Op::POINTWISE:
      return lower_pointwise(lowering, node);
    case Op::REDUCTION:
      return lower_reduction(lowering, node);
    case Op::MATMUL:
      return lower_matmul(lowering, node);
    case Op::MOE_GROUPED_MATMUL:
      return lower_grouped_matmul(lowering, node);
    case Op::BLOCK_SCALE_QUANTIZE:
    case Op::BLOCK_SCALE_DEQUANTIZE:
      return lower_block_scales(lowering, node);
    case Op::CONV_FPROP:
    case Op::CONV_DGRAD:
    case Op::CONV_WGRAD:
      return lower_convolution(lowering, node);
    case Op::RESAMPLE:
      return lower_pooling(lowering, node);
    case Op::GENSTATS:
    case Op::BN_FINALIZE:
    case Op::DBN_WEIGHT:
      return lower_statistics(lowering, node);
    case Op::SDPA:
      return lower_attention(lowering, node);
    case Op::SDPA_BACKWARD:
      return lower_attention_backward(lowering, node);
    default:
      return node.input("DY") ? lower_norm_backward(lowering, node) : lower_norm(lowering, node);
  }
}

}  // namespace

Role role_of(Op op) {
  switch (op) {
    case Op::POINTWISE:
    case Op::REDUCTION:
    case Op::GENSTATS:
    case Op::DBN_WEIGHT:
    case Op::BLOCK_SCALE_QUANTIZE:
    case Op::BLOCK_SCALE_DEQUANTIZE:
      return Role::light;
    case Op::MATMUL:
    case Op::MOE_GROUPED_MATMUL:
    case Op::CONV_FPROP:
    case Op::CONV_DGRAD:
    case Op::CONV_WGRAD:
    case Op::RESAMPLE:
    case Op::LAYERNORM:
    case Op::RMSNORM:
    case Op::ADALAYERNORM:
    case Op::INSTANCENORM:
    case Op::BATCHNORM:
    case Op::BATCHNORM_INFERENCE:
    case Op::LAYERNORM_BACKWARD:
    case Op::RMSNORM_BACKWARD:
    case Op::ADALAYERNORM_BACKWARD:
    case Op::INSTANCENORM_BACKWARD:
    case Op::BATCHNORM_BACKWARD:
      return Role::heavy;
    case Op::BN_FINALIZE:
    case Op::SDPA:
    case Op::SDPA_BACKWARD:
      return Role::alone;
    default:
      return Role::none;
  }
}

std::vector<Description> lower(const Program& program, const std::vector<const Node*>& nodes,
                               const Versions& versions) {
  const Context& context = program.ir().context;
  const Node& first = *nodes[0];
  const bool is_attention = first.op == Op::SDPA || first.op == Op::SDPA_BACKWARD;
  if (is_attention) check_attention(first, versions);
  Lowering lowering(program, nodes, versions);
  for (const Node* node : nodes) check_ports(*node, lowering.rank());
  std::vector<Description> forms;
  if (first.op == Op::SDPA && can_be_unified(first, context, versions)) {
    Lowering unified(program, nodes, versions);
    lower_unified_attention(unified, first);
    forms.push_back(std::move(unified.description()));
  }
  if (first.input("Block_mask")) {
    if (forms.empty()) decline("a block mask needs cuDNN 9.14, and takes no other mask or bias");
    return forms;
  }
  for (const Node* node : nodes) lower_node(lowering, *node);
  // Each set of shapes gets its own plan in any case. The flag lets them share compiled kernels.
  if (context.has_dynamic_shapes && versions.cudnn >= first_version_with_dynamic_shapes) {
    forms.push_back(lowering.description());
    forms.back().has_dynamic_shapes = true;
  }
  forms.push_back(std::move(lowering.description()));
  return forms;
}

void require_version(const Versions& versions, int64_t least, std::string_view feature) {
  if (versions.cudnn >= least) return;
  decline(fmt::format("{} needs cuDNN {}.{}.{}", feature, least / 10000, least / 100 % 100,
                      least % 100));
}

Dims channels_last_strides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  int64_t stride = dims[1];
  for (size_t axis = dims.size() - 1; axis > 1; --axis) {
    strides[axis] = stride;
    stride *= dims[axis];
  }
  strides[0] = stride;
  return strides;
}

Lowering::Lowering(const Program& program, const std::vector<const Node*>& nodes,
                   const Versions& versions)
    : program_(program), nodes_(nodes), versions_(versions) {
  for (const Node* node : nodes) {
    for (const auto& [port, tensor] : node->outputs) {
      rank_ = std::max(rank_, std::ssize(tensor->dims));
    }
  }
  description_.sm_count = static_cast<int32_t>(
      std::clamp<int64_t>(program.ir().context.sm_count.value_or(0), 0, INT32_MAX));
}

Operand Lowering::operand_like(const Tensor& tensor) const {
  if (vector_lanes(tensor) != 1) decline_tensor(tensor, "is vectorized");
  Operand operand{tensor.type, tensor.dims, tensor.strides};
  operand.reordering = tensor.reordering;
  operand.size_bytes = span_bytes(tensor);
  // Our workspace has no greater alignment than this.
  operand.alignment_bytes = static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::clamp<int64_t>(tensor.alignment_bytes, 1, 256))));
  while (std::ssize(operand.dims) < rank_) {
    operand.strides.insert(operand.strides.begin(), 1);
    for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
      operand.strides[0] = std::max(operand.strides[0], tensor.dims[axis] * tensor.strides[axis]);
    }
    operand.dims.insert(operand.dims.begin(), 1);
  }
  return operand;
}

Id Lowering::of(const Tensor* tensor) {
  if (!tensor) return no_operand;
  if (const auto known = ids_.find(tensor); known != ids_.end()) return known->second;
  Operand operand = operand_like(*tensor);
  operand.is_written = std::ranges::count(nodes_, program_.producer(*tensor)) != 0;
  if (operand.is_written && !is_wanted(tensor)) {
    // cuDNN takes no virtual result that nothing reads.
    if (tensor->ragged_offset) decline_tensor(*tensor, "is ragged and virtual");
    operand.storage = Storage::scratch;
  } else if (!operand.is_written || escapes(program_, nodes_, *tensor)) {
    check_stored(*tensor);
    operand.storage = tensor->is_pass_by_value ? Storage::host_buffer : Storage::buffer;
    operand.slot = tensor->slot;
  }
  operand.ragged_offset = column(tensor->ragged_offset.get());
  return ids_[tensor] = add(std::move(operand));
}

Id Lowering::column(const Tensor* tensor) {
  if (!tensor) return no_operand;
  const int64_t count = tensor->dims[0];
  if (tensor->is_pass_by_value || (count > 1 && tensor->strides[0] != 1)) {
    decline_tensor(*tensor, "is not a packed array in the GPU's memory");
  }
  const Id id = of(tensor);
  if (std::ssize(tensor->dims) != rank_) {
    (*this)[id].dims = (*this)[id].strides = Dims(rank_, 1);
    (*this)[id].dims[0] = count;
  }
  return id;
}

bool Lowering::is_wanted(const Tensor* result) const {
  return result && (!result->is_virtual || !program_.consumers(*result).empty());
}

void Lowering::bind_inner(const Tensor& tensor, Id id) {
  ids_[&tensor] = id == no_operand ? add(operand_like(tensor)) : id;
}

bool Lowering::is_inner(const Tensor& tensor) const {
  const auto known = ids_.find(&tensor);
  return known != ids_.end() && description_.operands[known->second].storage == Storage::none;
}

Id Lowering::add(Operand operand) {
  description_.operands.push_back(std::move(operand));
  return static_cast<Id>(description_.operands.size()) - 1;
}

Id Lowering::temporary(const Dims& dims, const Dims& strides) {
  return add({DataType::FLOAT, dims, strides.empty() ? row_major_strides(dims) : strides});
}

Id Lowering::add_constant(DataType type, std::string bytes) {
  return add({type, Dims(rank_, 1), Dims(rank_, 1), Storage::host_constant, -1, std::move(bytes)});
}

Id Lowering::constant(float value) {
  return add_constant(DataType::FLOAT, bytes_of<float>({&value, 1}));
}

Id Lowering::constant(int32_t value) {
  return add_constant(DataType::INT32, bytes_of<int32_t>({&value, 1}));
}

Id Lowering::transposed(Id id) {
  Operand operand = (*this)[id];
  std::swap(operand.dims[rank_ - 2], operand.dims[rank_ - 1]);
  std::swap(operand.strides[rank_ - 2], operand.strides[rank_ - 1]);
  return add(std::move(operand));
}

Operation& Lowering::add_operation(int kind, const Node& node, PortAttributes ports) {
  std::vector<std::pair<int, Id>> operands;
  for (const auto& [port, attribute] : ports) {
    operands.emplace_back(attribute, of(node.input(port) ? node.input(port) : node.output(port)));
  }
  return add_operation(kind, std::move(operands));
}

Operation& Lowering::add_operation(int kind, std::vector<std::pair<int, Id>> operands) {
  return description_.operations.emplace_back(Operation{{kind}, std::move(operands)});
}

}  // namespace crosswarp::graph::cudnn
