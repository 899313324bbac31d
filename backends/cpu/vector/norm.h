// What the two norm engines share.
#pragma once

#include <cmath>

#include "cpu/vector/fusion.h"

namespace crosswarp::graph::cpu::vector {

inline bool has_mean(const Node& norm) {
  return norm.op != Op::RMSNORM && norm.op != Op::RMSNORM_BACKWARD;
}
inline bool is_backward(const Node& norm) { return norm.input("DY") != nullptr; }

/// X's dims, with 1 on the normalized axes.
Dims statistics_dims(const Node& norm);

/// The norm, with the pointwise nodes that lead up to X, or to DY, and those that follow Y or DX.
Outcome<Nodes> fuse_norm(const Partition& partition, const Node& norm);

inline double scalar_of(const Tensor& tensor, const Call& call) {
  return load_element(tensor.type, call[tensor], 0);
}

/// The statistics of one group of elements.
struct Moments {
  /// From the sums of x - origin and of its square. For RMS norm, `origin` and `sum` are 0.
  Moments(double origin, double sum, double squares, double count, double epsilon)
      : mean(origin + sum / count),
        variance(std::max(squares / count - sum / count * (sum / count), 0.0)),
        inv_variance(1 / std::sqrt(variance + epsilon)) {}

  /// The normalized x is (x - center) * inv_variance + remainder. The remainder makes up for the
  /// rounding of the mean, which shows where that is large beside the spread.
  float center() const { return static_cast<float>(mean); }
  float remainder() const {
    return center() == mean ? 0 : static_cast<float>((center() - mean) * inv_variance);
  }

  double mean;
  double variance;
  double inv_variance;
};

}  // namespace crosswarp::graph::cpu::vector
