// Versions (PEP 440), and requirements with their markers (PEP 508).

#include "packages/requirement.h"

#include <sys/utsname.h>

#include <algorithm>
#include <compare>
#include <limits>

#include "base/text.h"
#include "packages/package.h"

namespace crosswarp::packages {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

struct Version {
  /// In the order in which they sort.
  enum class Stage : uint8_t { development, alpha, beta, candidate, final };
  static constexpr uint64_t not_development = std::numeric_limits<uint64_t>::max();

  uint64_t epoch = 0;
  std::vector<uint64_t> release;
  Stage stage = Stage::final;
  uint64_t stage_number = 0;
  std::optional<uint64_t> post;
  uint64_t development = not_development;

  /// Sound only between releases of one length.
  bool operator==(const Version&) const = default;
  std::strong_ordering operator<=>(const Version&) const = default;
};

/// Removes the run of `characters` from the front of `text`, and returns it.
std::string_view take_run(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

bool read_version_suffixes(std::string_view text, Version& version) {
  using enum Version::Stage;
  while (!text.empty()) {
    take_run(text, "-");
    const std::string_view word = take_run(text, "abcdefghijklmnopqrstuvwxyz");
    take_run(text, "-");
    const std::string_view digits = take_run(text, decimal_digits);
    const uint64_t number = parse_unsigned(digits).value_or(0);
    if (is_one_of(word, {"post", "rev", "r"}) || (word.empty() && !digits.empty())) {
      version.post = number;
    } else if (word == "dev") {
      version.development = number;
      if (version.stage == final && !version.post) version.stage = development;
    } else if (is_one_of(word, {"a", "alpha", "b", "beta", "c", "rc", "pre", "preview"})) {
      version.stage = word[0] == 'a' ? alpha : word[0] == 'b' ? beta : candidate;
      version.stage_number = number;
    } else {
      return false;
    }
  }
  return true;
}

/// Without its local part.
std::optional<Version> parse_version(std::string_view text) {
  text = trim(take_until(text, '+'));
  take_run(text, "vV");
  Version version;
  if (contains(text, "!")) version.epoch = parse_unsigned(take_until(text, '!')).value_or(0);
  while (true) {
    const std::optional<uint64_t> field = parse_unsigned(take_run(text, decimal_digits));
    if (!field) return std::nullopt;
    version.release.push_back(*field);
    if (text.size() < 2 || text[0] != '.' || !contains(decimal_digits, text.substr(1, 1))) break;
    text.remove_prefix(1);
  }
  if (!read_version_suffixes(normalized_name(text), version)) return std::nullopt;
  return version;
}

std::string local_part(std::string_view version) {
  take_until(version, '+');
  return normalized_name(version);
}

std::optional<bool> meets_bound(std::string_view installed, std::string_view bound) {
  const std::string_view relation = take_run(bound, "<>=!~");
  if (relation == "===") return installed == bound;
  const bool is_prefix = bound.ends_with(".*");
  if (is_prefix) bound.remove_suffix(2);
  std::optional<Version> have = parse_version(installed);
  std::optional<Version> want = parse_version(bound);
  if (!have || !want) return std::nullopt;
  const size_t stated = want->release.size();
  have->release.resize(std::max(stated, have->release.size()));
  want->release.resize(have->release.size());
  const auto agree = [&](size_t fields) {
    return have->epoch == want->epoch &&
           std::equal(want->release.data(), want->release.data() + fields, have->release.data());
  };
  const bool is_same_release = agree(have->release.size());
  const bool is_equal = is_prefix ? agree(stated)
                                  : *have == *want && (local_part(bound).empty() ||
                                                       local_part(bound) == local_part(installed));
  if (relation == "==") return is_equal;
  if (relation == "!=") return !is_equal;
  if (relation == "~=") return *have >= *want && agree(stated - 1);
  if (relation == ">=") return *have >= *want;
  if (relation == "<=") return *have <= *want;
  if (relation == ">") return *have > *want && !(is_same_release && have->post && !want->post);
  if (relation != "<") return std::nullopt;
  const auto is_final = [](const Version& each) { return each.stage == Version::Stage::final; };
  return *have < *want && !(is_same_release && !is_final(*have) && is_final(*want));
}

/// Evaluates a marker as it reads it, by recursive descent.
class MarkerReader {
 public:
  MarkerReader(std::string_view text, std::string_view python_version, std::string_view extra)
      : text_(text), python_version_(python_version), extra_(extra) {}

  bool holds() { return any_of(0) && is_understood_ && trim(text_).empty(); }

 private:
  static constexpr int depth_limit = 32;

  bool accept(std::string_view word) {
    text_ = trim(text_);
    if (!text_.starts_with(word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  bool any_of(int depth) {
    bool value = all_of(depth);
    while (is_understood_ && accept("or")) value |= all_of(depth);
    return value;
  }

  bool all_of(int depth) {
    bool value = term(depth);
    while (is_understood_ && accept("and")) value &= term(depth);
    return value;
  }

  bool term(int depth) {
    if (depth > depth_limit) return is_understood_ = false;
    if (!accept("(")) return comparison();
    const bool value = any_of(depth + 1);
    is_understood_ &= accept(")");
    return value;
  }

  bool comparison() {
    const bool is_of_extras = trim(text_).starts_with("extra");
    const std::string left = operand();
    const bool is_negated = accept("not");
    if (accept("in")) return contains(operand(), left) != is_negated;
    const std::string relation(take_run(text_, "<>=!~"));
    const std::string right = operand();
    if (const std::optional<bool> met = meets_bound(left, relation + right)) return *met;
    is_understood_ &= relation == "==" || relation == "!=";
    const bool is_equal =
        is_of_extras ? normalized_name(left) == normalized_name(right) : left == right;
    return is_equal == (relation == "==");
  }

  std::string operand() {
    for (const std::string_view quote : {"\"", "'"}) {
      if (accept(quote)) return std::string(take_until(text_, quote[0]));
    }
    const std::string_view name = take_run(text_, "abcdefghijklmnopqrstuvwxyz_");
    if (name == "extra") return std::string(extra_);
    if (name == "sys_platform") return "linux";
    if (name == "platform_system") return "Linux";
    if (name == "os_name") return "posix";
    if (name == "implementation_name") return "cpython";
    if (name == "platform_python_implementation") return "CPython";
    if (utsname system{}; name == "platform_machine" && uname(&system) == 0) return system.machine;
    is_understood_ &=
        is_one_of(name, {"python_version", "python_full_version"}) && !python_version_.empty();
    return std::string(python_version_);
  }

  std::string_view text_;
  std::string_view python_version_;
  std::string_view extra_;
  bool is_understood_ = true;
};

}  // namespace

std::optional<Requirement> parse_requirement(std::string_view text) {
  std::string_view head = trim(take_until(text, ';'));
  Requirement requirement{.name = std::string(head.substr(0, head.find_first_of(" [(<>=!~@"))),
                          .marker = std::string(trim(text))};
  if (requirement.name.empty()) return std::nullopt;
  head = trim(head.substr(requirement.name.size()));
  if (head.starts_with('[')) {
    head.remove_prefix(1);
    for (const std::string_view extra : split(take_until(head, ']'), ',')) {
      requirement.extras.emplace_back(trim(extra));
    }
  }
  if (trim(head).starts_with('@')) return requirement;
  std::ranges::copy_if(head, std::back_inserter(requirement.bounds),
                       [](char each) { return each != ' ' && each != '(' && each != ')'; });
  return requirement;
}

std::optional<bool> satisfies(std::string_view version, std::string_view bounds) {
  bool meets_all = true;
  for (const std::string_view bound : split(bounds, ',')) {
    if (bound.empty()) continue;
    const std::optional<bool> met = meets_bound(version, bound);
    if (!met) return std::nullopt;
    meets_all &= *met;
  }
  return meets_all;
}

bool marker_holds(std::string_view marker, std::string_view python_version,
                  std::string_view extra) {
  return marker.empty() || MarkerReader(marker, python_version, extra).holds();
}

}  // namespace crosswarp::packages
