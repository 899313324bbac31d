// What follows a matmul's sums: the gate of a SwiGLU, pointwise nodes, and the stores.
#pragma once

#include "cpu/onednn/kernels.h"
#include "cpu/onednn/matmul_pattern.h"
#include "cpu/onednn/tiles.h"

namespace crosswarp::graph::cpu::onednn {

class MatmulResults {
 public:
  MatmulResults(const Program& program, const Nodes& nodes, const MatmulPattern& pattern);

  /// `row` counts through the batches. It overwrites the strip's values.
  void store(const Call& call, const Strip& strip, int64_t row, int64_t column,
             int64_t columns) const;
  const std::string& describe() const { return description_; }

 private:
  /// Two products that are read only by swish(gate) * value, which one loop then computes.
  struct Gate {
    size_t source;
    const Tensor* result;
  };
  static std::optional<Gate> gate_of(const Program& program, const Nodes& nodes,
                                     const MatmulPattern& pattern);

  std::optional<Gate> gate_;
  size_t sources_;
  Results results_;
  std::optional<Results> swiglu_results_;
  const Tensor* swiglu_scale_;
  int64_t swiglu_block_ = 0;
  std::string description_;
  const Kernels& kernels_ = kernels_for(chosen_isa());
};

}  // namespace crosswarp::graph::cpu::onednn
