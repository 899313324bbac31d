// Makes a valid graph from a seed. Steps are applied to values already made, mostly the latest, so
// chains and diamonds arise.
//
// Back ends may round differently, so a graph must not magnify rounding: values stay within a few
// units, and an operation that jumps, such as a comparison, reads only inputs of the graph.
#pragma once

#include <initializer_list>

#include "graph_builder.h"

namespace crosswarp::graph::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : key_(random_key(seed, 0)) {}

  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(mix_bits(key_ + ++rolls_ * 0x9e3779b97f4a7c15) %
                                      static_cast<uint64_t>(high - low + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int64_t>(choices.size()) - 1)];
  }

 private:
  uint64_t key_;
  uint64_t rolls_ = 0;
};

struct Value {
  TensorPtr tensor;
  double size = 1;  ///< About the largest magnitude in it.

  const Dims& dims() const { return tensor->dims; }
};

/// An exact graph computes in DOUBLE, or in integers too large for a float. It shows up an engine
/// that takes a node for which it is not precise enough.
enum class Arithmetic : uint8_t { rounded, exact };

/// A graph in the making.
struct Sketch {
  Sketch(uint64_t seed, Arithmetic kind);

  /// A length near the vector widths and tile sizes, of at most `most`.
  int64_t length(int64_t most);
  /// Usually packed and row-major; else permuted, with gaps or both.
  Dims strides_for(const Dims& dims);
  /// Usually of the graph's I/O type. It may repeat elements through a stride of 0.
  TensorPtr input(const Dims& dims, double low = -1, double high = 1);
  TensorPtr integers(const Dims& dims, std::vector<double> values, DataType type = DataType::INT32);
  /// `dims` with some set to 1.
  Dims shrunk(Dims dims);

  /// Infers the layout of the last node's results, throwing if the graph is not valid.
  void settle();
  /// Makes a result of the last node real or leaves it virtual, and offers it to later steps.
  Value keep(const TensorPtr& result, double size);
  Value pointwise(PointwiseMode mode, const std::vector<TensorPtr>& inputs, double size,
                  Attributes attributes = {});

  bool has_integers() const { return !is_floating(graph.ir.context.io_type); }

  Dice dice;
  GraphBuilder graph;
  std::vector<Value> values;
};

/// A step adds nodes that read `x`, or none if its dims do not suit.
void attention_step(Sketch& sketch, const Value& x);
void matmul_step(Sketch& sketch, const Value& x);
void experts_step(Sketch& sketch, const Value& x);
void convolution_step(Sketch& sketch, const Value& x);
void resample_step(Sketch& sketch, const Value& x);
void norm_step(Sketch& sketch, const Value& x);
void norm_backward_step(Sketch& sketch, const Value& x);
void reduction_step(Sketch& sketch, const Value& x);
void view_step(Sketch& sketch, const Value& x);
void concatenate_step(Sketch& sketch, const Value& x);
void unary_step(Sketch& sketch, const Value& x);
void binary_step(Sketch& sketch, const Value& x);
void combining_step(Sketch& sketch, const Value& x);
void stepwise_step(Sketch& sketch, const Value& x);
void generated_step(Sketch& sketch, const Value& x);
void swiglu_step(Sketch& sketch, const Value& x);
void finalize_step(Sketch& sketch, const Value& x);
void fused_quantize_step(Sketch& sketch, const Value& x);
void grouped_gemm_step(Sketch& sketch, const Value& x);
void sparse_attention_step(Sketch& sketch, const Value& x);

GraphBuilder random_graph(uint64_t seed, Arithmetic arithmetic = Arithmetic::rounded);
/// A small one around a node of this kind, often with pointwise nodes before and after it. It
/// computes in floats if the operation takes no integers.
GraphBuilder random_graph_with(Op op, uint64_t seed, Arithmetic arithmetic = Arithmetic::rounded);

}  // namespace crosswarp::graph::test
