// Convolution and its gradients. All three sum over the same triples of image position, filter tap
// and output position; they differ in which of the three arrays receives the sums.
#include <algorithm>

#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace convolution {
namespace {

/// The image, the filter or the output, held as [outer, position, channel].
struct Side {
  Side(const Operands& operands, std::string_view port, std::string_view gradient_port)
      : tensor(operands.find(port) ? operands[port] : operands[gradient_port]),
        dims(logical_dims(tensor)),
        channels(dims[1]),
        positions(volume(dims) / dims[0] / channels) {}

  Walk walk() const {
    std::vector<Dims> tables = offset_tables(tensor, dims);
    std::rotate(tables.begin() + 1, tables.begin() + 2, tables.end());
    return Walk(tables);
  }

  double* at(int64_t outer, int64_t position) {
    return &values[(outer * positions + position) * channels];
  }

  const Tensor& tensor;
  Dims dims;
  int64_t channels;
  int64_t positions;
  Values values;
};

struct Contact {
  int64_t image_position;
  int64_t output_position;
};

/// The output positions at which this tap of the filter lies on the image, and not on padding.
std::vector<Contact> contacts_of(const Node& node, int64_t tap, const Dims& image,
                                 const Dims& filter, const Dims& output) {
  const bool is_flipped = node.choice<ConvolutionMode>("mode") == ConvolutionMode::CONVOLUTION;
  const Dims tap_strides = row_major_strides(filter);
  std::vector<Contact> contacts{{0, 0}};
  for (size_t axis = 2; axis < image.size(); ++axis) {
    const int64_t index = tap / tap_strides[axis] % filter[axis];
    const int64_t reach = is_flipped ? filter[axis] - 1 - index : index;
    const int64_t first =
        reach * node.list("dilation")[axis - 2] - node.list("pre_padding")[axis - 2];
    const int64_t stride = node.list("stride")[axis - 2];
    std::vector<Contact> longer;
    for (const Contact& contact : contacts) {
      for (int64_t out = 0; out < output[axis]; ++out) {
        const int64_t in = first + out * stride;
        if (in < 0 || in >= image[axis]) continue;
        longer.push_back({contact.image_position * image[axis] + in,
                          contact.output_position * output[axis] + out});
      }
    }
    contacts = std::move(longer);
  }
  return contacts;
}

}  // namespace
}  // namespace convolution

void run_convolution(const Operands& operands) {
  using convolution::Side;
  const Op op = operands.node.op;
  Side x(operands, "X", "DX");
  Side w(operands, "W", "DW");
  Side y(operands, "Y", "DY");
  const Side& result = op == Op::CONV_FPROP ? y : op == Op::CONV_DGRAD ? x : w;
  for (Side* side : {&x, &w, &y}) {
    side->values =
        side == &result ? Values(volume(side->dims)) : operands.read(side->tensor, side->walk());
  }

  const int64_t groups = x.channels / w.channels;
  const int64_t filters_per_group = y.channels / groups;
  for (int64_t tap = 0; tap < w.positions; ++tap) {
    const auto contacts = convolution::contacts_of(operands.node, tap, x.dims, w.dims, y.dims);
    for (int64_t n = 0; n < x.dims[0]; ++n) {
      for (const auto& [image_position, output_position] : contacts) {
        double* out = y.at(n, output_position);
        for (int64_t group = 0, k = 0; group < groups; ++group) {
          double* in = x.at(n, image_position) + group * w.channels;
          for (; k < (group + 1) * filters_per_group; ++k) {
            if (op == Op::CONV_FPROP) out[k] += dot(in, w.at(k, tap), w.channels);
            if (op == Op::CONV_DGRAD) add_scaled(in, out[k], w.at(k, tap), w.channels);
            if (op == Op::CONV_WGRAD) add_scaled(w.at(k, tap), out[k], in, w.channels);
          }
        }
      }
    }
  }
  operands.write(result.tensor, result.walk(), result.values);
}

}  // namespace crosswarp::graph::reference
