// A convolution's node, in the terms that its engines use.
#pragma once

#include "cpu/onednn/products.h"

namespace crosswarp::graph::cpu::onednn {

struct Convolution {
  explicit Convolution(const Node& convolution);

  const Node& node;
  /// In the order of the ports.
  const Tensor &first, &second, &result;
  /// W or DW.
  const Tensor& filter;
  int64_t groups;
  Window window;
  /// The filter as a cross-correlation has it, and where its first element then lies.
  Layout taps;
  int64_t first_tap = 0;

  Factors factors() const;
  double multiply_adds() const;
};

/// Packed, with `channel_axis` fastest.
Layout channels_last(DataType type, const Dims& dims, size_t channel_axis = 1);

/// An image tensor as a product reads it: with channels last, in the working type. It is copied to
/// the scratch if it is not so already.
class Images {
 public:
  /// `count` images at a time.
  Images(const Tensor& tensor, DataType type, int64_t count, int threads);

  const Layout& layout() const { return layout_; }
  size_t scratch_bytes() const {
    return copy_ ? packed_bytes(layout_.type, volume(layout_.dims)) : 0;
  }
  const void* fetch(const Call& call, int64_t first_image, std::byte* scratch) const;

 private:
  const Tensor& tensor_;
  Layout layout_;
  std::optional<Copy> copy_;
};

}  // namespace crosswarp::graph::cpu::onednn
