// Pointwise operations, reductions, products and block scales.
#include <algorithm>
#include <array>
#include <cfloat>

#include "cudnn/lower/lowering.h"

namespace crosswarp::graph::cudnn {
namespace {

#define CROSSWARP_MODE(NAME) \
  std::pair<PointwiseMode, int> { PointwiseMode::NAME, POINTWISE_##NAME }
constexpr std::array pointwise_codes{CROSSWARP_MODE(ADD),
                                     CROSSWARP_MODE(MUL),
                                     CROSSWARP_MODE(SQRT),
                                     CROSSWARP_MODE(MAX),
                                     CROSSWARP_MODE(MIN),
                                     CROSSWARP_MODE(RELU_FWD),
                                     CROSSWARP_MODE(TANH_FWD),
                                     CROSSWARP_MODE(SIGMOID_FWD),
                                     CROSSWARP_MODE(ELU_FWD),
                                     CROSSWARP_MODE(GELU_FWD),
                                     CROSSWARP_MODE(SOFTPLUS_FWD),
                                     CROSSWARP_MODE(SWISH_FWD),
                                     CROSSWARP_MODE(RELU_BWD),
                                     CROSSWARP_MODE(TANH_BWD),
                                     CROSSWARP_MODE(SIGMOID_BWD),
                                     CROSSWARP_MODE(ELU_BWD),
                                     CROSSWARP_MODE(GELU_BWD),
                                     CROSSWARP_MODE(SOFTPLUS_BWD),
                                     CROSSWARP_MODE(SWISH_BWD),
                                     CROSSWARP_MODE(ERF),
                                     CROSSWARP_MODE(IDENTITY),
                                     CROSSWARP_MODE(GELU_APPROX_TANH_BWD),
                                     CROSSWARP_MODE(GELU_APPROX_TANH_FWD),
                                     CROSSWARP_MODE(GEN_INDEX),
                                     CROSSWARP_MODE(BINARY_SELECT),
                                     CROSSWARP_MODE(EXP),
                                     CROSSWARP_MODE(LOG),
                                     CROSSWARP_MODE(NEG),
                                     CROSSWARP_MODE(MOD),
                                     CROSSWARP_MODE(POW),
                                     CROSSWARP_MODE(ABS),
                                     CROSSWARP_MODE(CEIL),
                                     CROSSWARP_MODE(COS),
                                     CROSSWARP_MODE(FLOOR),
                                     CROSSWARP_MODE(RSQRT),
                                     CROSSWARP_MODE(SIN),
                                     CROSSWARP_MODE(LOGICAL_NOT),
                                     CROSSWARP_MODE(TAN),
                                     CROSSWARP_MODE(SUB),
                                     CROSSWARP_MODE(ADD_SQUARE),
                                     CROSSWARP_MODE(DIV),
                                     CROSSWARP_MODE(CMP_EQ),
                                     CROSSWARP_MODE(CMP_NEQ),
                                     CROSSWARP_MODE(CMP_GT),
                                     CROSSWARP_MODE(CMP_GE),
                                     CROSSWARP_MODE(CMP_LT),
                                     CROSSWARP_MODE(CMP_LE),
                                     CROSSWARP_MODE(LOGICAL_AND),
                                     CROSSWARP_MODE(LOGICAL_OR),
                                     CROSSWARP_MODE(RECIPROCAL)};
#undef CROSSWARP_MODE

/// In the order of ReductionMode, after NOT_SET.
constexpr std::array reduction_codes{
    REDUCE_TENSOR_ADD,   REDUCE_TENSOR_MUL,   REDUCE_TENSOR_MIN,
    REDUCE_TENSOR_MAX,   REDUCE_TENSOR_AMAX,  REDUCE_TENSOR_AVG,
    REDUCE_TENSOR_NORM1, REDUCE_TENSOR_NORM2, REDUCE_TENSOR_MUL_NO_ZEROS};

void set_activation(Settings& details, const PointwiseFunction& function, DataType compute_type) {
  switch (function.mode) {
    case PointwiseMode::RELU_FWD:
    case PointwiseMode::RELU_BWD:
      details.set(ATTR_POINTWISE_NAN_PROPAGATION, TYPE_NAN_PROPOGATION, PROPAGATE_NAN)
          .set(ATTR_POINTWISE_RELU_LOWER_CLIP, TYPE_DOUBLE, function.lower_clip)
          .set(ATTR_POINTWISE_RELU_UPPER_CLIP, TYPE_DOUBLE,
               std::min(function.upper_clip, compute_type == DataType::FLOAT ? FLT_MAX : DBL_MAX))
          .set(ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, TYPE_DOUBLE, function.slope);
      break;
    case PointwiseMode::ELU_FWD:
    case PointwiseMode::ELU_BWD:
      details.set(ATTR_POINTWISE_ELU_ALPHA, TYPE_DOUBLE, function.alpha);
      break;
    case PointwiseMode::SOFTPLUS_FWD:
    case PointwiseMode::SOFTPLUS_BWD:
      details.set(ATTR_POINTWISE_SOFTPLUS_BETA, TYPE_DOUBLE, function.beta);
      break;
    case PointwiseMode::SWISH_FWD:
    case PointwiseMode::SWISH_BWD:
      details.set(ATTR_POINTWISE_SWISH_BETA, TYPE_DOUBLE, function.beta);
      break;
    default:
      break;
  }
}

/// Of the inputs' broadcast dims, laid out as the first input that has them.
Id broadcast_result(Lowering& lowering, const std::vector<Id>& inputs) {
  Dims dims(lowering.rank(), 1);
  for (const Id input : inputs) {
    const Dims& own = lowering[input].dims;
    for (size_t axis = 0; own.size() == dims.size() && axis < own.size(); ++axis) {
      dims[axis] = std::max(dims[axis], own[axis]);
    }
  }
  const auto model = std::ranges::find_if(inputs, [&](Id id) { return lowering[id].dims == dims; });
  return lowering.temporary(dims, model == inputs.end() ? Dims{} : lowering[*model].strides);
}

}  // namespace

Id add_pointwise(Lowering& lowering, PointwiseMode mode, const std::vector<Id>& inputs,
                 const PointwiseOptions& options) {
  Id result = options.into;
  if (result == no_operand) {
    result = broadcast_result(lowering, inputs);
    lowering[result].type = options.type;
  }
  const auto input = [&](size_t index) {
    return index < inputs.size() ? inputs[index] : no_operand;
  };
  std::vector<std::pair<int, Id>> operands{{ATTR_OPERATION_POINTWISE_XDESC, input(0)},
                                           {ATTR_OPERATION_POINTWISE_BDESC, input(1)},
                                           {ATTR_OPERATION_POINTWISE_TDESC, input(2)},
                                           {ATTR_OPERATION_POINTWISE_YDESC, result}};
  if (name_of(mode).ends_with("_BWD")) {
    operands = {{ATTR_OPERATION_POINTWISE_DYDESC, input(0)},
                {ATTR_OPERATION_POINTWISE_XDESC, input(1)},
                {ATTR_OPERATION_POINTWISE_DXDESC, result}};
  }
  const int code =
      std::ranges::find(pointwise_codes, mode, &std::pair<PointwiseMode, int>::first)->second;
  Settings details{BACKEND_POINTWISE_DESCRIPTOR};
  details.set(ATTR_POINTWISE_MODE, TYPE_POINTWISE_MODE, code)
      .set(ATTR_POINTWISE_MATH_PREC, TYPE_DATA_TYPE, data_type_code(options.compute_type));
  if (mode == PointwiseMode::GEN_INDEX) details.set(ATTR_POINTWISE_AXIS, TYPE_INT64, options.axis);
  Operation& operation =
      lowering.add_operation(BACKEND_OPERATION_POINTWISE_DESCRIPTOR, std::move(operands));
  operation.details = {ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, std::move(details)};
  operation.settings.set(ATTR_OPERATION_POINTWISE_ALPHA1, TYPE_FLOAT, 1.0F)
      .set(ATTR_OPERATION_POINTWISE_ALPHA2, TYPE_FLOAT, 1.0F);
  return result;
}

void lower_pointwise(Lowering& lowering, const Node& node) {
  std::vector<Id> inputs;
  inputs.reserve(node.inputs.size());
  for (const auto& [port, tensor] : node.inputs) inputs.push_back(lowering.of(tensor.get()));
  const Tensor* result = node.output("OUT_0");
  const PointwiseFunction function(node);
  add_pointwise(lowering, function.mode, inputs,
                {.compute_type = node.compute_type,
                 .axis = node.integer("axis") + lowering.rank() - std::ssize(result->dims),
                 .into = lowering.of(result)});
  if (auto& details = lowering.description().operations.back().details) {
    set_activation(details->second, function, node.compute_type);
  }
}

Id add_reduction(Lowering& lowering, ReductionMode mode, Id x, Id into, DataType compute_type,
                 bool is_deterministic) {
  Settings details{BACKEND_REDUCTION_DESCRIPTOR};
  details.set(ATTR_REDUCTION_COMP_TYPE, TYPE_DATA_TYPE, data_type_code(compute_type))
      .set(ATTR_REDUCTION_OPERATOR, TYPE_REDUCTION_OPERATOR_TYPE,
           reduction_codes.at(static_cast<size_t>(mode) - 1));
  if (is_deterministic) {
    require_version(lowering.versions(), 91100, "a deterministic reduction");
    details.set(ATTR_REDUCTION_IS_DETERMINISTIC, TYPE_BOOLEAN, true);
  }
  lowering
      .add_operation(BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
                     {{ATTR_OPERATION_REDUCTION_XDESC, x}, {ATTR_OPERATION_REDUCTION_YDESC, into}})
      .details = {ATTR_OPERATION_REDUCTION_DESC, std::move(details)};
  return into;
}

void lower_reduction(Lowering& lowering, const Node& node) {
  const auto mode = node.choice<ReductionMode>("mode");
  const Tensor& y = *node.output("Y");
  const Id x = lowering.of(node.input("X"));
  Operand& result = lowering[add_reduction(lowering, mode, x, lowering.of(&y), node.compute_type,
                                           node.flag("is_deterministic"))];
  if (result.storage == Storage::none) return;
  // A fused reduction ends in atomics on its result, and the frontend's own tests zero that first.
  if (mode == ReductionMode::MIN || mode == ReductionMode::MAX || mode == ReductionMode::MUL ||
      mode == ReductionMode::MUL_NO_ZEROS) {
    decline("cuDNN may combine such a reduction with what its buffer holds");
  }
  if (span_bytes(y) * 8 > volume(y.dims) * size_in_bits(y.type)) decline("its result has gaps");
  result.starts_at_zero = true;
}

Id add_matmul(Lowering& lowering, Id a, Id b, const Overrides& overrides, Id into,
              DataType compute_type) {
  if (into == no_operand) {
    Dims dims = lowering[a].dims;
    dims.back() = lowering[b].dims.back();
    into = lowering.temporary(dims);
  }
  Settings details{BACKEND_MATMUL_DESCRIPTOR};
  details.set(ATTR_MATMUL_COMP_TYPE, TYPE_DATA_TYPE, data_type_code(compute_type));
  lowering
      .add_operation(BACKEND_OPERATION_MATMUL_DESCRIPTOR,
                     {{ATTR_OPERATION_MATMUL_ADESC, a},
                      {ATTR_OPERATION_MATMUL_BDESC, b},
                      {ATTR_OPERATION_MATMUL_CDESC, into},
                      {ATTR_OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC, overrides.m},
                      {ATTR_OPERATION_MATMUL_GEMM_N_OVERRIDE_DESC, overrides.n},
                      {ATTR_OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC, overrides.k}})
      .details = {ATTR_OPERATION_MATMUL_DESC, std::move(details)};
  return into;
}

void lower_matmul(Lowering& lowering, const Node& node) {
  if (node.inputs.size() > 2) decline("cuDNN overrides M, N and K only inside attention");
  const Id a = lowering.of(node.input("A"));
  const Id b = lowering.of(node.input("B"));
  add_matmul(lowering, a, b, {}, lowering.of(node.output("C")), node.compute_type);
}

void lower_grouped_matmul(Lowering& lowering, const Node& node) {
  require_version(lowering.versions(), 91500, "a grouped matmul");
  const auto mode = node.choice<MoeMode>("mode");
  const bool scatters = mode == MoeMode::SCATTER;
  const bool gathers = mode == MoeMode::GATHER;
  Settings& settings =
      lowering
          .add_operation(
              BACKEND_OPERATION_MOE_GROUPED_MATMUL_DESCRIPTOR, node,
              {{"Token", ATTR_OPERATION_MOE_GROUPED_MATMUL_TOKEN_DESC},
               {"Weight", ATTR_OPERATION_MOE_GROUPED_MATMUL_WEIGHT_DESC},
               {"FirstTokenOffset", ATTR_OPERATION_MOE_GROUPED_MATMUL_FIRST_TOKEN_OFFSET_DESC},
               {gathers || scatters ? "TokenIndex" : "",
                ATTR_OPERATION_MOE_GROUPED_MATMUL_TOKEN_INDEX_DESC},
               {scatters ? "TokenKs" : "", ATTR_OPERATION_MOE_GROUPED_MATMUL_TOKEN_KS_DESC},
               {"Output", ATTR_OPERATION_MOE_GROUPED_MATMUL_OUTPUT_DESC}})
          .settings;
  settings
      .set(ATTR_OPERATION_MOE_GROUPED_MATMUL_MODE, TYPE_MOE_GROUPED_MATMUL_MODE,
           scatters  ? MOE_GROUPED_MATMUL_MODE_SCATTER
           : gathers ? MOE_GROUPED_MATMUL_MODE_GATHER
                     : MOE_GROUPED_MATMUL_MODE_NONE)
      .set(ATTR_OPERATION_MOE_GROUPED_MATMUL_MATH_PREC, TYPE_DATA_TYPE,
           data_type_code(node.compute_type));
  if (!scatters) return;
  settings.set(ATTR_OPERATION_MOE_GROUPED_MATMUL_TOP_K, TYPE_INT32,
               static_cast<int32_t>(node.integer("top_k")));
}

void lower_block_scales(Lowering& lowering, const Node& node) {
  require_version(lowering.versions(), 90700, "a block scale");
  const int compute_type = data_type_code(node.compute_type);
  const auto narrow = [](int64_t size) {
    return static_cast<int32_t>(std::min<int64_t>(size, INT32_MAX));
  };
  if (node.op == Op::BLOCK_SCALE_QUANTIZE) {
    lowering
        .add_operation(BACKEND_OPERATION_BLOCK_SCALE_QUANTIZE_DESCRIPTOR, node,
                       {{"X", ATTR_OPERATION_BLOCK_SCALE_QUANTIZE_XDESC},
                        {"Y", ATTR_OPERATION_BLOCK_SCALE_QUANTIZE_YDESC},
                        {"scale", ATTR_OPERATION_BLOCK_SCALE_QUANTIZE_SCALE_DESC}})
        .settings.set(ATTR_OPERATION_BLOCK_SCALE_QUANTIZE_MATH_PREC, TYPE_DATA_TYPE, compute_type)
        .set(ATTR_OPERATION_BLOCK_SCALE_QUANTIZE_BLOCK_SIZE, TYPE_INT32,
             narrow(node.integer("block_size")));
    return;
  }
  std::vector<int32_t> block(node.list("block_size").size());
  std::ranges::transform(node.list("block_size"), block.begin(), narrow);
  Settings& settings =
      lowering
          .add_operation(BACKEND_OPERATION_BLOCK_SCALE_DEQUANTIZE_DESCRIPTOR, node,
                         {{"X", ATTR_OPERATION_BLOCK_SCALE_DEQUANTIZE_XDESC},
                          {"scale", ATTR_OPERATION_BLOCK_SCALE_DEQUANTIZE_SCALE_DESC},
                          {"Y", ATTR_OPERATION_BLOCK_SCALE_DEQUANTIZE_YDESC}})
          .settings;
  settings.set(ATTR_OPERATION_BLOCK_SCALE_DEQUANTIZE_MATH_PREC, TYPE_DATA_TYPE, compute_type)
      .set(ATTR_OPERATION_BLOCK_SCALE_DEQUANTIZE_BLOCK_SIZE, TYPE_INT32, block);
  if (node.flag("is_negative_scale")) {
    require_version(lowering.versions(), 91400, "a negative scale");
    settings.set(ATTR_OPERATION_BLOCK_SCALE_DEQUANTIZE_NEG_SCALE, TYPE_BOOLEAN, true);
  }
  if (lowering[lowering.of(node.output("Y"))].storage != Storage::none) {
    decline("cuDNN stores no dequantized tensor");
  }
}

}  // namespace crosswarp::graph::cudnn
