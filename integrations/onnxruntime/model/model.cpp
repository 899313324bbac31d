#include "model/model.h"

namespace crosswarp::onnx {

int64_t Node::integer(std::string_view attribute, int64_t otherwise) const {
  const auto* found = find<int64_t>(attribute);
  return found ? *found : otherwise;
}

float Node::real(std::string_view attribute, float otherwise) const {
  const auto* found = find<float>(attribute);
  return found ? *found : otherwise;
}

std::string Node::text(std::string_view attribute, std::string_view otherwise) const {
  const auto* found = find<std::string>(attribute);
  return found ? *found : std::string(otherwise);
}

Dims Node::list(std::string_view attribute, const Dims& otherwise) const {
  const auto* found = find<Dims>(attribute);
  return found ? *found : otherwise;
}

std::string describe(const Node& node) { return "node '" + node.name + "' (" + node.op + ")"; }

}  // namespace crosswarp::onnx
