#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/select.h"

namespace crosswarp::selection {

/// A test that has been made, with the words that explain its outcome.
struct Condition {
  bool holds = true;
  Words why = {};
  /// If it fails: the inputs that would make it hold. None if only another GPU would.
  Inputs changes = {};

  /// With `label` before each reason. Those of a condition that holds become one.
  Condition about(std::string_view label) const;
};

/// Holds, and says `fact`.
Condition given_that(std::string fact);

/// Says `fact`, and if it fails that `wanted` would qualify.
Condition check(bool holds, std::string fact, std::string_view wanted, Inputs changes = {});

/// Explained by every part if it holds, and else by those that fail.
Condition all(const std::vector<Condition>& parts);

/// Explained by the first part that holds, and else by all. It offers the fewest changes.
Condition any(const std::vector<Condition>& parts);

/// A decision whose value is whether `condition` holds.
Decision decide(Condition condition);

/// A decision for `value`, explained by `reasons` whether they hold or not.
Decision choose(Value value, const std::vector<Condition>& reasons);

/// Upstream raises, because `failed` does not hold in the case that `context` describes.
Decision refuse(std::string exception, std::string message, const Condition& failed,
                const Condition& context = {});

}  // namespace crosswarp::selection
