// The profiles, and the rules that each has.
#include "select/rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "select/inputs.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

Rules gather_rules(Profile profile) {
  Rules rules;
  add_vllm_attention_rules(rules, profile);
  add_vllm_arch_rules(rules, profile);
  add_vllm_config_rules(rules, profile);
  add_vllm_device_rules(rules);
  add_vllm_constants(rules);
  const size_t first_of_pytorch = rules.size();
  add_pytorch_device_rules(rules, profile);
  add_pytorch_feature_rules(rules, profile);
  for (Rule& rule : std::span(rules).subspan(first_of_pytorch)) rule.project = Project::pytorch;
  return rules;
}

std::string with_underscores(std::string_view name) {
  std::string spelt(name);
  std::ranges::replace(spelt, '-', '_');
  return spelt;
}

std::string upstream_name_of(const Rule& rule) {
  return with_underscores(rule.upstream_name.empty() ? rule.name : rule.upstream_name);
}

const Rule* rule_called(std::string_view name, Profile profile) {
  const auto is_same = [name](std::string_view known) {
    const auto plain = [](char c) { return c == '-' ? '_' : c; };
    return !known.empty() && std::ranges::equal(name, known, {}, plain, plain);
  };
  for (const Rule& rule : rules_of(profile)) {
    if (is_same(rule.name) || is_same(rule.upstream_name)) return &rule;
  }
  return nullptr;
}

RuleDescription description_of(const Rule& rule, Profile profile) {
  RuleDescription description{rule.name, upstream_name_of(rule), rule.project, rule.summary, {}};
  const Words required = rule.required_inputs();
  for (const std::string& name : rule.input_names()) {
    description.inputs.push_back(describe_input(*find_input(name), profile));
    description.inputs.back().required = is_among(name, required);
  }
  return description;
}

}  // namespace

Words Rule::input_names() const {
  Words names;
  if (subject != Subject::nothing) names.emplace_back("arch");
  if (subject == Subject::gpu) names.emplace_back("device_id");
  for (std::string_view rest = inputs; !rest.empty();) {
    const std::string_view word = take_until(rest, ' ');
    names.emplace_back(word.substr(0, word.find('?')));
  }
  return names;
}

Words Rule::required_inputs() const {
  Words names;
  for (std::string_view rest = inputs; !rest.empty();) {
    const std::string_view word = take_until(rest, ' ');
    if (!word.ends_with('?') && !find_input(word)->default_value) names.emplace_back(word);
  }
  return names;
}

const Rules& rules_of(Profile profile) {
  if (profile == Profile::latest) {
    static const Rules latest = gather_rules(Profile::latest);
    return latest;
  }
  static const Rules pinned = gather_rules(Profile::pinned);
  return pinned;
}

Result<const Rule*> find_rule(std::string_view name, Profile profile) {
  if (const Rule* rule = rule_called(name, profile)) return rule;
  const Profile other = profile == Profile::pinned ? Profile::latest : Profile::pinned;
  if (const Rule* rule = rule_called(name, other)) {
    return Error{fmt::format("{} has no {}", describe(profile, rule->project), name),
                 fmt::format("the profile {0} has it: add --profile {0}", to_string(other))};
  }
  Words names;
  for (const Rule& rule : rules_of(profile)) names.push_back(rule.name);
  for (const Rule& rule : rules_of(profile)) names.push_back(upstream_name_of(rule));
  const std::string_view shown = name.substr(0, 200);
  return Error{fmt::format("'{}' is not a rule", shown),
               find_gpu(name)
                   ? fmt::format("for every rule about that GPU, write arch={}", shown)
                   : help_with(shown, names, "`crosswarp select --list` shows the rules")};
}

void warn(Decision& decision, std::string warning) {
  if (!warning.empty()) decision.warnings.push_back(std::move(warning));
}

Error missing_inputs(std::string_view rule, const Words& keys) {
  return {fmt::format("{} needs {}", rule, join(keys, ", ")),
          fmt::format("add {}=VALUE; `crosswarp select {} --list` describes the inputs",
                      keys.front(), rule)};
}

Result<Profile> find_profile(std::string_view name) {
  for (const Profile profile : {Profile::pinned, Profile::latest}) {
    if (name == to_string(profile)) return profile;
  }
  return Error{fmt::format("'{}' is not a profile", name),
               help_with(name, {"pinned", "latest"}, "the profiles are pinned and latest")};
}

std::string_view to_string(Profile profile) {
  return profile == Profile::pinned ? "pinned" : "latest";
}

std::string_view to_string(Project project) {
  return project == Project::vllm ? "vllm" : "pytorch";
}

std::string_view describe(Profile profile, Project project) {
  if (project == Project::vllm) return profile == Profile::pinned ? "vLLM 97ef11dd" : "vLLM 0.34.0";
  return profile == Profile::pinned ? "PyTorch 2.7.1" : "PyTorch 2.14.1";
}

std::vector<RuleDescription> describe_rules(Profile profile) {
  std::vector<RuleDescription> descriptions;
  for (const Rule& rule : rules_of(profile)) descriptions.push_back(description_of(rule, profile));
  return descriptions;
}

Result<RuleDescription> describe_rule(std::string_view rule, Profile profile) {
  const Result<const Rule*> found = find_rule(rule, profile);
  if (!found) return found.error();
  return description_of(**found, profile);
}

}  // namespace crosswarp::selection
