// From the keys and values that a user types to one checked spelling of each.
#include "select/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/text.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

constexpr size_t longest_input_bytes = size_t{64} << 10;
constexpr std::string_view unless_zero = "!=0";

Words choices_of(const InputKind& kind, Profile profile) {
  if (kind.type == "cache type") return names_in(kind.type, profile);
  if (kind.type != "backend") return contains(kind.type, ",") ? words_of(kind.type) : Words();
  Words names;
  for (const auto& [name, path] : attention_backends(profile)) names.push_back(name);
  return names;
}

/// Drops the brackets of a list or tuple that Python printed.
std::string_view without_brackets(std::string_view text) {
  const bool has_them = (text.starts_with('(') && text.ends_with(')')) ||
                        (text.starts_with('[') && text.ends_with(']'));
  return has_them ? text.substr(1, text.size() - 2) : text;
}

std::optional<Words> canonical_numbers(std::string_view text) {
  Words numbers = words_of(without_brackets(text));
  for (std::string& each : numbers) {
    const std::optional<int64_t> number = parse_integer(each);
    if (!number) return std::nullopt;
    each = std::to_string(*number);
  }
  return numbers;
}

std::string_view torch_type_name(std::string_view text) {
  if (text.starts_with("torch.")) text.remove_prefix(text.find('.') + 1);
  if (is_one_of(text, {"half", "fp16"})) return "float16";
  if (is_one_of(text, {"float", "fp32"})) return "float32";
  if (is_one_of(text, {"double", "fp64"})) return "float64";
  return text == "bf16" ? "bfloat16" : text;
}

Error wrong_value(const InputKind& kind, std::string_view value, std::string help) {
  return {fmt::format("{} cannot be '{}'", kind.name, value), std::move(help)};
}

Result<std::string> canonical_choice(const InputKind& kind, std::string_view value,
                                     const Situation& situation) {
  const std::string name(kind.name == "dtype" ? torch_type_name(value) : value);
  if (name.empty() && !contains(kind.type, ",")) return name;
  if (situation.accept_unknown_names) return name;
  const Words choices = choices_of(kind, situation.profile);
  if (is_among(name, choices)) return name;
  if (situation.profile != Profile::latest && is_among(name, choices_of(kind, Profile::latest)))
    return wrong_value(kind, value, "only the profile latest has it: add --profile latest");
  return wrong_value(kind, value, help_with(name, choices, "it takes " + with_or(choices)));
}

Result<std::string> canonical_value(const InputKind& kind, std::string_view given,
                                    const Situation& situation) {
  if (kind.type == "text") return std::string(given);
  const std::string_view value = trim(given);
  if (kind.type == "flag") {
    const std::string lower = lower_case(value);
    if (is_one_of(lower, {"true", "1", "yes", "on"})) return std::string("true");
    if (is_one_of(lower, {"false", "0", "no", "off"})) return std::string("false");
    return wrong_value(kind, value, help_with(value, {"true", "false"}, "give true or false"));
  }
  if (kind.type == "number") {
    if (const std::optional<int64_t> number = parse_integer(value)) return std::to_string(*number);
    return wrong_value(kind, value, "give a whole number of at most 64 bits");
  }
  if (kind.type == "numbers") {
    if (const std::optional<Words> numbers = canonical_numbers(value)) return join(*numbers, ",");
    return wrong_value(kind, value, "give whole numbers between commas, such as 0,1");
  }
  if (kind.type == "window") {
    const Words numbers = canonical_numbers(value).value_or(Words());
    if (numbers.size() == 1 || numbers.size() == 2) return join(numbers, ",");
    return wrong_value(kind, value, "give a number, or a pair such as -1,-1");
  }
  if (kind.type == "version" && !parse_version(value))
    return wrong_value(kind, value, "give numbers between dots, such as 6.4.1");
  if (is_one_of(kind.type, {"version", "list", "gpu"})) return std::string(value);
  return canonical_choice(kind, value, situation);
}

/// Whether None is a value of this input. For any other, it means that the input was left out.
bool may_be_none(const InputKind& kind) {
  return is_one_of(kind.type, {"backend", "cache type", "window"}) || kind.name == "block_size";
}

Error unknown_key(std::string_view key, const Words& likely_keys) {
  Words every_key;
  std::string near;
  for (const InputKind& kind : input_kinds()) {
    every_key.emplace_back(kind.name);
    if (describe_input(kind, Profile::pinned).variable == key) near = kind.name;
  }
  if (near.empty()) near = suggestion(key, likely_keys);
  if (near.empty()) near = suggestion(key, every_key);
  if (key == "profile") near = "--profile";
  if (key == "gpu" || key == "device") near = "arch";
  return {fmt::format("'{}' is not an input", key),
          fmt::format("{}`crosswarp select --list` describes the inputs",
                      near.empty() ? "" : "did you mean " + near + "? ")};
}

}  // namespace

std::span<const InputKind> input_kinds() {
  static const std::vector<InputKind> kinds = [] {
    std::vector<InputKind> all;
    for_each_row(resource("data/select/inputs.tsv"), [&](Row row) {
      all.push_back({row[0], row[1], std::nullopt, row[3] == "-" ? "" : row[3], row[4]});
      if (row[2] != "-") all.back().default_value = row[2] == "\"\"" ? "" : row[2];
    });
    return all;
  }();
  return kinds;
}

const InputKind* find_input(std::string_view name) {
  const std::span<const InputKind> kinds = input_kinds();
  const auto found = std::ranges::find(kinds, name, &InputKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

InputDescription describe_input(const InputKind& kind, Profile profile) {
  InputDescription input;
  input.name = kind.name;
  input.choices = choices_of(kind, profile);
  input.type = input.choices.empty() ? kind.type : "choice";
  if (kind.default_value) input.default_value = std::string(*kind.default_value);
  if (kind.source.starts_with('$')) {
    input.variable = kind.source.substr(0, kind.source.find(unless_zero)).substr(1);
  } else {
    input.module = kind.source;
  }
  input.meaning = kind.meaning;
  return input;
}

Result<Inputs> canonical_inputs(const Situation& situation, const Words& likely_keys) {
  Inputs inputs;
  for (const auto& [key, value] : situation.inputs) {
    if (key.size() + value.size() > longest_input_bytes) {
      return Error{
          fmt::format("the input {:.40} is longer than {} bytes", key, longest_input_bytes),
          "give a shorter one"};
    }
    const InputKind* kind = find_input(key);
    if (kind == nullptr) return unknown_key(key, likely_keys);
    if (value == "None") {
      if (may_be_none(*kind)) inputs[key] = "";
      continue;
    }
    Result<std::string> canonical = canonical_value(*kind, value, situation);
    if (!canonical) return canonical.error();
    inputs[key] = std::move(*canonical);
  }
  return inputs;
}

Result<Inputs> parse_inputs(const Words& words) {
  Inputs inputs;
  for (const std::string& word : words) {
    const size_t sign = word.find('=');
    if (sign == std::string::npos || sign == 0) {
      return Error{fmt::format("'{}' is not of the form KEY=VALUE", word),
                   find_gpu(word) ? "write arch=" + word
                                  : "write it with no blank around the sign, as in block_size=16"};
    }
    const std::string value = word.substr(sign + 1);
    const auto [entry, is_new] = inputs.emplace(word.substr(0, sign), value);
    if (!is_new && entry->second != value) {
      return Error{fmt::format("{} is both '{}' and '{}'", entry->first, entry->second, value),
                   "give it once"};
    }
  }
  return inputs;
}

Inputs inputs_from_environment(const std::vector<RuleDescription>& rules) {
  Inputs inputs;
  for (const RuleDescription& rule : rules) {
    for (const InputDescription& input : rule.inputs) {
      const InputKind* kind = find_input(input.name);
      const char* text = input.variable.empty() ? nullptr : std::getenv(input.variable.c_str());
      if (kind == nullptr || text == nullptr) continue;
      const std::string value = lower_case(text);
      const bool is_on =
          kind->source.ends_with(unless_zero) ? value != "0" : is_one_of(value, {"1", "true"});
      inputs[input.name] = kind->type != "flag" ? text : is_on ? "true" : "false";
    }
  }
  return inputs;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<uint64_t> size =
      text.starts_with("0x") ? parse_unsigned(text.substr(2), 16) : parse_unsigned(text);
  if (!size || *size > uint64_t{std::numeric_limits<int64_t>::max()}) return std::nullopt;
  return is_negative ? -static_cast<int64_t>(*size) : static_cast<int64_t>(*size);
}

std::optional<std::array<uint64_t, 2>> parse_version(std::string_view text) {
  text = text.substr(0, text.find_first_of("-+"));
  if (text.empty() || text.ends_with('.')) return std::nullopt;
  std::array<uint64_t, 2> version = {};
  for (size_t i = 0; !text.empty(); ++i) {
    const std::optional<uint64_t> number = parse_unsigned(take_until(text, '.'));
    if (!number) return std::nullopt;
    if (i < version.size()) version.at(i) = *number;
  }
  return version;
}

}  // namespace crosswarp::selection
