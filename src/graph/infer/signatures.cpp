// Holds a node to the table in operations.cpp.
#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "graph/infer/rules.h"
#include "graph/operations.h"

namespace crosswarp::graph::rules {
namespace {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const size_t length = std::min(text.find(' '), text.size());
    if (length > 0) words.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

void check_ports(const Node& node, const Ports& ports, std::string_view signature,
                 std::string_view kind) {
  Ports others = ports;
  for (const std::string_view word : words_of(signature)) {
    const std::string name(word.substr(0, word.find_first_of("?*")));
    if (word.ends_with('*')) {
      size_t count = 0;
      while (others.erase(name + std::to_string(count)) != 0) ++count;
    } else if (others.erase(name) == 0 && !word.ends_with('?')) {
      reject(node, unset, {"the ", kind, " ", name, " is missing; pass that tensor"});
    }
  }
  if (!others.empty()) {
    reject(node, invalid,
           {"there is no ", kind, " '", others.begin()->first, "'; use one of: ", signature});
  }
}

std::string_view enumerators_named(std::string_view enumeration) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 12> table{{
      {"AttentionImplementation", enumerators_of(AttentionImplementation{})},
      {"ConvolutionMode", enumerators_of(ConvolutionMode{})},
      {"DataType", enumerators_of(DataType{})},
      {"DiagonalAlignment", enumerators_of(DiagonalAlignment{})},
      {"Distribution", enumerators_of(Distribution{})},
      {"MoeMode", enumerators_of(MoeMode{})},
      {"NormPhase", enumerators_of(NormPhase{})},
      {"PaddingMode", enumerators_of(PaddingMode{})},
      {"PointwiseMode", enumerators_of(PointwiseMode{})},
      {"ReductionMode", enumerators_of(ReductionMode{})},
      {"Reordering", enumerators_of(Reordering{})},
      {"ResampleMode", enumerators_of(ResampleMode{})},
  }};
  for (const auto& [name, enumerators] : table) {
    if (name == enumeration) return enumerators;
  }
  return {};
}

template <class Number>
Number number_from(std::string_view text) {
  Number number{};
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

Attribute default_value(std::string_view type, std::string_view text) {
  if (type == "flag") return text == "true";
  if (type == "integer") return number_from<int64_t>(text);
  if (type == "real") return number_from<double>(text);
  return std::string(text);
}

/// Whether the value has the type. An integer is first converted, where nothing is lost.
bool conform(Attribute& value, std::string_view type) {
  if (const int64_t* given = std::get_if<int64_t>(&value)) {
    const int64_t integer = *given;
    if (type == "real") value = static_cast<double>(integer);
    if (type == "list") value = Dims{integer};
    if (type == "flag" && (integer == 0 || integer == 1)) value = integer == 1;
  }
  if (type == "flag") return std::holds_alternative<bool>(value);
  if (type == "integer") return std::holds_alternative<int64_t>(value);
  if (type == "real") return std::holds_alternative<double>(value);
  if (type == "list") return std::holds_alternative<Dims>(value);
  const std::string* name = std::get_if<std::string>(&value);
  return name && detail::enumerator_index(enumerators_named(type), *name);
}

/// `form` is `type`, `type?` or `type=default`.
void check_attribute(Node& node, const std::string& name, std::string_view form) {
  const std::string_view type = form.substr(0, form.find_first_of("?="));
  const std::string_view enumerators = enumerators_named(type);
  if (node.text(name) == "NOT_SET") node.attributes.erase(name);
  const auto found = node.attributes.find(name);
  if (found != node.attributes.end()) {
    if (conform(found->second, type)) return;
    reject(
        node, invalid,
        {"the attribute ", name, " has a value of the wrong kind; it takes ",
         enumerators.empty() ? "the kind " : "one of ", enumerators.empty() ? type : enumerators});
  }
  if (form.size() == type.size()) reject(node, unset, {name, " is not set; set it"});
  if (!form.ends_with('?')) {
    node.attributes.emplace(name, default_value(type, form.substr(type.size() + 1)));
  }
}

}  // namespace

void check_signature(Node& node) {
  const Signature signature = signature_of(node.op);
  check_ports(node, node.inputs, signature.inputs, "input");
  check_ports(node, node.outputs, signature.outputs, "output");
  std::vector<std::string> names;
  for (const std::string_view word : words_of(signature.attributes)) {
    const size_t colon = word.find(':');
    check_attribute(node, names.emplace_back(word.substr(0, colon)), word.substr(colon + 1));
  }
  for (const auto& [name, value] : node.attributes) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      reject(node, invalid, {"there is no attribute '", name, "'; remove it"});
    }
  }
}

}  // namespace crosswarp::graph::rules
