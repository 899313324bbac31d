#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "crosswarp/select.h"

namespace crosswarp::selection {

/// A row of data/select/inputs.tsv.
struct InputKind {
  std::string_view name;
  std::string_view type;
  std::optional<std::string_view> default_value;
  std::string_view source;
  std::string_view meaning;
};

std::span<const InputKind> input_kinds();

/// Null if no rule takes it.
const InputKind* find_input(std::string_view name);

InputDescription describe_input(const InputKind& kind, Profile profile);

/// The inputs with every value in its one spelling, in which None is the empty text. A misspelt key
/// is taken for one of `likely_keys` before any other.
Result<Inputs> canonical_inputs(const Situation& situation, const Words& likely_keys);

/// Decimal with an optional sign, or hexadecimal after 0x.
std::optional<int64_t> parse_integer(std::string_view text);

/// The major and minor of "6.2.41134-65d174c3e".
std::optional<std::array<uint64_t, 2>> parse_version(std::string_view text);

}  // namespace crosswarp::selection
