// Collects the nodes of a graph from operations on terms. Those on known terms are done at once,
// views cost a node only when something reads them, and `finish` drops what no output needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "operators/host.h"
#include "operators/operators.h"

namespace crosswarp::onnx {

using Mode = graph::PointwiseMode;
using Settings = std::map<std::string, graph::Attribute, std::less<>>;

template <class Enum>
graph::Attribute setting(Enum value) {
  return std::string(graph::name_of(value));
}

/// An input of a node. It is left out if the term is.
struct Port {
  std::string name;
  Term term;
};

class Builder {
 public:
  // The graph itself: builder.cpp.

  /// The nodes that follow are named after it.
  void begin_node(const std::string& name) { name_ = name; }
  Term input(size_t index, const std::string& name, ElementType type, const Dims& dims);
  /// For the next node to write.
  Term result(ElementType type, const Dims& dims, const Order& order);
  graph::TensorPtr tensor_of(const Term& term);
  /// The same, but a known scalar becomes part of the graph.
  graph::TensorPtr operand_of(const Term& term);
  /// Not yet in the graph.
  graph::Node node(graph::Op op, Settings settings);
  /// The reference holds until the next node is added.
  graph::Node& add(graph::Op op, const std::vector<Port>& inputs, const Port& output,
                   Settings settings = {});
  Lowered finish(const Terms& outputs);

  // Moving data: views.cpp. These are exact in every type.

  Term copy(const Term& term, const Order& order);
  Term reshape(const Term& term, const Dims& dims);
  Term with_rank(const Term& term, size_t rank) {
    return reshape(term, padded_to(rank, term.dims));
  }
  /// Only a known term may have a negative step.
  Term slice(const Term& term, size_t axis, int64_t start, int64_t count, int64_t step = 1);
  /// By default the result is laid out as its largest piece is.
  Term concatenate(const Terms& pieces, size_t axis, const Order& order = {});
  Term expand(const Term& term, const Dims& dims);
  /// A negative amount cuts elements off. `value` has one element.
  Term pad(const Term& term, size_t axis, int64_t before, int64_t after, const Term& value);

  // Arithmetic: arithmetic.cpp. Results in float16 are widened to float32.

  Term apply(Mode mode, const Terms& operands, Settings settings = {});
  Term cast(const Term& term, ElementType type);
  Term plus(const Term& a, const Term& b) { return b ? apply(Mode::ADD, {a, b}) : a; }
  Term times(const Term& a, const Term& b) { return b ? apply(Mode::MUL, {a, b}) : a; }
  Term times(const Term& a, double b) { return b == 1 ? a : times(a, number(b)); }
  Term where(const Term& mask, const Term& a, const Term& b) {
    return apply(Mode::BINARY_SELECT, {a, b, mask});
  }
  /// The axes remain, with length 1.
  Term reduce(graph::ReductionMode mode, const Term& term, const Order& axes);
  /// As numpy's.
  Term matmul(const Term& a, const Term& b);

 private:
  Term stored(ElementType type, const Dims& dims, const Dims& strides);
  Term repeat(const Term& term, size_t axis, int64_t count);
  Term pointwise(Mode mode, Terms operands, ElementType type, const Dims& dims, Settings settings);
  Output output_of(const Term& term, size_t index, Lowered& lowered);

  std::string name_;
  int64_t last_uid_ = 0;
  size_t last_serial_ = 0;
  std::vector<graph::Node> nodes_;
  std::vector<Binding> inputs_;
  std::vector<Constant> constants_;
};

/// A computed term with the dims and strides that its producer gave it. A node that reads it so can
/// be fused with the producer, which a view between them would prevent.
Term as_produced(const Term& term);
/// Whether both have the same rows: their last axis is equally long, and the fastest.
bool share_rows(const Term& a, const Term& b);
/// The storage of `result`, which is laid out as `as_produced(like)` is, seen as `like` sees its
/// own.
Term viewed_like(const Term& result, const Term& like);

}  // namespace crosswarp::onnx
