// Attention, for the operators and the pattern alike.
#pragma once

#include <optional>
#include <vector>

#include "operators/builder.h"

namespace crosswarp::onnx {

/// A pointwise operation on the scores, which stand in for the operand that is left out.
struct ScoreStep {
  Mode mode = Mode::IDENTITY;
  Terms operands;
};

/// softmax(steps(scale·QKᵀ) + bias)·V, with Q, K and V as [B,H,S,D].
struct Attention {
  Term q;
  Term k;
  Term v;
  double scale = 1;
  std::vector<ScoreStep> steps = {};
  Term bias = {};
  /// Query i sees the keys up to i plus this.
  std::optional<int64_t> right_bound = {};
};

struct Attended {
  Term output;   ///< A row whose scores are all −∞ is zeros.
  Term log_sum;  ///< [B,H,S,1], if it was asked for. For such a row it is −∞.
};

enum class LogSum : uint8_t { unwanted, wanted };

Attended attend(Builder& build, const Attention& attention, const Order& order, LogSum log_sum);

}  // namespace crosswarp::onnx
