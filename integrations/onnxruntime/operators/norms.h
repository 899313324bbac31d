// Layer norm and RMS norm, for the operators and the patterns alike.
#pragma once

#include "operators/builder.h"

namespace crosswarp::onnx {

struct RowNorm {
  graph::Op op = graph::Op::LAYERNORM;  ///< Or RMSNORM.
  Term x;
  Order axes;
  double epsilon = 0;
  Term scale = {};  ///< This and the bias broadcast to x, or are left out.
  Term bias = {};
};

Term normalize(Builder& build, const RowNorm& norm);

}  // namespace crosswarp::onnx
