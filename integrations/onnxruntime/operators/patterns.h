// The runs of simple nodes that exporters write for attention, norms and GELU. They are recognised
// by their structure, at concrete shapes, from their last node backwards.
#pragma once

#include <optional>
#include <string_view>

#include "operators/table.h"

namespace crosswarp::onnx {

/// The node's result as one operation, or no term if it ends no pattern. `dims` are the result's.
Term lower_pattern(const Call& call, const Dims& dims);
Term lower_attention_pattern(const Call& matmul);

/// A value of the subgraph, with the way to the node that made it. Where there is no such value,
/// every question has the answer no.
class Trace {
 public:
  Trace(const Call& call, int value) : call_(&call), value_(value) {}

  explicit operator bool() const { return value_ != absent; }
  bool operator==(const Trace& other) const { return value_ == other.value_; }

  /// Whether a node of this subgraph with that operator of ONNX's computes it.
  bool is(std::string_view op) const;
  /// An input of its node.
  Trace operator[](size_t place) const;
  /// Its node, which must exist.
  Call call() const;
  const Term& term() const { return call_->terms[value_]; }
  size_t readers() const;

  std::optional<double> scalar() const;
  /// Of an Add or Mul, the operand beside one that is a known scalar. It sets `scalar` to that.
  Trace beside_scalar(std::string_view op, double& scalar) const;
  /// What it is a copy of, through Identity, Dropout and any Cast that loses nothing.
  Trace original() const;

 private:
  const Node* producer() const;

  const Call* call_;
  int value_;
};

}  // namespace crosswarp::onnx
