#include "graph/fused/fused.h"

#include "graph/operations.h"

namespace crosswarp::graph {

Signature fused_signature_of(Op op) {
  if (op == Op::SWIGLU) return {"X", "Y", "block_columns:integer=32"};
  return {};
}

Outcome<> fused::infer(Node& node) {
  return Failure{ErrorCode::GRAPH_NOT_SUPPORTED, node.name + ": this operation is not offered"};
}

Outcome<> fused::run(const Node& node, std::span<void* const> /*data*/) {
  return Failure{ErrorCode::GRAPH_NOT_SUPPORTED, node.name + ": this operation is not offered"};
}

}  // namespace crosswarp::graph
