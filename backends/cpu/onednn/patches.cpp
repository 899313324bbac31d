#include "cpu/onednn/patches.h"

#include <algorithm>

namespace crosswarp::graph::cpu::onednn {

Outcome<> check_patches(const Convolution& convolution) {
  // Below these, the transforms cost more than they save.
  constexpr int64_t fewest_channels = 32;
  constexpr int64_t fewest_patches = 16;
  const Dims& filter = convolution.filter.dims;
  const Dims ones{1, 1};
  if (filter.size() != 4 || filter[2] != 3 || filter[3] != 3 || convolution.groups != 1 ||
      convolution.window.stride != ones || convolution.window.dilation != ones) {
    return declined("it is not 3 by 3, with one group, stride 1 and dilation 1");
  }
  for (const Tensor* tensor : {&convolution.first, &convolution.second, &convolution.result}) {
    if (!vector::is_real(tensor->type))
      return declined("its types are not FLOAT, HALF or BFLOAT16");
  }
  if (real_working_type(convolution.factors()) != DataType::FLOAT) {
    return declined("this processor multiplies BFLOAT16 faster than floats");
  }
  for (const int64_t channels : {filter[0], filter[1]}) {
    if (channels < fewest_channels || channels % max_lanes != 0) {
      return declined("its channels are not multiples of 16, from 32 up");
    }
  }
  const Patches shape(convolution);
  if (shape.patches < fewest_patches || std::min(shape.height, shape.width) < 3) {
    return declined("its images are too small to gain by it");
  }
  return {};
}

Patches::Patches(const Convolution& convolution)
    : filter(convolution.filter),
      images(convolution.first.dims[0]),
      channels(convolution.first.dims[1]),
      filters(convolution.result.dims[1]),
      in_height(convolution.first.dims[2]),
      in_width(convolution.first.dims[3]),
      height(convolution.result.dims[2]),
      width(convolution.result.dims[3]),
      top(convolution.window.pre_padding[0]),
      left(convolution.window.pre_padding[1]),
      tap_strides(convolution.taps.strides),
      first_tap(convolution.first_tap) {
  if (convolution.node.op == Op::CONV_FPROP) return;
  top = 2 - top;
  left = 2 - left;
  first_tap += 2 * (tap_strides[2] + tap_strides[3]);
  tap_strides = {tap_strides[1], tap_strides[0], -tap_strides[2], -tap_strides[3]};
}

void Patches::transform_filters(const Call& call, int64_t first_filter, int64_t filter_count,
                                int64_t first_channel, int64_t channel_count, float* points) const {
  constexpr int64_t step = max_lanes;
  alignas(64) float taps[9 * step * 64];
  const int64_t tap_floats = step * filter_count;
  const Matrix first{filter.type, call[filter], first_tap, tap_strides[1], tap_strides[0]};
  for (int64_t channel = 0; channel < channel_count; channel += step) {
    for (int64_t tap = 0; tap < 9; ++tap) {
      Matrix from = first.from(first_channel + channel, first_filter);
      from.offset += tap / 3 * tap_strides[2] + tap % 3 * tap_strides[3];
      copy_matrix(isa_, from, {DataType::FLOAT, taps, tap * tap_floats, filter_count, 1}, step,
                  filter_count);
    }
    kernels_.transform_filter(taps, tap_floats, tap_floats, points + channel * filter_count,
                              channel_count * filter_count);
  }
}

void Patches::transform_inputs(const float* inputs, int64_t first, int64_t count,
                               int64_t channel_count, float* points, int64_t point_stride) const {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t patch = first + i;
    const int64_t image = patch / patches_across / patches_down;
    const int64_t line = patch / patches_across % patches_down * patch_outputs;
    const int64_t column = patch % patches_across * patch_outputs;
    const float* pixels[patch_points];
    for (int64_t at = 0; at < patch_points; ++at) {
      const int64_t y = line - top + at / patch_inputs;
      const int64_t x = column - left + at % patch_inputs;
      const bool is_inside = image < images && y >= 0 && y < in_height && x >= 0 && x < in_width;
      const int64_t pixel = (image * in_height + y) * in_width + x;
      pixels[at] = is_inside ? inputs + pixel * channels : zeros_.data();
    }
    kernels_.transform_input(pixels, channel_count, points + i * channel_count, point_stride);
  }
}

// Patches that lie side by side are stored together, as four lines of pixels.
void Patches::transform_outputs(
    const float* products, int64_t point_stride, int64_t first, int64_t count, int64_t filter_count,
    const std::function<void(int64_t, int64_t, const Block&)>& store) const {
  constexpr int64_t most_patches = 16;
  alignas(64) float lines[patch_outputs * most_patches * patch_outputs * 64];
  alignas(64) float spare[64];
  const int64_t end = std::min(first + count, patches);
  for (int64_t patch = first; patch < end;) {
    const int64_t across = patch % patches_across;
    const int64_t taken = std::min({most_patches, end - patch, patches_across - across});
    const int64_t column = across * patch_outputs;
    const int64_t line = patch / patches_across % patches_down * patch_outputs;
    const int64_t span = std::min(taken * patch_outputs, width - column);
    for (int64_t i = 0; i < taken; ++i) {
      float* pixels[patch_outputs * patch_outputs];
      for (int64_t at = 0; at < std::ssize(pixels); ++at) {
        const int64_t x = i * patch_outputs + at % patch_outputs;
        pixels[at] = x < span ? lines + (at / patch_outputs * span + x) * filter_count : spare;
      }
      kernels_.transform_output(products + (patch + i - first) * filter_count, point_stride,
                                filter_count, pixels);
    }
    const int64_t image = patch / patches_across / patches_down;
    const int64_t line_count = std::min<int64_t>(patch_outputs, height - line);
    const int64_t together = span == width ? line_count : 1;
    for (int64_t y = 0; y < line_count; y += together) {
      store((image * height + line + y) * width + column, together * span,
            {lines + y * span * filter_count, filter_count});
    }
    patch += taken;
  }
}

}  // namespace crosswarp::graph::cpu::onednn
