#include "graph/infer/rejection.h"

#include <array>
#include <charconv>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::rules {
namespace {

std::string joined(Message message) {
  std::string text;
  for (const Piece& piece : message) text += piece.text;
  return text;
}

}  // namespace

Piece::Piece(int64_t number) : text(std::to_string(number)) {}
Piece::Piece(size_t number) : text(std::to_string(number)) {}
Piece::Piece(double number) {
  std::array<char, 32> digits{};
  text.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}
Piece::Piece(const Dims& dims) : text(to_text(dims)) {}
Piece::Piece(DataType type) : text(name_of(type)) {}
Piece::Piece(const Tensor& tensor) {
  if (!tensor.name.empty()) {
    text = "'" + tensor.name + "'";
  } else {
    text = tensor.uid ? "(uid " + std::to_string(*tensor.uid) + ")" : "(unnamed)";
  }
}

void reject(ErrorCode code, Message message) { throw Rejection{{code, joined(message)}}; }

void reject(const Node& node, ErrorCode code, Message message) {
  reject(code, {"node '", node.name, "' (", name_of(node.op), "): ", joined(message)});
}

}  // namespace crosswarp::graph::rules
