#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "select/condition.h"
#include "select/target.h"

namespace crosswarp::selection {

/// What a rule is asked, checked and complete, and the tests that it can make of that.
struct Question {
  Inputs inputs;  ///< Canonical, and only those that were given.
  Profile profile = Profile::pinned;
  Target gpu;
  const Machine* machine = nullptr;  ///< Null when the answer does not come from a machine.

  bool is_latest() const { return profile == Profile::latest; }
  bool has(std::string_view key) const { return inputs.contains(key); }

  /// The value or its default; empty for None, and for an input that has neither.
  std::string_view text(std::string_view key) const;
  bool flag(std::string_view key) const { return text(key) == "true"; }
  int64_t number(std::string_view key) const;

  /// "block_size is 64".
  std::string fact(std::string_view key) const;
  /// Always holds, and states the value.
  Condition state(std::string_view key) const { return given_that(fact(key)); }

  Condition is_on(std::string_view key) const { return one_of(key, {"true"}); }
  Condition is_off(std::string_view key) const { return one_of(key, {"false"}); }
  /// Offers the nearest of `values` if they are numbers, and else the first.
  Condition one_of(std::string_view key, const Words& values) const;
  Condition at_least(std::string_view key, int64_t least) const;
  Condition at_most(std::string_view key, int64_t most) const;
  Condition between(std::string_view key, int64_t least, int64_t most) const;
  Condition version_from(std::string_view key, std::string_view first) const;

  /// Whether the GPU's name has one of `parts`.
  Condition arch_has(const Words& parts) const;
  Condition arch_lacks(std::string_view part) const;
  /// States the GPU's capability, and what was `wanted` of it unless that `holds`.
  Condition capability(bool holds, std::string_view wanted) const;
  Condition capability_from(unsigned major, unsigned minor) const;
};

/// Whether `text`, the value of `key`, has one of `parts`.
Condition has_part(std::string_view key, std::string_view text, const Words& parts);

}  // namespace crosswarp::selection
