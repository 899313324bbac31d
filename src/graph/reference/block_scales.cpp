// Quantization with one scale for each block of elements.
#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace block_scales {
namespace {

/// For each element of X, the row-major position of its scale. `block` covers X's last axes. The
/// scale's dims may be padded, or be 1 where it is broadcast.
Walk scale_positions(const Operands& operands, Dims block) {
  const Dims dims = operands.dims("X");
  Dims scale_dims = operands.dims("scale");
  block.insert(block.begin(), dims.size() - block.size(), 1);
  scale_dims.insert(scale_dims.begin(), dims.size() - scale_dims.size(), 1);
  const Dims strides = row_major_strides(scale_dims);
  std::vector<Dims> tables(dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    for (int64_t at = 0; at < dims[axis]; ++at) {
      tables[axis].push_back(scale_dims[axis] == 1 ? 0 : at / block[axis] * strides[axis]);
    }
  }
  return Walk(tables);
}

/// The least value of the type that is not below `magnitude`, or else its largest.
double round_up(DataType type, double magnitude) {
  const double nearest = round_to(type, magnitude);
  const double largest = largest_finite(type);
  if (std::isfinite(magnitude) && magnitude >= largest) return largest;
  if (!(nearest < magnitude) || nearest == largest) return nearest;
  // In every type, the codes of the values from zero up are consecutive.
  uint64_t code = 0;
  store_element(type, &code, 0, nearest);
  ++code;
  return load_element(type, &code, 0);
}

}  // namespace
}  // namespace block_scales

void run_quantize(const Operands& operands) {
  const Node& node = operands.node;
  Dims block(operands["X"].dims.size(), 1);
  block[node.has("axis") ? node.integer("axis") : std::ssize(block) - 1] =
      node.integer("block_size");
  Walk positions = block_scales::scale_positions(operands, block);

  Values values = operands.read("X");
  Values scales(volume(operands.dims("scale")));
  for (const double value : values) {
    double& amax = scales[positions.next()];
    amax = larger(amax, std::abs(value));
  }
  const double limit = largest_finite(operands["Y"].type);
  const DataType scale_type = operands["scale"].type;
  for (double& scale : scales) scale = block_scales::round_up(scale_type, scale / limit);
  for (double& value : values) {
    const double scale = scales[positions.next()];
    if (scale != 0) value /= scale;
  }
  operands.write("Y", values);
  operands.write("scale", scales);
}

/// `is_negative_scale` only warns cuDNN that scales may have a sign, which they always may here.
void run_dequantize(const Operands& operands) {
  Walk positions = block_scales::scale_positions(operands, operands.node.list("block_size"));
  const Values scales = operands.read("scale");
  Values values = operands.read("X");
  for (double& value : values) value *= scales[positions.next()];
  operands.write("Y", values);
}

}  // namespace crosswarp::graph::reference
