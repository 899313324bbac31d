// The graph library's enumerations. Those that the cuDNN frontend also has keep its spelling and
// order. Stored graphs hold enumerators by name.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace crosswarp::graph {

#define CROSSWARP_NAMED_ENUM(Name, ...) \
  enum class Name { __VA_ARGS__ };      \
  constexpr std::string_view enumerators_of(Name) { return #__VA_ARGS__; }

// NOLINTBEGIN(performance-enum-size): they are ints, as the frontend's are.
CROSSWARP_NAMED_ENUM(DataType, NOT_SET, FLOAT, DOUBLE, HALF, INT8, INT32, INT8x4, UINT8, UINT8x4,
                     INT8x32, BFLOAT16, INT64, BOOLEAN, FP8_E4M3, FP8_E5M2, FAST_FLOAT_FOR_FP8,
                     FP8_E8M0, FP4_E2M1, INT4)
CROSSWARP_NAMED_ENUM(Reordering, NONE, INT8x32, F16x16, F8_128x4)

CROSSWARP_NAMED_ENUM(PointwiseMode, NOT_SET, ADD, MUL, SQRT, MAX, MIN, RELU_FWD, TANH_FWD,
                     SIGMOID_FWD, ELU_FWD, GELU_FWD, SOFTPLUS_FWD, SWISH_FWD, RELU_BWD, TANH_BWD,
                     SIGMOID_BWD, ELU_BWD, GELU_BWD, SOFTPLUS_BWD, SWISH_BWD, ERF, IDENTITY,
                     GELU_APPROX_TANH_BWD, GELU_APPROX_TANH_FWD, GEN_INDEX, BINARY_SELECT, EXP, LOG,
                     NEG, MOD, POW, ABS, CEIL, COS, FLOOR, RSQRT, SIN, LOGICAL_NOT, TAN, SUB,
                     ADD_SQUARE, DIV, CMP_EQ, CMP_NEQ, CMP_GT, CMP_GE, CMP_LT, CMP_LE, LOGICAL_AND,
                     LOGICAL_OR, RECIPROCAL)
CROSSWARP_NAMED_ENUM(ReductionMode, NOT_SET, ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2,
                     MUL_NO_ZEROS)
CROSSWARP_NAMED_ENUM(ConvolutionMode, NOT_SET, CONVOLUTION, CROSS_CORRELATION)
CROSSWARP_NAMED_ENUM(NormPhase, NOT_SET, INFERENCE, TRAINING)
CROSSWARP_NAMED_ENUM(MoeMode, NOT_SET, NONE, GATHER, SCATTER)
CROSSWARP_NAMED_ENUM(ResampleMode, NOT_SET, AVGPOOL_EXCLUDE_PADDING, AVGPOOL_INCLUDE_PADDING,
                     BILINEAR, NEAREST, MAXPOOL)
CROSSWARP_NAMED_ENUM(PaddingMode, NOT_SET, EDGE_VAL_PAD, NEG_INF_PAD, ZERO_PAD)
CROSSWARP_NAMED_ENUM(Distribution, NOT_SET, BERNOULLI, UNIFORM, NORMAL)
CROSSWARP_NAMED_ENUM(DiagonalAlignment, TOP_LEFT, BOTTOM_RIGHT)
CROSSWARP_NAMED_ENUM(AttentionImplementation, AUTO, COMPOSITE, UNIFIED)

CROSSWARP_NAMED_ENUM(Heuristic, A, B, FALLBACK)
CROSSWARP_NAMED_ENUM(BuildPolicy, HEURISTICS_CHOICE, ALL)
CROSSWARP_NAMED_ENUM(NumericalNote, NOT_SET, TENSOR_CORE, DOWN_CONVERT_INPUTS,
                     REDUCED_PRECISION_REDUCTION, FFT, NONDETERMINISTIC, WINOGRAD,
                     WINOGRAD_TILE_4x4, WINOGRAD_TILE_6x6, WINOGRAD_TILE_13x13, STRICT_NAN_PROP)
CROSSWARP_NAMED_ENUM(BehaviorNote, NOT_SET, RUNTIME_COMPILATION, REQUIRES_FILTER_INT8x32_REORDER,
                     REQUIRES_BIAS_INT8x32_REORDER, SUPPORTS_CUDA_GRAPH_NATIVE_API,
                     CUBLASLT_DEPENDENCY)
CROSSWARP_NAMED_ENUM(KnobType, NOT_SET, SWIZZLE, TILE_SIZE, EDGE, MULTIPLY, SPLIT_K_BUF, TILEK,
                     STAGES, REDUCTION_MODE, SPLIT_K_SLC, IDX_MODE, SPECFILT, KERNEL_CFG, WORKSPACE,
                     TILE_CGA_M, TILE_CGA_N, BLOCK_SIZE, OCCUPANCY, ARRAY_SIZE_PER_THREAD,
                     SPLIT_COLS, TILE_ROWS, TILE_COLS, LOAD_SIZE, CTA_COUNT, STREAM_K, SPLIT_P_SLC,
                     TILE_M, TILE_N, WARP_SPEC_CFG)

CROSSWARP_NAMED_ENUM(ErrorCode, OK, ATTRIBUTE_NOT_SET, SHAPE_DEDUCTION_FAILED, INVALID_TENSOR_NAME,
                     INVALID_VARIANT_PACK, GRAPH_NOT_SUPPORTED,
                     GRAPH_EXECUTION_PLAN_CREATION_FAILED, GRAPH_EXECUTION_FAILED,
                     HEURISTIC_QUERY_FAILED, UNSUPPORTED_GRAPH_FORMAT, CUDA_API_FAILED,
                     CUDNN_BACKEND_API_FAILED, INVALID_CUDA_DEVICE, HANDLE_ERROR, INVALID_VALUE)

/// src/graph/operations.cpp lists the ports and attributes of each.
CROSSWARP_NAMED_ENUM(Op, POINTWISE, REDUCTION, MATMUL, MOE_GROUPED_MATMUL, CONV_FPROP, CONV_DGRAD,
                     CONV_WGRAD, GENSTATS, LAYERNORM, RMSNORM, ADALAYERNORM, INSTANCENORM,
                     BATCHNORM, BATCHNORM_INFERENCE, LAYERNORM_BACKWARD, RMSNORM_BACKWARD,
                     ADALAYERNORM_BACKWARD, INSTANCENORM_BACKWARD, BATCHNORM_BACKWARD, BN_FINALIZE,
                     DBN_WEIGHT, RESHAPE, SLICE, CONCATENATE, RESAMPLE, RNG, BLOCK_SCALE_QUANTIZE,
                     BLOCK_SCALE_DEQUANTIZE, SDPA, SDPA_BACKWARD, SWIGLU, FUSED_QUANTIZE,
                     GROUPED_GEMM_SWIGLU, NSA_SELECTION, NSA_COMPRESSION, NSA_TOP_K)

// NOLINTEND(performance-enum-size)
#undef CROSSWARP_NAMED_ENUM

namespace detail {
/// Of a list "A, B, C". Past its end, the name is empty.
std::string_view enumerator_at(std::string_view list, int index);
std::optional<int> enumerator_index(std::string_view list, std::string_view name);
}  // namespace detail

template <class Enum>
std::string_view name_of(Enum value) {
  return detail::enumerator_at(enumerators_of(value), static_cast<int>(value));
}

template <class Enum>
std::optional<Enum> parse_enum(std::string_view name) {
  const std::optional<int> index = detail::enumerator_index(enumerators_of(Enum{}), name);
  return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

}  // namespace crosswarp::graph
