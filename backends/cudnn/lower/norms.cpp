// Norms, and the pieces of a batch norm that is fused into convolutions.
#include "cudnn/lower/lowering.h"

namespace crosswarp::graph::cudnn {
namespace {

int norm_mode_of(const Lowering& lowering, const Node& node) {
  if (node.input("PEER_STATS_0")) decline("cuDNN would share the statistics with other GPUs");
  switch (node.op) {
    case Op::LAYERNORM:
    case Op::LAYERNORM_BACKWARD:
      return LAYER_NORM;
    case Op::RMSNORM:
    case Op::RMSNORM_BACKWARD:
      return RMS_NORM;
    case Op::ADALAYERNORM:
    case Op::ADALAYERNORM_BACKWARD:
      require_version(lowering.versions(), 90900, "an adaptive layer norm");
      return ADA_LAYER_NORM;
    case Op::INSTANCENORM:
    case Op::INSTANCENORM_BACKWARD:
      return INSTANCE_NORM;
    default:
      return BATCH_NORM;
  }
}

}  // namespace

void lower_norm(Lowering& lowering, const Node& node) {
  const int mode = norm_mode_of(lowering, node);
  const bool is_training = node.op == Op::BATCHNORM || lowering.is_wanted(node.output("MEAN")) ||
                           lowering.is_wanted(node.output("INV_VARIANCE"));
  const bool has_statistics = is_training || node.op == Op::BATCHNORM_INFERENCE;
  lowering
      .add_operation(
          BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR, node,
          {{"X", ATTR_OPERATION_NORM_FWD_XDESC},
           {"SCALE", ATTR_OPERATION_NORM_FWD_SCALE_DESC},
           {"BIAS", ATTR_OPERATION_NORM_FWD_BIAS_DESC},
           {"EPSILON", ATTR_OPERATION_NORM_FWD_EPSILON_DESC},
           {"MOMENTUM", ATTR_OPERATION_NORM_FWD_EXP_AVG_FACTOR_DESC},
           {"PREV_RUNNING_MEAN", ATTR_OPERATION_NORM_FWD_INPUT_RUNNING_MEAN_DESC},
           {"PREV_RUNNING_VAR", ATTR_OPERATION_NORM_FWD_INPUT_RUNNING_VAR_DESC},
           {"NEXT_RUNNING_MEAN", ATTR_OPERATION_NORM_FWD_OUTPUT_RUNNING_MEAN_DESC},
           {"NEXT_RUNNING_VAR", ATTR_OPERATION_NORM_FWD_OUTPUT_RUNNING_VAR_DESC},
           {has_statistics ? "MEAN" : "", ATTR_OPERATION_NORM_FWD_MEAN_DESC},
           {has_statistics ? "INV_VARIANCE" : "", ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC},
           {"Y", ATTR_OPERATION_NORM_FWD_YDESC}})
      .settings.set(ATTR_OPERATION_NORM_FWD_MODE, TYPE_NORM_MODE, mode)
      .set(ATTR_OPERATION_NORM_FWD_PHASE, TYPE_NORM_FWD_PHASE,
           is_training ? NORM_FWD_TRAINING : NORM_FWD_INFERENCE);
}

void lower_norm_backward(Lowering& lowering, const Node& node) {
  const int mode = norm_mode_of(lowering, node);
  if (!node.input("INV_VARIANCE") || (mode != RMS_NORM && !node.input("MEAN"))) {
    decline("cuDNN needs the saved statistics");
  }
  const bool may_lack_bias = mode == RMS_NORM || mode == ADA_LAYER_NORM;
  const bool has_bias = !may_lack_bias || lowering.is_wanted(node.output("DBIAS"));
  lowering
      .add_operation(BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR, node,
                     {{"X", ATTR_OPERATION_NORM_BWD_XDESC},
                      {"DY", ATTR_OPERATION_NORM_BWD_DYDESC},
                      {"SCALE", ATTR_OPERATION_NORM_BWD_SCALE_DESC},
                      {"MEAN", ATTR_OPERATION_NORM_BWD_MEAN_DESC},
                      {"INV_VARIANCE", ATTR_OPERATION_NORM_BWD_INV_VARIANCE_DESC},
                      {"DX", ATTR_OPERATION_NORM_BWD_DXDESC},
                      {"DSCALE", ATTR_OPERATION_NORM_BWD_DSCALE_DESC},
                      {has_bias ? "DBIAS" : "", ATTR_OPERATION_NORM_BWD_DBIAS_DESC}})
      .settings.set(ATTR_OPERATION_NORM_BWD_MODE, TYPE_NORM_MODE, mode);
}

void lower_statistics(Lowering& lowering, const Node& node) {
  if (node.op == Op::GENSTATS) {
    lowering
        .add_operation(BACKEND_OPERATION_GEN_STATS_DESCRIPTOR, node,
                       {{"X", ATTR_OPERATION_GENSTATS_XDESC},
                        {"SUM", ATTR_OPERATION_GENSTATS_SUMDESC},
                        {"SQ_SUM", ATTR_OPERATION_GENSTATS_SQSUMDESC}})
        .settings.set(ATTR_OPERATION_GENSTATS_MODE, TYPE_GENSTATS_MODE, GENSTATS_SUM_SQSUM)
        .set(ATTR_OPERATION_GENSTATS_MATH_PREC, TYPE_DATA_TYPE, DATA_FLOAT);
    return;
  }
  if (node.op == Op::DBN_WEIGHT) {
    lowering
        .add_operation(BACKEND_OPERATION_BN_BWD_WEIGHTS_DESCRIPTOR, node,
                       {{"X", ATTR_OPERATION_BN_BWD_WEIGHTS_X_DESC},
                        {"DY", ATTR_OPERATION_BN_BWD_WEIGHTS_DY_DESC},
                        {"SCALE", ATTR_OPERATION_BN_BWD_WEIGHTS_BN_SCALE_DESC},
                        {"MEAN", ATTR_OPERATION_BN_BWD_WEIGHTS_MEAN_DESC},
                        {"INV_VARIANCE", ATTR_OPERATION_BN_BWD_WEIGHTS_INVSTD_DESC},
                        {"DSCALE", ATTR_OPERATION_BN_BWD_WEIGHTS_DBN_SCALE_DESC},
                        {"DBIAS", ATTR_OPERATION_BN_BWD_WEIGHTS_DBN_BIAS_DESC},
                        {"EQ_SCALE_DY", ATTR_OPERATION_BN_BWD_WEIGHTS_EQ_DY_SCALE_DESC},
                        {"EQ_SCALE_X", ATTR_OPERATION_BN_BWD_WEIGHTS_EQ_X_SCALE_DESC},
                        {"EQ_BIAS", ATTR_OPERATION_BN_BWD_WEIGHTS_EQ_BIAS}})
        .settings.set(ATTR_OPERATION_BN_BWD_WEIGHTS_MATH_PREC, TYPE_DATA_TYPE, DATA_FLOAT);
    return;
  }
  lowering
      .add_operation(BACKEND_OPERATION_BN_FINALIZE_STATISTICS_DESCRIPTOR, node,
                     {{"SUM", ATTR_OPERATION_BN_FINALIZE_Y_SUM_DESC},
                      {"SQ_SUM", ATTR_OPERATION_BN_FINALIZE_Y_SQ_SUM_DESC},
                      {"SCALE", ATTR_OPERATION_BN_FINALIZE_SCALE_DESC},
                      {"BIAS", ATTR_OPERATION_BN_FINALIZE_BIAS_DESC},
                      {"EPSILON", ATTR_OPERATION_BN_FINALIZE_EPSILON_DESC},
                      {"ACCUM_COUNT", ATTR_OPERATION_BN_FINALIZE_ACCUM_COUNT_DESC},
                      {"MOMENTUM", ATTR_OPERATION_BN_FINALIZE_EXP_AVERATE_FACTOR_DESC},
                      {"PREV_RUNNING_MEAN", ATTR_OPERATION_BN_FINALIZE_PREV_RUNNING_MEAN_DESC},
                      {"PREV_RUNNING_VAR", ATTR_OPERATION_BN_FINALIZE_PREV_RUNNING_VAR_DESC},
                      {"NEXT_RUNNING_MEAN", ATTR_OPERATION_BN_FINALIZE_UPDATED_RUNNING_MEAN_DESC},
                      {"NEXT_RUNNING_VAR", ATTR_OPERATION_BN_FINALIZE_UPDATED_RUNNING_VAR_DESC},
                      {"EQ_SCALE", ATTR_OPERATION_BN_FINALIZE_EQ_SCALE_DESC},
                      {"EQ_BIAS", ATTR_OPERATION_BN_FINALIZE_EQ_BIAS_DESC},
                      {"MEAN", ATTR_OPERATION_BN_FINALIZE_SAVED_MEAN_DESC},
                      {"INV_VARIANCE", ATTR_OPERATION_BN_FINALIZE_SAVED_INV_STD_DESC}})
      .settings
      .set(ATTR_OPERATION_BN_FINALIZE_STATS_MODE, TYPE_BN_FINALIZE_STATS_MODE,
           BN_FINALIZE_STATISTICS_TRAINING)
      .set(ATTR_OPERATION_BN_FINALIZE_MATH_PREC, TYPE_DATA_TYPE, DATA_FLOAT);
}

}  // namespace crosswarp::graph::cudnn
