#pragma once

#include "settings.h"

namespace crosswarp::cudnn::graph {

template <class Self>
class Norm_attributes : public Attributes<Self> {
 public:
  Self& set_forward_phase(NormFwdPhase_t phase) { return this->with("phase", phase); }
  Self& set_epsilon(const detail::TensorPtr& epsilon) {
    return this->with_input("EPSILON", epsilon);
  }
};

class Layernorm_attributes : public Norm_attributes<Layernorm_attributes> {};
class AdaLayernorm_attributes : public Norm_attributes<AdaLayernorm_attributes> {};
class Instancenorm_attributes : public Norm_attributes<Instancenorm_attributes> {};

class Rmsnorm_attributes : public Norm_attributes<Rmsnorm_attributes> {
 public:
  Rmsnorm_attributes& set_bias(const Tensor_t& bias) { return with_input("BIAS", bias); }
};

template <class Self>
class Running_stats_attributes : public Attributes<Self> {
 public:
  Self& set_previous_running_stats(const detail::TensorPtr& mean, const detail::TensorPtr& variance,
                                   const detail::TensorPtr& momentum) {
    this->put_input("PREV_RUNNING_MEAN", mean);
    this->put_input("PREV_RUNNING_VAR", variance);
    return this->with_input("MOMENTUM", momentum);
  }
};

class Batchnorm_attributes : public Running_stats_attributes<Batchnorm_attributes> {
 public:
  Batchnorm_attributes& set_epsilon(const Tensor_t& value) { return with_input("EPSILON", value); }
  Batchnorm_attributes& set_peer_stats(const std::vector<Tensor_t>& buffers) {
    put_inputs("PEER_STATS_", buffers);
    return *this;
  }
};

class BN_finalize_attributes : public Running_stats_attributes<BN_finalize_attributes> {};
class Batchnorm_inference_attributes : public Attributes<Batchnorm_inference_attributes> {};
class DBN_weight_attributes : public Attributes<DBN_weight_attributes> {};

template <class Self>
class Norm_backward_attributes : public Attributes<Self> {
 public:
  Self& set_saved_mean_and_inv_variance(const detail::TensorPtr& mean,
                                        const detail::TensorPtr& inv_variance) {
    this->put_input("MEAN", mean);
    return this->with_input("INV_VARIANCE", inv_variance);
  }
};

class Layernorm_backward_attributes
    : public Norm_backward_attributes<Layernorm_backward_attributes> {};
class AdaLayernorm_backward_attributes
    : public Norm_backward_attributes<AdaLayernorm_backward_attributes> {};
class Instancenorm_backward_attributes
    : public Norm_backward_attributes<Instancenorm_backward_attributes> {};

class Batchnorm_backward_attributes
    : public Norm_backward_attributes<Batchnorm_backward_attributes> {
 public:
  Batchnorm_backward_attributes& set_peer_stats(const std::vector<Tensor_t>& buffers) {
    put_inputs("PEER_STATS_", buffers);
    return *this;
  }
};

class Rmsnorm_backward_attributes : public Attributes<Rmsnorm_backward_attributes> {
 public:
  Rmsnorm_backward_attributes& has_dbias(bool value) {
    has_dbias_ = value;
    return *this;
  }

 private:
  friend class Graph;

  bool has_dbias_ = true;
};

}  // namespace crosswarp::cudnn::graph
