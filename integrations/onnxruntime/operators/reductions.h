// The axes over which a node reduces, each once and in ascending order.
#pragma once

#include "operators/table.h"

namespace crosswarp::onnx {

Order axes_from(size_t first, size_t rank);
/// Of ReduceMean and its kin.
Order reduced_axes(const Call& call);
Order softmax_axes(const Call& call);

}  // namespace crosswarp::onnx
