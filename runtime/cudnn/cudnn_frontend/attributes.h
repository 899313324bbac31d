// The attributes of every operation but the norms and attention.
#pragma once

#include "settings.h"

struct cudnnFractionStruct;

namespace crosswarp::cudnn::graph {

class Pointwise_attributes : public Attributes<Pointwise_attributes> {
  using Self = Pointwise_attributes;
  Self& with_real(const char* attribute, double value) { return with(attribute, value); }

 public:
  Self& set_mode(PointwiseMode_t mode) { return with("mode", mode); }
  Self& set_axis(int64_t axis) { return with("axis", axis); }
  Self& set_relu_lower_clip(float clip) { return with_real("relu_lower_clip", clip); }
  Self& set_relu_upper_clip(float clip) { return with_real("relu_upper_clip", clip); }
  Self& set_relu_lower_clip_slope(float slope) { return with_real("relu_lower_clip_slope", slope); }
  Self& set_swish_beta(float beta) { return with_real("swish_beta", beta); }
  Self& set_elu_alpha(float alpha) { return with_real("elu_alpha", alpha); }
  Self& set_softplus_beta(float beta) { return with_real("softplus_beta", beta); }
  std::optional<int64_t> get_axis() const { return get<int64_t>("axis"); }
};

class Reduction_attributes : public Attributes<Reduction_attributes> {
  using Self = Reduction_attributes;

 public:
  Self& set_mode(ReductionMode_t mode) { return with("mode", mode); }
  Self& set_is_deterministic(bool value) { return with("is_deterministic", value); }
  std::optional<ReductionMode_t> get_mode() const { return get<ReductionMode_t>("mode"); }
  bool get_is_deterministic() const { return get<bool>("is_deterministic").value_or(false); }
};

class Matmul_attributes : public Attributes<Matmul_attributes> {
  using Self = Matmul_attributes;

 public:
  Self& set_m_override(const Tensor_t& sizes) { return with_input("M_override", sizes); }
  Self& set_n_override(const Tensor_t& sizes) { return with_input("N_override", sizes); }
  Self& set_k_override(const Tensor_t& sizes) { return with_input("K_override", sizes); }
  Self& set_padding(double value) { return with("padding", value); }
};

class Moe_grouped_matmul_attributes : public Attributes<Moe_grouped_matmul_attributes> {
  using Self = Moe_grouped_matmul_attributes;

 public:
  Self& set_mode(MoeGroupedMatmulMode_t mode) { return with("mode", mode); }
  Self& set_top_k(int32_t top_k) { return with("top_k", int64_t{top_k}); }
};

template <class Self>
class Convolution_attributes : public Attributes<Self> {
  using List = std::vector<int64_t>;

 public:
  Self& set_padding(const List& sizes) { return set_pre_padding(sizes).set_post_padding(sizes); }
  Self& set_pre_padding(const List& sizes) { return this->with("pre_padding", sizes); }
  Self& set_post_padding(const List& sizes) { return this->with("post_padding", sizes); }
  Self& set_stride(const List& steps) { return this->with("stride", steps); }
  Self& set_dilation(const List& steps) { return this->with("dilation", steps); }
  Self& set_convolution_mode(ConvolutionMode_t mode) { return this->with("mode", mode); }

  List get_pre_padding() const { return this->get_list("pre_padding"); }
  List get_post_padding() const { return this->get_list("post_padding"); }
  List get_stride() const { return this->get_list("stride"); }
  List get_dilation() const { return this->get_list("dilation"); }
  ConvolutionMode_t get_convolution_mode() const {
    return this->template get<ConvolutionMode_t>("mode").value_or(
        ConvolutionMode_t::CROSS_CORRELATION);
  }
};

class Conv_fprop_attributes : public Convolution_attributes<Conv_fprop_attributes> {};
class Conv_dgrad_attributes : public Convolution_attributes<Conv_dgrad_attributes> {};
class Conv_wgrad_attributes : public Convolution_attributes<Conv_wgrad_attributes> {};
class Genstats_attributes : public Attributes<Genstats_attributes> {};

/// Of an operation whose result's shape is given, here or on the result itself.
template <class Self>
class Shaped_attributes : public Attributes<Self> {
 public:
  Self& set_dim(const std::vector<int64_t>& dim) {
    dim_ = dim;
    return this->self();
  }
  Self& set_stride(const std::vector<int64_t>& stride) {
    stride_ = stride;
    return this->self();
  }
  std::vector<int64_t> get_dim() const { return dim_; }
  std::vector<int64_t> get_stride() const { return stride_; }

 private:
  std::vector<int64_t> dim_;
  std::vector<int64_t> stride_;
};

class Reshape_attributes : public Shaped_attributes<Reshape_attributes> {};

class Rng_attributes : public Shaped_attributes<Rng_attributes> {
  using Self = Rng_attributes;

 public:
  Self& set_distribution(RngDistribution_t kind) { return with("distribution", kind); }
  Self& set_seed(std::optional<int64_t> seed) { return with("seed", seed); }
  Self& set_bernoulli_probability(std::optional<double> probability) {
    return with("bernoulli_probability", probability);
  }
  RngDistribution_t get_distribution() const {
    return get<RngDistribution_t>("distribution").value_or(RngDistribution_t::NOT_SET);
  }
  std::optional<int64_t> get_seed() const { return get<int64_t>("seed"); }
  std::optional<double> get_bernoulli_probability() const {
    return get<double>("bernoulli_probability");
  }
};

class Slice_attributes : public Attributes<Slice_attributes> {
 public:
  /// The start and the end on each axis.
  Slice_attributes& set_slices(const std::vector<std::pair<int64_t, int64_t>>& slices);
};

class Concatenate_attributes : public Attributes<Concatenate_attributes> {
  using Self = Concatenate_attributes;

 public:
  Self& set_axis(int64_t axis) { return with("axis", axis); }
  Self& set_in_place_index(int64_t index) { return with("in_place_index", index); }
};

/// Each list is of integers or of cudnnFraction_t.
class Resample_attributes : public Attributes<Resample_attributes> {
  using Self = Resample_attributes;

 public:
  Self& set_resampling_mode(ResampleMode_t mode) { return with("mode", mode); }
  Self& set_padding_mode(PaddingMode_t mode) { return with("padding_mode", mode); }
  Self& set_generate_index(bool value) {
    generates_index_ = value;
    return *this;
  }
  Self& set_is_inference(bool value) { return set_generate_index(!value); }

  Self& set_window(const List& sizes) { return assign(window_, sizes); }
  Self& set_stride(const List& steps) { return assign(stride_, steps); }
  Self& set_pre_padding(const List& sizes) { return assign(pre_padding_, sizes); }
  Self& set_post_padding(const List& sizes) { return assign(post_padding_, sizes); }
  template <class Fraction = cudnnFractionStruct>
  Self& set_window(const std::vector<Fraction>& sizes) {
    return assign(window_, sizes);
  }
  template <class Fraction = cudnnFractionStruct>
  Self& set_stride(const std::vector<Fraction>& steps) {
    return assign(stride_, steps);
  }
  template <class Fraction = cudnnFractionStruct>
  Self& set_pre_padding(const std::vector<Fraction>& sizes) {
    return assign(pre_padding_, sizes);
  }
  template <class Fraction = cudnnFractionStruct>
  Self& set_post_padding(const std::vector<Fraction>& sizes) {
    return assign(post_padding_, sizes);
  }

 private:
  friend class Graph;

  struct Fractions {
    List numerators;
    List denominators;
  };

  Self& assign(Fractions& fractions, const List& integers);
  template <class Fraction>
  Self& assign(Fractions& fractions, const std::vector<Fraction>& values) {
    fractions = {};
    for (const Fraction& value : values) {
      fractions.numerators.push_back(value.numerator);
      fractions.denominators.push_back(value.denominator);
    }
    return *this;
  }
  /// Sets the four lists over one denominator. False if there is none.
  bool put_fractions();

  bool generates_index_ = false;
  Fractions window_;
  Fractions stride_;
  Fractions pre_padding_;
  Fractions post_padding_;
};

class Block_scale_quantize_attributes : public Attributes<Block_scale_quantize_attributes> {
  using Self = Block_scale_quantize_attributes;

 public:
  Self& set_block_size(int32_t size) { return with("block_size", int64_t{size}); }
  Self& set_axis(int64_t axis) { return with("axis", axis); }
  Self& set_transpose(bool value) { return with("transpose", value); }
};

class Block_scale_dequantize_attributes : public Attributes<Block_scale_dequantize_attributes> {
  using Self = Block_scale_dequantize_attributes;

 public:
  /// Sets one entry of the list. Earlier ones that are unset become 1.
  Self& set_block_size(int32_t size, int32_t index = 0);
  Self& set_block_size(const int32_t* sizes, int32_t count = 1);
  Self& set_block_size(const std::vector<int32_t>& sizes);
  Self& set_is_negative_scale(bool value) { return with("is_negative_scale", value); }
  bool get_is_negative_scale() const { return get<bool>("is_negative_scale").value_or(false); }
};

}  // namespace crosswarp::cudnn::graph
