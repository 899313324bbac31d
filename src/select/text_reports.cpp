// Decisions and rules, for people.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "select/inputs.h"
#include "select/tables.h"
#include "select/target.h"

namespace crosswarp::selection {
namespace {

struct ValuePrinter {
  std::string operator()(std::monostate) const { return "None"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const Words& words) const { return join(words, ","); }
  std::string operator()(const Settings& settings) const {
    Words words;
    for (const auto& [key, value] : settings) words.push_back(key + "=" + std::visit(*this, value));
    return join(words, " ");
  }
};

std::string changes_as_words(const Inputs& changes) {
  return ValuePrinter()(Settings(changes.begin(), changes.end()));
}

/// Pads the columns to one width. A cell too long for that pushes the rest of its row along.
std::string in_columns(const std::vector<Words>& rows) {
  constexpr size_t widest_column = 36;
  std::vector<size_t> widths;
  for (const Words& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].size() <= widest_column) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const Words& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) text += fmt::format("{:<{}}  ", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

/// `words` between blanks, in lines that start with `indent`.
std::string wrapped(const Words& words, std::string_view indent) {
  constexpr size_t line_width = 100;
  std::string text;
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty() && indent.size() + line.size() + word.size() >= line_width)
      text += fmt::format("{}{}\n", indent, std::exchange(line, ""));
    line += (line.empty() ? "" : " ") + word;
  }
  return line.empty() ? text : fmt::format("{}{}{}\n", text, indent, line);
}

std::string rule_entry(const RuleDescription& rule) {
  std::string spelt = rule.name;
  std::ranges::replace(spelt, '-', '_');
  Words inputs;
  for (const InputDescription& input : rule.inputs) {
    if (is_one_of(input.name, {"arch", "device_id"})) continue;
    inputs.push_back(input.required ? input.name : "[" + input.name + "]");
  }
  return fmt::format("  {}{}: {}\n{}", rule.name,
                     spelt == rule.upstream_name ? "" : " (" + rule.upstream_name + ")",
                     rule.summary, wrapped(inputs, "      "));
}

std::string input_entry(const InputDescription& input) {
  std::string facts = input.type;
  if (!input.default_value.value_or("").empty())
    facts += ", default " + input.default_value.value_or("");
  if (!input.variable.empty()) facts += ", $" + input.variable;
  return fmt::format("  {} ({}): {}\n{}", input.name, facts, input.meaning,
                     wrapped(input.choices, "      "));
}

}  // namespace

std::string to_text(const Value& value) { return std::visit(ValuePrinter(), value); }

std::string to_text(const Decision& decision) {
  std::string text = decision.refusal
                         ? fmt::format("refused ({}): {}\n", decision.refusal->exception,
                                       decision.refusal->message)
                         : to_text(decision.value) + "\n";
  for (const std::string& reason : decision.why) text += "  why: " + reason + "\n";
  for (const std::string& line : decision.logged) text += "  log: " + line + "\n";
  if (!decision.changes.empty()) text += "  try: " + changes_as_words(decision.changes) + "\n";
  return text;
}

std::string to_table(const std::vector<Decision>& decisions) {
  const bool is_by_gpu = std::ranges::all_of(
      decisions, [&](const Decision& each) { return each.rule == decisions.front().rule; });
  std::vector<Words> rows;
  rows.push_back(is_by_gpu ? Words{"GPU", "family", "answer", "note"}
                           : Words{"rule", "answer", "note"});
  for (const Decision& decision : decisions) {
    Words row = {decision.rule};
    if (const Result<Target> gpu = find_target(decision.arch); is_by_gpu && gpu) {
      row = {std::string(gpu->bare_name()), gpu->facts ? std::string(gpu->facts->family) : ""};
    }
    row.push_back(decision.refusal ? decision.refusal->exception : to_text(decision.value));
    Words notes;
    if (!decision.changes.empty()) notes.push_back("try " + changes_as_words(decision.changes));
    for (const std::string& warning : decision.warnings) notes.push_back("warning: " + warning);
    row.push_back(join(notes, "; "));
    rows.push_back(std::move(row));
  }
  return in_columns(rows);
}

std::string to_text(const std::vector<RuleDescription>& rules, Profile profile) {
  std::string text;
  std::optional<Project> project;
  Words used;
  for (const RuleDescription& rule : rules) {
    if (std::exchange(project, rule.project) != rule.project) {
      text += fmt::format("{}{} (profile {})\n", text.empty() ? "" : "\n",
                          describe(profile, rule.project), to_string(profile));
    }
    text += rule_entry(rule);
    for (const InputDescription& input : rule.inputs) used.push_back(input.name);
  }
  if (!used.empty()) {
    text +=
        "\nInputs, as KEY=VALUE. Those in brackets may be left out; so may arch and "
        "device_id,\nwhich choose the GPU.\n";
  }
  for (const InputKind& kind : input_kinds()) {
    if (is_among(kind.name, used)) text += input_entry(describe_input(kind, profile));
  }
  return text;
}

}  // namespace crosswarp::selection
