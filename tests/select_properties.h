// What must hold for any question to `select`. It returns what is wrong, or nothing.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "crosswarp/select.h"

namespace crosswarp::properties {

/// `line` is a rule and its inputs between blanks, as on the command line.
inline std::string selection_explains_itself(std::string_view line, selection::Profile profile) {
  const std::string_view rule = take_until(line, ' ');
  selection::Words words;
  while (!line.empty()) words.emplace_back(take_until(line, ' '));
  const Result<selection::Inputs> inputs = selection::parse_inputs(words);
  if (!inputs) return inputs.error().help.empty() ? "an error has no help" : "";
  static const Machine machine = *load_machine("2xMI300X,gfx1100");
  selection::Situation situation{*inputs, profile, machine};
  const Result<selection::Decision> decision = select(rule, situation);
  if (!decision) return decision.error().help.empty() ? "an error has no help" : "";
  if (decision->why.empty()) return "an answer has no reason";
  if (const std::string json = to_json(*decision); to_utf8(json) != json) return "not UTF-8";
  if (decision->changes.empty()) return "";
  if (decision->granted()) return "a granted answer has changes";
  for (const auto& [key, value] : decision->changes) situation.inputs[key] = value;
  const Result<selection::Decision> turned = select(rule, situation);
  return turned && turned->granted() ? "" : "the changes do not turn the answer";
}

}  // namespace crosswarp::properties
