// How validation stops. A Rejection is thrown by `reject`, and never leaves `validate`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::rules {

struct Rejection {
  Failure failure;
};

/// A part of a message. A tensor reads as its quoted name.
struct Piece {
  Piece(const char* words) : text(words) {}
  Piece(std::string_view words) : text(words) {}
  Piece(std::string words) : text(std::move(words)) {}
  Piece(int64_t number);
  Piece(size_t number);
  Piece(double number);
  Piece(const Dims& dims);
  Piece(DataType type);
  Piece(const Tensor& tensor);

  std::string text;
};

using Message = std::initializer_list<Piece>;

[[noreturn]] void reject(ErrorCode code, Message message);
/// Begins the message with the node's name and operation.
[[noreturn]] void reject(const Node& node, ErrorCode code, Message message);

/// Something is missing.
inline constexpr ErrorCode unset = ErrorCode::ATTRIBUTE_NOT_SET;
/// Dims or strides do not fit each other.
inline constexpr ErrorCode misfit = ErrorCode::SHAPE_DEDUCTION_FAILED;
inline constexpr ErrorCode invalid = ErrorCode::INVALID_VALUE;
/// Clients fall back on this one, so it is only for a graph that is sound.
inline constexpr ErrorCode unsupported = ErrorCode::GRAPH_NOT_SUPPORTED;

}  // namespace crosswarp::graph::rules
