// Turns the pointwise nodes of a claim, and an engine's own arithmetic, into a chain.
#pragma once

#include <map>
#include <vector>

#include "cpu/vector/chain.h"
#include "cpu/vector/fusion.h"

namespace crosswarp::graph::cpu::vector {

class ChainBuilder {
 public:
  /// `nodes` is the claim, and the loop has `rank` axes.
  ChainBuilder(const Program& program, const Nodes& nodes, size_t rank)
      : program_(program), nodes_(nodes), rank_(rank) {}

  /// Computes the tensor if a pointwise node of the claim makes it, and otherwise loads it. It is
  /// rounded to its type, as if it had passed through memory.
  Value value_of(const Tensor& tensor);
  /// Gives the value of a tensor that the engine makes itself.
  void define(const Tensor& tensor, Value value);
  /// Stores whichever escape, of the defined tensors and the results of the pointwise nodes.
  void store_results();

  Value load(const Access& access);
  Value apply(PointwiseMode mode, Value a) { return apply(mode, a, a); }
  Value apply(PointwiseMode mode, Value a, Value b);
  Value multiply_add(Value a, Value b, Value c);
  void fold(const Access& totals, Fold kind, Value value);
  /// Stores come after all else, so an output may share its buffer with an input.
  void store(const Access& access, Value value);

  Chain finish();

 private:
  struct Known {
    const Tensor* tensor;
    Value value;
    bool is_rounded;
  };

  Value add(const Step& step);
  int add(const Access& access);
  Known& know(const Tensor& tensor);
  Known compute(const Node& node);

  const Program& program_;
  const Nodes& nodes_;
  size_t rank_;
  Chain chain_;
  std::vector<Step> stores_;
  std::map<int, Known> known_;  ///< By slot.
};

/// Floats that the caller of the chain supplies, under this number.
inline Access supplied(int number, size_t rank) {
  return {.home = Access::Home::SUPPLIED, .at = number, .strides = Dims(rank, 0)};
}

}  // namespace crosswarp::graph::cpu::vector
