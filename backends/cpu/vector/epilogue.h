// Runs the pointwise nodes of another engine's claim, on blocks of floats that the engine supplies.
#pragma once

#include <span>
#include <vector>

#include "cpu/vector/chain.h"
#include "cpu/vector/fusion.h"

namespace crosswarp::graph::cpu::vector {

class Epilogue {
 public:
  /// A block of one source. Its columns are packed.
  struct Block {
    const float* values;
    int64_t row_stride;
  };

  /// `nodes` is a claim that `add_followers` grew from these `sources`.
  Epilogue(const Program& program, const Nodes& nodes, const std::vector<const Tensor*>& sources,
           size_t row_axis, size_t column_axis);

  /// Whether every operand lets a block's rows or columns run on through these axes, fastest first.
  bool is_flat(const std::vector<size_t>& axes) const;

  /// Stores whatever escapes the claim, the sources too. `origin` is the index of the block's first
  /// element. It works on the calling thread, and needs no scratch.
  void run(const Call& call, const int64_t* origin, int64_t rows, int64_t columns,
           std::span<const Block> blocks) const;

 private:
  Chain chain_;
  Dims dims_;
  size_t row_axis_;
  size_t column_axis_;
  Isa isa_ = chosen_isa();
};

}  // namespace crosswarp::graph::cpu::vector
