// Convolution and pooling. Their results are channels-last.
#include <algorithm>

#include "operators/table.h"

namespace crosswarp::onnx {
namespace windows {
namespace {

/// Has one entry for each spatial axis.
struct Window {
  Dims size;
  Dims stride;
  Dims dilation;
  Dims before;
  Dims after;
  std::string auto_pad;

  size_t axes() const { return size.size(); }
  int64_t reach(size_t axis) const { return (size[axis] - 1) * dilation[axis] + 1; }
  bool keeps_size() const { return auto_pad.starts_with("SAME"); }

  void share_padding(size_t axis, int64_t total) {
    total = std::max<int64_t>(total, 0);
    before[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    after[axis] = total - before[axis];
  }

  Settings settings() const {
    return {{"pre_padding", before}, {"post_padding", after}, {"stride", stride}};
  }
};

Dims list_of(const Node& node, std::string_view attribute, size_t count, int64_t otherwise) {
  Dims values = node.list(attribute);
  if (values.empty()) values.assign(count, otherwise);
  require(values.size() == count, "its " + std::string(attribute) + " do not fit the input's rank");
  return values;
}

Window window_of(const Call& call, const Dims& size) {
  const Node& node = call.node;
  const size_t axes = size.size();
  require_fit(axes > 0 && call[0].rank() == axes + 2 && volume(size) > 0,
              "the input and the window", call[0].dims, size);
  const std::string auto_pad = node.text("auto_pad", "NOTSET");
  const Dims pads = auto_pad == "VALID" ? Dims(2 * axes, 0) : list_of(node, "pads", 2 * axes, 0);
  return {size,
          list_of(node, "strides", axes, 1),
          list_of(node, "dilations", axes, 1),
          part_of(pads, 0, axes),
          part_of(pads, axes, 2 * axes),
          auto_pad};
}

void pad_automatically(Window& window, const Term& x) {
  for (size_t axis = 0; axis < window.axes() && window.keeps_size(); ++axis) {
    const int64_t dim = x.dims[axis + 2];
    const int64_t count = (dim + window.stride[axis] - 1) / window.stride[axis];
    window.share_padding(axis, (count - 1) * window.stride[axis] + window.reach(axis) - dim);
  }
}

/// How far the window can move.
int64_t room_for(const Window& window, const Term& x, size_t axis) {
  return x.dims[axis + 2] + window.before[axis] + window.after[axis] - window.reach(axis);
}

/// Where such padding would be negative, ONNX's inference takes 0 and ONNX Runtime moves the
/// window.
std::string check_same_padding(const Candidate& candidate) {
  const Node& node = candidate.node;
  if (!node.text("auto_pad", "").starts_with("SAME") || node.op == "ConvTranspose") return "";
  Dims size = node.list("kernel_shape");
  const std::optional<Dims> filter = candidate.has(1) ? candidate.in(1).dims : std::nullopt;
  if (filter && filter->size() > 2) size = part_of(*filter, 2, filter->size());
  const Dims strides = node.list("strides");
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] > 1 + (axis < size.size() ? std::max<int64_t>(size[axis], 1) : 1)) {
      return "its stride is so long that auto_pad may be negative";
    }
  }
  return "";
}

std::string check_window(const Candidate& candidate) {
  const Node& node = candidate.node;
  size_t rank = node.list("kernel_shape").size() + 2;
  for (size_t place = 0; place < 2 && candidate.has(place); ++place) {
    if (const std::optional<Dims>& dims = candidate.in(place).dims) rank = dims->size();
  }
  if (rank > 5) return "it has more than 3 spatial axes";
  for (const std::string_view name :
       {"kernel_shape", "strides", "dilations", "pads", "output_padding"}) {
    const int64_t least = name.find("pad") == std::string_view::npos ? 1 : 0;
    for (const int64_t value : node.list(name)) {
      if (value < least || value > 65536) return "its " + std::string(name) + " are out of range";
    }
  }
  return check_same_padding(candidate);
}

Window window_of_filter(const Call& call) {
  const Dims& filter = call[1].dims;
  require_fit(filter.size() == call[0].rank() && filter.size() > 2, "the input and the filter",
              call[0].dims, filter);
  const Dims size = part_of(filter, 2, filter.size());
  const Dims stated = call.node.list("kernel_shape");
  require_fit(stated.empty() || stated == size, "the filter and kernel_shape", filter, stated);
  return window_of(call, size);
}

Term slide_filter(const Call& call, graph::Op op, const Window& window, const Dims& dims) {
  Builder& build = call.build;
  if (call[0].size() == 0 || volume(dims) == 0) return filled(dims, 0);
  const bool is_forward = op == graph::Op::CONV_FPROP;
  const std::vector<Port> inputs{{is_forward ? "X" : "DY", call[0]}, {"W", call[1]}};
  Settings settings = window.settings();
  settings["dilation"] = window.dilation;
  Term y = build.result(ElementType::float32, dims, channels_last(dims.size()));
  build.add(op, inputs, {is_forward ? "Y" : "DX", y}, std::move(settings));
  return y;
}

Term add_bias(const Call& call, const Term& y) {
  if (!call[2]) return y;
  Dims dims(y.rank(), 1);
  dims[1] = y.dims[1];
  return call.build.plus(y, call.build.reshape(call[2], dims));
}

int64_t groups_of(const Call& call) {
  const int64_t groups = call.node.integer("group", 1);
  require_fit(groups > 0 && groups <= INT32_MAX && call[1].dims[0] % groups == 0,
              "the filter and group", call[1].dims, {groups});
  return groups;
}

Term convolution(const Call& call) {
  const Term& x = call[0];
  const Dims& filter = call[1].dims;
  Window window = window_of_filter(call);
  pad_automatically(window, x);
  require_fit(x.dims[1] == filter[1] * groups_of(call), "the input and the filter", x.dims, filter);
  Dims dims{x.dims[0], filter[0]};
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const int64_t room = room_for(window, x, axis);
    require_fit(room >= 0, "the padded input and the filter", x.dims, filter);
    dims.push_back(room / window.stride[axis] + 1);
  }
  return add_bias(call, slide_filter(call, graph::Op::CONV_FPROP, window, dims));
}

Term transposed_convolution(const Call& call) {
  const Term& x = call[0];
  const Dims& filter = call[1].dims;
  Window window = window_of_filter(call);
  require_fit(x.dims[1] == filter[0], "the input and the filter", x.dims, filter);
  const size_t axes = window.axes();
  const Dims extra = list_of(call.node, "output_padding", axes, 0);
  const Dims stated = call.node.list("output_shape");
  require_fit(stated.empty() || stated.size() >= axes, "the input and output_shape", x.dims,
              stated);

  // The gradient of a convolution ends less than a stride past the last window. Zeros follow.
  Dims dims{x.dims[0], filter[1] * groups_of(call)};
  Dims zeros;
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t stride = window.stride[axis];
    const int64_t full = (x.dims[axis + 2] - 1) * stride + window.reach(axis);
    if (!stated.empty()) {
      require(stated[stated.size() - axes + axis] > 0, "its output_shape is not positive");
      window.share_padding(axis, full + extra[axis] - stated[stated.size() - axes + axis]);
    } else if (window.keeps_size()) {
      window.share_padding(axis, full + extra[axis] - x.dims[axis + 2] * stride);
    }
    const int64_t rest = full - window.before[axis];
    const int64_t length = stated.empty() ? rest + extra[axis] - window.after[axis]
                                          : stated[stated.size() - axes + axis];
    require(length > 0, "its padding leaves nothing of the result");
    dims.push_back(std::clamp<int64_t>(rest + stride - 1, 0, length));
    zeros.push_back(length - dims.back());
    window.after[axis] = std::max<int64_t>(rest - length, 0);
  }
  Term y = slide_filter(call, graph::Op::CONV_DGRAD, window, dims);
  for (size_t axis = 0; axis < axes; ++axis)
    y = call.build.pad(y, axis + 2, 0, zeros[axis], number(0));
  return add_bias(call, y);
}

Term pool(const Call& call) {
  using enum graph::ResampleMode;
  Builder& build = call.build;
  Term x = is_real(call[0].type) ? call[0] : build.cast(call[0], ElementType::float32);
  Window window = window_of(call, call.node.list("kernel_shape"));
  pad_automatically(window, x);
  const bool rounds_up = call.node.integer("ceil_mode", 0) != 0;
  Dims dims{x.dims[0], x.dims[1]};
  Dims overhang;
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const int64_t stride = window.stride[axis];
    const int64_t room = room_for(window, x, axis);
    int64_t count = room / stride + 1 + (rounds_up && room % stride > 0);
    if (rounds_up && (count - 1) * stride >= x.dims[axis + 2] + window.before[axis]) --count;
    require_fit(count >= 0, "the padded input and the window", x.dims, window.size);
    dims.push_back(count);
    overhang.push_back(std::max<int64_t>((count - 1) * stride - room, 0));
  }
  if (volume(dims) == 0) return filled(dims, 0);
  require(x.size() > 0, "its input has no pixels");

  const bool is_max = call.node.op == "MaxPool";
  auto mode = is_max ? MAXPOOL : AVGPOOL_EXCLUDE_PADDING;
  if (call.node.integer("count_include_pad", 0) != 0) {
    if (overhang == Dims(window.axes(), 0)) mode = AVGPOOL_INCLUDE_PADDING;
    // The padding counts and what hangs over it does not, so the padding is made real.
    for (size_t axis = 0; axis < window.axes() && mode != AVGPOOL_INCLUDE_PADDING; ++axis) {
      x = build.pad(x, axis + 2, window.before[axis], window.after[axis], number(0));
      window.before[axis] = window.after[axis] = 0;
    }
  }
  for (size_t axis = 0; axis < window.axes(); ++axis) window.after[axis] += overhang[axis];
  Settings settings = window.settings();
  settings["window"] = window.size;
  settings["mode"] = setting(mode);
  settings["padding_mode"] =
      setting(is_max ? graph::PaddingMode::NEG_INF_PAD : graph::PaddingMode::ZERO_PAD);
  Term y = build.result(ElementType::float32, dims, order_of(x));
  build.add(graph::Op::RESAMPLE, {{"X", x}}, {"Y", y}, std::move(settings));
  return y;
}

std::string check_pool(const Candidate& candidate) {
  const Node& node = candidate.node;
  if (candidate.gives(1)) return "the indices of its maxima are read";
  for (const int64_t dilation : node.list("dilations")) {
    if (dilation != 1) return "its window is dilated";
  }
  const Dims size = node.list("kernel_shape");
  const Dims pads = node.list("pads");
  for (size_t at = 0; at < pads.size() && !size.empty(); ++at) {
    if (pads[at] >= size[at % size.size()]) return "its padding is as wide as its window";
  }
  return check_window(candidate);
}

}  // namespace
}  // namespace windows

void add_windows(Families& families) {
  using namespace windows;
  using enum Types;
  families.push_back({Work::products,
                      Folds::never,
                      {{"Conv", convolution, reals, 1, check_window},
                       {"ConvTranspose", transposed_convolution, reals, 1, check_window}}});
  families.push_back(
      {Work::elementwise,
       Folds::never,
       {{"MaxPool", pool, small, 1, check_pool}, {"AveragePool", pool, reals, 1, check_pool}}});
}

}  // namespace crosswarp::onnx
