// Decisions and rules, for programs.
#include <nlohmann/json.hpp>

#include "crosswarp/select.h"

namespace crosswarp::selection {
namespace {

using Json = nlohmann::ordered_json;

constexpr int select_schema = 1;

struct ValueWriter {
  Json operator()(std::monostate) const { return nullptr; }
  Json operator()(const Settings& settings) const {
    Json object = Json::object();
    for (const auto& [key, value] : settings) object[key] = std::visit(*this, value);
    return object;
  }
  template <class T>
  Json operator()(const T& value) const {
    return value;
  }
};

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json decision_fields(const Decision& decision) {
  Json fields = {{"rule", decision.rule},
                 {"profile", to_string(decision.profile)},
                 {"arch", text_or_null(decision.arch)}};
  if (decision.refusal) {
    fields["error"] = decision.refusal->message;
    fields["exception"] = decision.refusal->exception;
  } else {
    fields["value"] = std::visit(ValueWriter(), decision.value);
  }
  fields["why"] = decision.why;
  fields["changes"] = decision.changes;
  fields["warnings"] = decision.warnings;
  fields["logged"] = decision.logged;
  return fields;
}

Json input_fields(const InputDescription& input) {
  return {{"name", input.name},
          {"type", input.type},
          {"choices", input.choices},
          {"required", input.required},
          {"default", input.default_value ? Json(*input.default_value) : Json()},
          {"variable", text_or_null(input.variable)},
          {"module", text_or_null(input.module)},
          {"meaning", input.meaning}};
}

std::string as_report(const Json& fields) {
  Json report = {{"schema", select_schema}};
  report.update(fields);
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const Decision& decision) { return as_report(decision_fields(decision)); }

std::string to_json(const std::vector<Decision>& decisions) {
  Json list = Json::array();
  for (const Decision& decision : decisions) list.push_back(decision_fields(decision));
  return as_report({{"decisions", std::move(list)}});
}

std::string to_json(const std::vector<RuleDescription>& rules, Profile profile) {
  Json list = Json::array();
  for (const RuleDescription& rule : rules) {
    Json inputs = Json::array();
    for (const InputDescription& input : rule.inputs) inputs.push_back(input_fields(input));
    list.push_back({{"name", rule.name},
                    {"upstream_name", rule.upstream_name},
                    {"project", to_string(rule.project)},
                    {"source", describe(profile, rule.project)},
                    {"summary", rule.summary},
                    {"inputs", std::move(inputs)}});
  }
  return as_report({{"profile", to_string(profile)}, {"rules", std::move(list)}});
}

std::string to_json(const Error& error) {
  return as_report({{"error", error.message}, {"help", error.help}});
}

}  // namespace crosswarp::selection
