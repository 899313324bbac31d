#include "graph/reference/reference.h"

#include <new>
#include <stdexcept>

#include "graph/fused/fused.h"
#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace {

Outcome<> run_family(const Operands& operands) {
  using enum Op;
  switch (operands.node.op) {
    case POINTWISE:
      run_pointwise(operands);
      break;
    case REDUCTION:
      run_reduction(operands);
      break;
    case MATMUL:
      return run_matmul(operands);
    case MOE_GROUPED_MATMUL:
      return run_moe_grouped_matmul(operands);
    case CONV_FPROP:
    case CONV_DGRAD:
    case CONV_WGRAD:
      run_convolution(operands);
      break;
    case GENSTATS:
      run_genstats(operands);
      break;
    case LAYERNORM:
    case RMSNORM:
    case ADALAYERNORM:
    case INSTANCENORM:
    case BATCHNORM:
      run_norm(operands);
      break;
    case BATCHNORM_INFERENCE:
      run_batchnorm_inference(operands);
      break;
    case LAYERNORM_BACKWARD:
    case RMSNORM_BACKWARD:
    case ADALAYERNORM_BACKWARD:
    case INSTANCENORM_BACKWARD:
    case BATCHNORM_BACKWARD:
      run_norm_backward(operands);
      break;
    case BN_FINALIZE:
      return run_bn_finalize(operands);
    case DBN_WEIGHT:
      run_dbn_weight(operands);
      break;
    case RESHAPE:
      run_reshape(operands);
      break;
    case SLICE:
      run_slice(operands);
      break;
    case CONCATENATE:
      run_concatenate(operands);
      break;
    case RESAMPLE:
      run_resample(operands);
      break;
    case RNG:
      run_rng(operands);
      break;
    case BLOCK_SCALE_QUANTIZE:
      run_quantize(operands);
      break;
    case BLOCK_SCALE_DEQUANTIZE:
      run_dequantize(operands);
      break;
    case SDPA:
      return run_attention(operands);
    case SDPA_BACKWARD:
      return run_attention_backward(operands);
    default:
      return fused::run(operands.node, operands.data);
  }
  return {};
}

Failure out_of_memory(const Node& node) {
  return {ErrorCode::GRAPH_EXECUTION_FAILED,
          "node '" + node.name +
              "': there is too little memory for the reference interpreter's copies of its "
              "tensors; use smaller ones, or see in explain() why no other engine runs it"};
}

}  // namespace

Outcome<> run(const Node& node, std::span<void* const> data) {
  try {
    return run_family({node, data});
  } catch (const std::bad_alloc&) {
    return out_of_memory(node);
  } catch (const std::length_error&) {
    return out_of_memory(node);
  }
}

}  // namespace crosswarp::graph::reference
