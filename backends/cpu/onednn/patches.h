// The three transforms of Winograd's F(4x4, 3x3), over the patches of one convolution.
#pragma once

#include <functional>

#include "cpu/onednn/convolution.h"
#include "cpu/onednn/kernels.h"

namespace crosswarp::graph::cpu::onednn {

/// Declines unless the method suits the convolution, and gains.
Outcome<> check_patches(const Convolution& convolution);

/// A CONV_DGRAD is a CONV_FPROP with the filter turned round, and its two kinds of channel swapped.
/// Counts of channels and filters are multiples of `max_lanes`, and those of filters at most 64.
struct Patches {
  explicit Patches(const Convolution& convolution);

  /// Gives [point, channel, filter].
  void transform_filters(const Call& call, int64_t first_filter, int64_t filter_count,
                         int64_t first_channel, int64_t channel_count, float* points) const;
  /// Gives [point, patch, channel], from channels-last floats. Patches past the last are zeros.
  void transform_inputs(const float* inputs, int64_t first, int64_t count, int64_t channel_count,
                        float* points, int64_t point_stride) const;
  /// Takes [point, patch, filter], and hands `store` each run of pixels.
  void transform_outputs(
      const float* products, int64_t point_stride, int64_t first, int64_t count,
      int64_t filter_count,
      const std::function<void(int64_t pixel, int64_t pixels, const Block& sums)>& store) const;

  const Tensor& filter;
  int64_t images, channels, filters, in_height, in_width, height, width, top, left;
  Dims tap_strides;
  int64_t first_tap;
  int64_t patches_down = blocks_of(height, patch_outputs);
  int64_t patches_across = blocks_of(width, patch_outputs);
  int64_t patches = images * patches_down * patches_across;

 private:
  std::vector<float> zeros_ = std::vector<float>(channels);
  Isa isa_ = chosen_isa();
  const Kernels& kernels_ = kernels_for(isa_);
};

}  // namespace crosswarp::graph::cpu::onednn
