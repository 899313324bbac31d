// Matmuls and convolutions for the tests of their kernels.
#pragma once

#include <algorithm>

#include "gpu_test.h"

namespace crosswarp::graph::test::products {

/// The last two axes of a matrix.
enum class Order : uint8_t { rows, columns };

/// `gap` lengthens each row or column in memory.
inline Dims matrix_strides(Dims dims, Order order, int64_t gap = 0) {
  const size_t last = dims.size() - 1;
  if (order == Order::columns) std::swap(dims[last - 1], dims[last]);
  dims[last] += gap;
  Dims strides = row_major_strides(dims);
  if (order == Order::columns) std::swap(strides[last - 1], strides[last]);
  return strides;
}

inline TensorPtr matrix(GraphBuilder& g, const Dims& dims, Order order,
                        DataType type = DataType::NOT_SET, int64_t gap = 0) {
  return g.input(dims, matrix_strides(dims, order, gap), type);
}

inline TensorPtr matmul(GraphBuilder& g, const TensorPtr& a, const TensorPtr& b) {
  return g.add(Op::MATMUL, {{"A", a}, {"B", b}}, "C");
}

inline TensorPtr bias_and_relu(GraphBuilder& g, const TensorPtr& input, const Dims& bias_dims) {
  return g.pointwise(PointwiseMode::RELU_FWD,
                     {g.pointwise(PointwiseMode::ADD, {input, g.input(bias_dims)})});
}

enum class Layout : uint8_t { nhwc, nchw };

inline Dims image_strides(Dims dims, Layout layout) {
  if (layout == Layout::nchw) return row_major_strides(dims);
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  Dims strides = row_major_strides(dims);
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return strides;
}

struct Convolution {
  Op op = Op::CONV_FPROP;
  Dims x;
  Dims w;
  Dims pre;
  Dims post;
  Dims stride;
  Dims dilation;
  Layout layout = Layout::nhwc;
  ConvolutionMode mode = ConvolutionMode::CROSS_CORRELATION;
  bool has_epilogue = false;

  Dims y() const {
    Dims dims{x[0], w[0]};
    for (size_t axis = 0; axis < pre.size(); ++axis) {
      const int64_t window = dilation[axis] * (w[axis + 2] - 1) + 1;
      dims.push_back(1 + (x[axis + 2] + pre[axis] + post[axis] - window) / stride[axis]);
    }
    return dims;
  }

  void add_to(GraphBuilder& g, DataType result_type = DataType::NOT_SET) const {
    const auto input = [&](const Dims& dims) { return g.input(dims, image_strides(dims, layout)); };
    const Attributes attributes{{"pre_padding", pre},
                                {"post_padding", post},
                                {"stride", stride},
                                {"dilation", dilation},
                                {"mode", named(mode)}};
    TensorPtr result;
    if (op == Op::CONV_FPROP) {
      result = g.add(op, {{"X", input(x)}, {"W", input(w)}}, "Y", attributes);
    } else if (op == Op::CONV_DGRAD) {
      result = g.add(op, {{"DY", input(y())}, {"W", input(w)}}, "DX", attributes);
    } else {
      result = g.add(op, {{"DY", input(y())}, {"X", input(x)}}, "DW", attributes);
    }
    const Dims dims = op == Op::CONV_FPROP ? y() : op == Op::CONV_DGRAD ? x : w;
    result->dims = dims;
    Dims bias_dims(dims.size(), 1);
    bias_dims[1] = dims[1];
    if (has_epilogue) result = bias_and_relu(g, result, bias_dims);
    g.output(result, result_type, image_strides(dims, layout));
  }
};

}  // namespace crosswarp::graph::test::products
