#include "select/question.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "select/inputs.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

Inputs change_to(std::string_view key, std::string value) {
  return {{std::string(key), std::move(value)}};
}

}  // namespace

std::string_view Question::text(std::string_view key) const {
  if (const auto given = inputs.find(key); given != inputs.end()) return given->second;
  return find_input(key)->default_value.value_or("");
}

int64_t Question::number(std::string_view key) const {
  return parse_integer(text(key)).value_or(0);
}

std::string Question::fact(std::string_view key) const {
  const std::string_view value = text(key);
  return fmt::format("{} is {}", key, value.empty() ? "not set" : value);
}

Condition Question::one_of(std::string_view key, const Words& values) const {
  if (is_among(text(key), values)) return state(key);
  std::string offer = values.front();
  for (const std::string& value : values) {
    const std::optional<int64_t> candidate = parse_integer(value);
    if (candidate && *candidate <= number(key)) offer = value;
  }
  return check(false, fact(key), with_or(values), change_to(key, offer));
}

Condition Question::at_least(std::string_view key, int64_t least) const {
  return check(number(key) >= least, fact(key), fmt::format("{} or more", least),
               change_to(key, std::to_string(least)));
}

Condition Question::at_most(std::string_view key, int64_t most) const {
  return check(number(key) <= most, fact(key), fmt::format("at most {}", most),
               change_to(key, std::to_string(most)));
}

Condition Question::between(std::string_view key, int64_t least, int64_t most) const {
  const int64_t nearest_allowed = std::clamp(number(key), least, most);
  return check(number(key) == nearest_allowed, fact(key), fmt::format("{} to {}", least, most),
               change_to(key, std::to_string(nearest_allowed)));
}

Condition Question::version_from(std::string_view key, std::string_view first) const {
  return check(parse_version(text(key)) >= parse_version(first), fact(key),
               fmt::format("{} or later", first), change_to(key, std::string(first)));
}

Condition has_part(std::string_view key, std::string_view text, const Words& parts) {
  const std::string fact = fmt::format("{} is {}", key, text);
  for (const std::string& part : parts) {
    if (contains(text, part))
      return given_that(part == text ? fact : fmt::format("{}, which has {}", fact, part));
  }
  return check(false, fact, "a name with " + with_or(parts));
}

Condition Question::arch_has(const Words& parts) const { return has_part("arch", gpu.name, parts); }

Condition Question::arch_lacks(std::string_view part) const {
  if (!contains(gpu.name, part)) return {};
  return check(false, "arch is " + gpu.name, fmt::format("a name without {}", part));
}

Condition Question::capability(bool holds, std::string_view wanted) const {
  return check(holds,
               fmt::format("the capability of {} is {}.{}", gpu.bare_name(), gpu.major, gpu.minor),
               wanted);
}

Condition Question::capability_from(unsigned major, unsigned minor) const {
  return capability(std::pair(gpu.major, gpu.minor) >= std::pair(major, minor),
                    fmt::format("{}.{} or more", major, minor));
}

}  // namespace crosswarp::selection
