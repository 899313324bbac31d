// Convolution and its gradients as implicit products, with a batch for each group.
//
//            m                    n                   k
//   forward  output positions     filters             taps and channels
//   dgrad    image positions      channels            taps and filters
//   wgrad    filters              taps and channels   output positions
#include <fmt/format.h>

#include <numeric>

#include "gpu/products/indexing.h"

namespace crosswarp::graph::gpu::products {
namespace convolution {
namespace {

struct Axis {
  int64_t image;
  int64_t filter;
  int64_t output;
  int64_t padding;
  int64_t stride;
  int64_t dilation;
};

/// A Product in the making, with its accesses under the forward convolution's names.
struct Draft {
  explicit Draft(const Node& node)
      : x(access_at(node, "X", "DX")),
        w(access_at(node, "W", "DW")),
        y(access_at(node, "Y", "DY")),
        is_flipped(node.choice<ConvolutionMode>("mode") == ConvolutionMode::CONVOLUTION) {
    const Dims image = logical_dims(*x.tensor);
    const Dims filter = logical_dims(*w.tensor);
    const Dims output = logical_dims(*y.tensor);
    images = image[0];
    channels = filter[1];
    groups = image[1] / channels;
    filters = filter[0] / groups;
    for (size_t axis = 2; axis < image.size(); ++axis) {
      axes.push_back({image[axis], filter[axis], output[axis], node.list("pre_padding")[axis - 2],
                      node.list("stride")[axis - 2], node.list("dilation")[axis - 2]});
    }
  }

  static Access access_at(const Node& node, const char* port, const char* gradient_port) {
    const char* used = node.input(port) || node.output(port) ? port : gradient_port;
    const Tensor* tensor = node.input(used) ? node.input(used) : node.output(used);
    return {used, tensor, std::vector<Coordinate>(tensor->dims.size())};
  }

  /// `reach` counts taps from the window's start.
  void set_tap(size_t axis, const Coordinate& reach) {
    w.at[axis + 2] = is_flipped ? reach * -1 + (axes[axis].filter - 1) : reach;
  }

  void set_channels(const Coordinate& channel, const Coordinate& filter) {
    const Coordinate group = product.add_digit(Role::batch, groups);
    x.at[1] = group * channels + channel;
    w.at[1] = channel;
    w.at[0] = y.at[1] = group * filters + filter;
  }

  Product finish(const Access& left, const Access& right, const Access& result) {
    product.left = left;
    product.right = right;
    product.result = result;
    return product;
  }

  Access x;
  Access w;
  Access y;
  bool is_flipped;
  int64_t images = 1;
  int64_t groups = 1;
  int64_t channels = 1;  ///< Of a group, as are the filters.
  int64_t filters = 1;
  std::vector<Axis> axes;
  Product product;
};

/// What the forward pass and wgrad share: the image as a matrix of positions by windows.
void unfold_image(Draft& draft, Role positions, Role window, Role filters) {
  Product& product = draft.product;
  const bool has_channels_last =
      fastest_axis(*draft.x.tensor) == 1 || fastest_axis(*draft.w.tensor) == 1;
  Coordinate channel;
  if (!has_channels_last) channel = product.add_digit(window, draft.channels);
  draft.x.at[0] = draft.y.at[0] = product.add_digit(positions, draft.images);
  for (size_t index = 0; index < draft.axes.size(); ++index) {
    const Axis& axis = draft.axes[index];
    const Coordinate output = product.add_digit(positions, axis.output);
    const Coordinate reach = product.add_digit(window, axis.filter);
    draft.y.at[index + 2] = output;
    draft.set_tap(index, reach);
    Coordinate& position = draft.x.at[index + 2];
    position = output * axis.stride + reach * axis.dilation + -axis.padding;
    position.may_leave =
        axis.padding > 0 ||
        (axis.output - 1) * axis.stride + (axis.filter - 1) * axis.dilation >= axis.image;
  }
  if (has_channels_last) channel = product.add_digit(window, draft.channels);
  draft.set_channels(channel, product.add_digit(filters, draft.filters));
}

/// With a stride, each class of image positions meets its own few taps, and is a batch of its own.
/// So no product is spent on the zeros between the elements of a stretched output.
void add_strided_gradient_axis(Draft& draft, size_t index) {
  Product& product = draft.product;
  const Axis& axis = draft.axes[index];
  const int64_t step = axis.stride / std::gcd(axis.stride, axis.dilation);
  const int64_t classes = std::min(axis.stride, axis.image);
  const int64_t members = divide_up(axis.image, axis.stride);
  const std::string name = fmt::format("phase{}", index);

  const Coordinate phase = product.add_digit(Role::batch, classes);
  const Coordinate member = product.add_digit(Role::m, members);
  const Coordinate tap = product.add_digit(Role::k, divide_up(axis.filter, step), name + ".taps");
  draft.x.at[index + 2] = member * axis.stride + phase;
  draft.x.at[index + 2].may_leave = (members - 1) * axis.stride + classes > axis.image;
  draft.set_tap(index, tap * step + shift_by(name + ".first_tap"));
  draft.y.at[index + 2] =
      member + tap * -(step * axis.dilation / axis.stride) + shift_by(name + ".first_output");
  draft.y.at[index + 2].may_leave = true;
}

void fold_gradient(Draft& draft) {
  Product& product = draft.product;
  draft.x.at[0] = draft.y.at[0] = product.add_digit(Role::m, draft.images);
  for (size_t index = 0; index < draft.axes.size(); ++index) {
    const Axis& axis = draft.axes[index];
    if (axis.stride > 1) {
      add_strided_gradient_axis(draft, index);
      continue;
    }
    const Coordinate position = product.add_digit(Role::m, axis.image);
    const Coordinate reach = product.add_digit(Role::k, axis.filter);
    draft.x.at[index + 2] = position;
    draft.set_tap(index, reach);
    draft.y.at[index + 2] = position + reach * -axis.dilation + axis.padding;
    draft.y.at[index + 2].may_leave = axis.filter > 1 || axis.image + axis.padding > axis.output;
  }
  draft.set_channels(product.add_digit(Role::n, draft.channels),
                     product.add_digit(Role::k, draft.filters));

  // A digit's code is known only once those inside it are.
  for (size_t index = 0; index < draft.axes.size(); ++index) {
    const Axis& axis = draft.axes[index];
    if (axis.stride == 1) continue;
    Coordinate phase = draft.x.at[index + 2];
    std::erase_if(phase.terms,
                  [&](const Term& term) { return product.digits[term.digit].role != Role::batch; });
    product.setup +=
        fmt::format("const Phase phase{} = phase_of<{}, {}, {}, {}>({});\n", index, axis.filter,
                    axis.stride, axis.dilation, axis.stride / std::gcd(axis.stride, axis.dilation),
                    coordinate_code(product, phase + axis.padding));
    product.largest_setup_index = std::max(
        product.largest_setup_index, axis.padding + axis.stride + axis.filter * axis.dilation);
  }
}

}  // namespace
}  // namespace convolution

Product describe_convolution(const Node& node) {
  convolution::Draft draft(node);
  if (node.op == Op::CONV_DGRAD) {
    fold_gradient(draft);
    return draft.finish(draft.y, draft.w, draft.x);
  }
  if (node.op == Op::CONV_WGRAD) {
    unfold_image(draft, Role::k, Role::n, Role::m);
    return draft.finish(draft.y, draft.x, draft.w);
  }
  unfold_image(draft, Role::m, Role::k, Role::n);
  return draft.finish(draft.x, draft.w, draft.y);
}

}  // namespace crosswarp::graph::gpu::products
