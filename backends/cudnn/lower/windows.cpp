// Convolutions and pooling.
#include "cudnn/lower/lowering.h"

namespace crosswarp::graph::cudnn {
namespace {

/// The descriptor and attributes of one direction of a convolution.
struct Pass {
  int kind, image, filter, result, details, alpha, beta;
};

Pass pass_of(Op op) {
  if (op == Op::CONV_FPROP) {
    return {BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
            ATTR_OPERATION_CONVOLUTION_FORWARD_X,
            ATTR_OPERATION_CONVOLUTION_FORWARD_W,
            ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
            ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
            ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
  }
  if (op == Op::CONV_DGRAD) {
    return {BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
            ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
            ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
            ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
            ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
            ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
            ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
  }
  return {BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
          ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
          ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
          ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
          ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
          ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
          ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};
}

struct Fraction {
  int64_t numerator;
  int64_t denominator;
};

std::vector<Fraction> fractions_of(const Dims& wholes) {
  std::vector<Fraction> fractions;
  fractions.reserve(wholes.size());
  for (const int64_t whole : wholes) fractions.push_back({whole, 1});
  return fractions;
}

}  // namespace

void lower_convolution(Lowering& lowering, const Node& node) {
  const bool flips = node.choice<ConvolutionMode>("mode") == ConvolutionMode::CONVOLUTION;
  Settings details{BACKEND_CONVOLUTION_DESCRIPTOR};
  details.set(ATTR_CONVOLUTION_COMP_TYPE, TYPE_DATA_TYPE, data_type_code(node.compute_type))
      .set(ATTR_CONVOLUTION_CONV_MODE, TYPE_CONVOLUTION_MODE,
           flips ? CONVOLUTION : CROSS_CORRELATION)
      .set(ATTR_CONVOLUTION_SPATIAL_DIMS, TYPE_INT64, int64_t{std::ssize(node.list("stride"))})
      .set(ATTR_CONVOLUTION_PRE_PADDINGS, TYPE_INT64, node.list("pre_padding"))
      .set(ATTR_CONVOLUTION_POST_PADDINGS, TYPE_INT64, node.list("post_padding"))
      .set(ATTR_CONVOLUTION_DILATIONS, TYPE_INT64, node.list("dilation"))
      .set(ATTR_CONVOLUTION_FILTER_STRIDES, TYPE_INT64, node.list("stride"));
  const Pass pass = pass_of(node.op);
  Operation& operation =
      lowering.add_operation(pass.kind, node,
                             {{node.op == Op::CONV_DGRAD ? "DX" : "X", pass.image},
                              {node.op == Op::CONV_WGRAD ? "DW" : "W", pass.filter},
                              {node.op == Op::CONV_FPROP ? "Y" : "DY", pass.result}});
  operation.details = {pass.details, std::move(details)};
  if (node.compute_type == DataType::DOUBLE) {
    operation.settings.set(pass.alpha, TYPE_DOUBLE, 1.0).set(pass.beta, TYPE_DOUBLE, 0.0);
  } else {
    operation.settings.set(pass.alpha, TYPE_FLOAT, 1.0F).set(pass.beta, TYPE_FLOAT, 0.0F);
  }
}

void lower_pooling(Lowering& lowering, const Node& node) {
  const auto mode = node.choice<ResampleMode>("mode");
  const bool is_maximum = mode == ResampleMode::MAXPOOL;
  if (mode == ResampleMode::NEAREST || mode == ResampleMode::BILINEAR ||
      node.integer("denominator") != 1) {
    decline("cuDNN does not document where it samples");
  }
  if (lowering.is_wanted(node.output("Index"))) decline("cuDNN's Index has a form of its own");
  if (node.choice<PaddingMode>("padding_mode") !=
      (is_maximum ? PaddingMode::NEG_INF_PAD : PaddingMode::ZERO_PAD)) {
    decline("cuDNN pads a maximum only with -infinity, and an average only with 0");
  }
  Settings details{BACKEND_RESAMPLE_DESCRIPTOR};
  details
      .set(ATTR_RESAMPLE_MODE, TYPE_RESAMPLE_MODE,
           is_maximum                                      ? RESAMPLE_MAXPOOL
           : mode == ResampleMode::AVGPOOL_INCLUDE_PADDING ? RESAMPLE_AVGPOOL_INCLUDE_PADDING
                                                           : RESAMPLE_AVGPOOL_EXCLUDE_PADDING)
      .set(ATTR_RESAMPLE_COMP_TYPE, TYPE_DATA_TYPE, data_type_code(node.compute_type))
      .set(ATTR_RESAMPLE_NAN_PROPAGATION, TYPE_NAN_PROPOGATION, PROPAGATE_NAN)
      .set(ATTR_RESAMPLE_PADDING_MODE, TYPE_PADDING_MODE, is_maximum ? NEG_INF_PAD : ZERO_PAD)
      .set(ATTR_RESAMPLE_SPATIAL_DIMS, TYPE_INT64, int64_t{std::ssize(node.list("window"))})
      .set(ATTR_RESAMPLE_WINDOW_DIMS, TYPE_FRACTION, fractions_of(node.list("window")))
      .set(ATTR_RESAMPLE_PRE_PADDINGS, TYPE_FRACTION, fractions_of(node.list("pre_padding")))
      .set(ATTR_RESAMPLE_POST_PADDINGS, TYPE_FRACTION, fractions_of(node.list("post_padding")))
      .set(ATTR_RESAMPLE_STRIDES, TYPE_FRACTION, fractions_of(node.list("stride")));
  Operation& operation = lowering.add_operation(
      BACKEND_OPERATION_RESAMPLE_FWD_DESCRIPTOR, node,
      {{"X", ATTR_OPERATION_RESAMPLE_FWD_XDESC}, {"Y", ATTR_OPERATION_RESAMPLE_FWD_YDESC}});
  operation.details = {ATTR_OPERATION_RESAMPLE_FWD_DESC, std::move(details)};
  operation.settings.set(ATTR_OPERATION_RESAMPLE_FWD_ALPHA, TYPE_DOUBLE, 1.0)
      .set(ATTR_OPERATION_RESAMPLE_FWD_BETA, TYPE_DOUBLE, 0.0);
}

}  // namespace crosswarp::graph::cudnn
