#include "cpu/onednn/convolution.h"

#include <utility>

namespace crosswarp::graph::cpu::onednn {

Convolution::Convolution(const Node& convolution)
    : node(convolution),
      first(*node.input(node.op == Op::CONV_FPROP ? "X" : "DY")),
      second(*node.input(node.op == Op::CONV_WGRAD ? "X" : "W")),
      result(vector::result_of(node)),
      filter(node.op == Op::CONV_WGRAD ? result : second),
      groups((node.op == Op::CONV_DGRAD ? result : *node.input("X")).dims[1] / filter.dims[1]),
      window{node.list("stride"), node.list("dilation"), node.list("pre_padding"),
             node.list("post_padding")},
      taps(layout_of(filter)) {
  if (node.choice<ConvolutionMode>("mode") != ConvolutionMode::CONVOLUTION) return;
  for (size_t axis = 2; axis < taps.dims.size(); ++axis) {
    first_tap += (taps.dims[axis] - 1) * taps.strides[axis];
    taps.strides[axis] = -taps.strides[axis];
  }
}

Factors Convolution::factors() const {
  if (node.op == Op::CONV_WGRAD) return {first, second, volume(first.dims) / first.dims[1]};
  const int64_t results = node.op == Op::CONV_FPROP ? filter.dims[0] : filter.dims[1] * groups;
  return {first, second, volume(filter.dims) / results};
}

double Convolution::multiply_adds() const {
  const Tensor& output = node.op == Op::CONV_FPROP ? result : first;
  return static_cast<double>(volume(output.dims)) * volume(filter.dims) / filter.dims[0];
}

Layout Convolution::grouped_taps() const {
  Layout layout = taps;
  if (groups == 1) return layout;
  layout.dims[0] /= groups;
  layout.strides.insert(layout.strides.begin(), layout.dims[0] * layout.strides[0]);
  layout.dims.insert(layout.dims.begin(), groups);
  return layout;
}

bool Convolution::is_written_directly(const Nodes& nodes, DataType type) const {
  return nodes.size() == 1 && onednn::is_written_directly(result.type, type) &&
         has_strides(layout_of(result), channels_last(type, result.dims).strides);
}

Layout channels_last(DataType type, const Dims& dims, size_t channel_axis) {
  Layout layout{type, dims, Dims(dims.size(), 1)};
  int64_t stride = dims[channel_axis];
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (axis != channel_axis) layout.strides[axis] = std::exchange(stride, stride * dims[axis]);
  }
  return layout;
}

Images::Images(const Tensor& tensor, DataType type, const Dims& part_dims, int threads)
    : tensor_(&tensor), layout_(channels_last(type, part_dims)) {
  const Layout given{tensor.type, part_dims, tensor.strides};
  if (tensor.type != type || !has_strides(given, layout_.strides)) {
    copy_.emplace(given, layout_, threads);
  }
}

const void* Images::fetch(const Call& call, int64_t offset, std::byte* scratch) const {
  if (!copy_) return Matrix{tensor_->type, call[*tensor_], offset}.address();
  copy_->run(call[*tensor_], offset, scratch);
  return scratch;
}

Outcome<FilterMove> FilterMove::make(const Convolution& convolution, DataType type,
                                     const Format& format, int threads) {
  FilterMove move;
  move.filter_ = &convolution.filter;
  move.first_tap_ = convolution.first_tap;
  move.is_gradient_ = convolution.node.op == Op::CONV_WGRAD;
  move.reordered_bytes_ = padded_to_64(size_bytes(format));
  const auto reorder = [&](const Layout& plain) {
    return move.is_gradient_ ? Primitive::reorder(format, format_of(plain), threads)
                             : Primitive::reorder(format_of(plain), format, threads);
  };
  const Layout given = convolution.grouped_taps();
  const bool is_packed =
      span_bytes(convolution.filter) * 8 == volume(given.dims) * size_in_bits(given.type);
  const bool converts = given.type == type || (move.is_gradient_ && vector::is_real(given.type));
  Outcome<Primitive> primitive = reorder(is_packed && converts ? given : Layout{});
  if (!primitive || primitive->is_slow()) {
    const Layout packed = channels_last(type, given.dims, convolution.groups == 1 ? 1 : 2);
    move.copy_.emplace(move.is_gradient_ ? packed : given, move.is_gradient_ ? given : packed,
                       threads);
    move.copy_bytes_ = packed_bytes(type, volume(given.dims));
    primitive = reorder(packed);
  }
  if (!primitive) return primitive.error();
  move.reorder_ = std::move(*primitive);
  return move;
}

bool FilterMove::run(const Call& call, std::byte* scratch) const {
  void* plain = copy_ ? scratch + reordered_bytes_ : call[*filter_];
  std::byte* working = scratch + reordered_bytes_ + copy_bytes_;
  if (!is_gradient_) {
    if (copy_) copy_->run(call[*filter_], first_tap_, plain);
    return reorder_.run({plain, scratch}, working);
  }
  if (!reorder_.run({scratch, plain}, working)) return false;
  if (copy_) copy_->run(plain, 0, call[*filter_], first_tap_);
  return true;
}

Outcome<Primitive> convolution_primitive(const Product& product, int threads) {
  Outcome<Primitive> primitive = Primitive::of(product, threads);
  if (primitive && primitive->is_slow() && product.second.type != DataType::FLOAT) {
    return declined("oneDNN has only its plain loops for it");
  }
  return primitive;
}

}  // namespace crosswarp::graph::cpu::onednn
