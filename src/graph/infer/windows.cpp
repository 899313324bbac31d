// The rules of the operations that slide a window over an image.
#include <algorithm>

#include "crosswarp/graph/elements.h"
#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {
namespace {

/// The dims of the forward result, for an image and a filter at these ports.
Dims convolved_dims(const Node& node, std::string_view image_port, std::string_view filter_port) {
  const Tensor& image = with_rank(node, image_port, 3, max_rank, "[N,C,...], with a spatial axis");
  const size_t rank = image.dims.size();
  const Tensor& filter =
      with_rank(node, filter_port, rank, rank, "[K,C/G,...], with as many axes as the image");
  const auto reject_operands = [&](std::string_view fix) {
    reject(node, misfit,
           {"the image ", image, " has dims ", image.dims, " and the filter ", filter, " has dims ",
            filter.dims, "; ", fix});
  };
  if (image.dims[1] % filter.dims[1] != 0) {
    reject_operands("the filter's dim 1 must divide the image's channels");
  }
  if (filter.dims[0] % (image.dims[1] / filter.dims[1]) != 0) {
    reject_operands("the filter's dim 0 must be a multiple of the number of groups");
  }

  const Dims& pre = list_of(node, "pre_padding", rank - 2, 0);
  const Dims& post = list_of(node, "post_padding", rank - 2, 0);
  const Dims& stride = list_of(node, "stride", rank - 2, 1);
  const Dims& dilation = list_of(node, "dilation", rank - 2, 1);
  Dims dims{image.dims[0], filter.dims[0]};
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    const int64_t last = image.dims[axis + 2] + pre[axis] + post[axis] - 1;
    const int64_t steps = filter.dims[axis + 2] - 1;
    if (steps > last / dilation[axis]) {
      reject_operands("the dilated filter is larger than the padded image, so add padding");
    }
    dims.push_back(1 + (last - steps * dilation[axis]) / stride[axis]);
  }
  return dims;
}

}  // namespace

void convolution(const Node& node) {
  if (node.op == Op::CONV_FPROP) {
    const Dims dims = convolved_dims(node, "X", "W");
    return produce(node, "Y", dims, channels_last_order(dims.size()), "what the filter yields");
  }
  const bool is_dgrad = node.op == Op::CONV_DGRAD;
  const char* port = is_dgrad ? "DX" : "DW";
  const Dims& given = with_given_dims(node, port).dims;
  expect_dims(node, "DY", convolved_dims(node, is_dgrad ? "DX" : "X", is_dgrad ? "W" : "DW"),
              "those of the forward convolution's result");
  produce(node, port, given, channels_last_order(given.size()), {});
}

void resample(const Node& node) {
  const Tensor& x = with_rank(node, "X", 3, max_rank, "[N,C,...], with a spatial axis");
  const size_t rank = x.dims.size();
  const auto mode = node.choice<ResampleMode>("mode");
  const int64_t denominator = integer_in(node, "denominator", 1, 1 << 15);
  if (denominator != 1 && mode != ResampleMode::NEAREST && mode != ResampleMode::BILINEAR) {
    reject(node, invalid,
           {name_of(mode), " has fractions over ", denominator,
            "; give it a whole window, stride and padding"});
  }
  if (const Tensor* index = node.output("Index"); index && mode != ResampleMode::MAXPOOL) {
    reject(node, invalid, {"only MAXPOOL makes an index; remove the output ", *index});
  }

  const Dims& window = list_of(node, "window", rank - 2, 1);
  const Dims& stride = list_of(node, "stride", rank - 2, 1);
  const Dims& pre = list_of(node, "pre_padding", rank - 2, 0);
  const Dims& post = list_of(node, "post_padding", rank - 2, 0);
  Dims dims{x.dims[0], x.dims[1]};
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    const int64_t padded = x.dims[axis + 2] * denominator + pre[axis] + post[axis];
    if (window[axis] > padded) {
      reject(node, misfit,
             {"the window ", window, " is larger than X ", x, ", with dims ", x.dims,
              ", and its padding; shrink the window or add padding"});
    }
    dims.push_back(1 + (padded - window[axis]) / stride[axis]);
  }
  if (const Tensor* index = node.output("Index")) {
    double places = 1;
    for (const int64_t length : window) places *= static_cast<double>(length);
    for (const double place : {places - 1, std::max(places - 2, 0.0)}) {
      if (round_to(index->type, place) == place) continue;
      reject(node, invalid,
             {"Index ", *index, " has the type ", index->type, ", which cannot number the ", places,
              " places of a window; set its data type to INT32"});
    }
  }
  for (const char* port : {"Y", "Index"}) {
    produce(node, port, dims, channels_last_order(rank), "one element for each window");
  }
}

}  // namespace crosswarp::graph::rules
