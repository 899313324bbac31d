// A convolution's node, and its operands as oneDNN needs them: images with channels last, and the
// filter in a layout of oneDNN's own choice, which is filled anew on each run.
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
  /// `taps`, with an axis for the groups if there are several.
  Layout grouped_taps() const;
  /// Whether oneDNN can write the claim's result to its buffer.
  bool is_written_directly(const Nodes& nodes, DataType type) const;
};

/// oneDNN counts the bytes of one call's operands in 32 bits.
inline constexpr int64_t largest_operand_elements = INT32_MAX / 4;

/// Packed, with `channel_axis` fastest.
Layout channels_last(DataType type, const Dims& dims, size_t channel_axis = 1);

/// A part of an image tensor, with channels last. It is copied to the scratch unless it is so
/// already, and of the right type.
class Images {
 public:
  Images(const Tensor& tensor, DataType type, const Dims& part_dims, int threads);

  const Layout& layout() const { return layout_; }
  size_t scratch_bytes() const {
    return copy_ ? packed_bytes(layout_.type, volume(layout_.dims)) : 0;
  }
  /// `offset` is that of the part's first element.
  const void* fetch(const Call& call, int64_t offset, std::byte* scratch) const;

 private:
  const Tensor* tensor_;
  Layout layout_;
  std::optional<Copy> copy_;
};

/// Moves the filter to oneDNN's layout, or its gradient from there. What oneDNN's reorder cannot
/// reach goes by way of a packed copy.
class FilterMove {
 public:
  static Outcome<FilterMove> make(const Convolution& convolution, DataType type,
                                  const Format& format, int threads);

  const Format& format() const { return reorder_.format(is_gradient_ ? 0 : 1); }
  /// oneDNN's form of the filter is at the start of the scratch.
  size_t scratch_bytes() const { return reordered_bytes_ + copy_bytes_ + reorder_.scratch_bytes(); }
  [[nodiscard]] bool run(const Call& call, std::byte* scratch) const;

 private:
  const Tensor* filter_ = nullptr;
  int64_t first_tap_ = 0;
  bool is_gradient_ = false;
  std::optional<Copy> copy_;
  size_t reordered_bytes_ = 0, copy_bytes_ = 0;
  Primitive reorder_;
};

/// It declines oneDNN's plain loops unless the factors are floats, which are the last resort.
Outcome<Primitive> convolution_primitive(const Product& product, int threads);

/// Of CONV_FPROP or CONV_DGRAD. `piece_pixels` is the most that one task computes.
BuiltKernel build_image_kernel(const Program& program, const Nodes& nodes, DataType type,
                               std::optional<int64_t> piece_pixels, int threads);

}  // namespace crosswarp::graph::cpu::onednn
