// The report for a terminal, for a program and for a bug tracker.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/terminal_text.h"
#include "base/text.h"
#include "crosswarp/doctor.h"
#include "crosswarp/release.h"
#include "doctor/privacy.h"

namespace crosswarp {
namespace {

constexpr int doctor_schema = 1;

/// Breaks `text` after a `separator`, with each later line indented. No path is ever cut.
std::string hanging(std::string_view text, std::string_view separator, size_t column,
                    size_t indent) {
  constexpr size_t width = 100;
  std::string out;
  while (!text.empty()) {
    const size_t end = text.find(separator);
    const std::string_view piece =
        text.substr(0, end == std::string_view::npos ? end : end + separator.size());
    text.remove_prefix(piece.size());
    if (column > indent && column + trim(piece).size() > width) {
      if (out.ends_with(' ')) out.pop_back();
      out += "\n" + std::string(indent, ' ');
      column = indent;
    }
    out += piece;
    column += piece.size();
  }
  return out;
}

std::string closing_line(const DoctorReport& report) {
  const size_t errors = report.count(Severity::error);
  const size_t warnings = report.count(Severity::warning);
  return fmt::format("Examined the loading of {}: {}.", counted(report.examined.size(), "file"),
                     errors + warnings == 0
                         ? "no fault found"
                         : counted(errors, "error") + ", " + counted(warnings, "warning"));
}

/// In a fence that is longer than any run of backticks inside, so that the text stays text.
std::string fenced(const std::string& text) {
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return fmt::format("{0}text\n{1}{0}\n", fence, text);
}

}  // namespace

std::string render(const Diagnosis& finding, Colour colour) {
  const std::string label = fmt::format("{}[{}]:", to_string(finding.severity), finding.id);
  std::string out = fmt::format("{}{}\n", painted(label, style_of(finding.severity), colour),
                                hanging(" " + printable(finding.message), " ", label.size(), 2));
  if (finding.fix.empty()) return out;
  return out + fmt::format("  {} {}\n", painted("fix:", "1", colour), printable(finding.fix));
}

std::string describe_setting(const DoctorReport& report) {
  constexpr size_t label_width = 13;
  std::string out;
  for (const SummaryLine& line : report.summary) {
    out += fmt::format("{:<{}}{}\n", line.label, label_width,
                       hanging(printable(line.text), ", ", label_width, label_width));
  }
  return out;
}

std::string describe_findings(const DoctorReport& report, Colour colour) {
  std::string out;
  for (const Diagnosis& finding : report.findings) out += render(finding, colour) + "\n";
  return out + closing_line(report) + "\n";
}

std::string to_json(const DoctorReport& report) {
  using Json = nlohmann::ordered_json;
  Json json = {{"schema", doctor_schema},
               {"findings", Json::array()},
               {"summary", Json::array()},
               {"examined", Json::array()}};
  for (const Diagnosis& finding : report.findings) {
    json["findings"].push_back({{"id", finding.id},
                                {"severity", to_string(finding.severity)},
                                {"message", to_utf8(finding.message)},
                                {"fix", to_utf8(finding.fix)}});
  }
  for (const SummaryLine& line : report.summary) {
    json["summary"].push_back({{"label", line.label}, {"text", to_utf8(line.text)}});
  }
  for (const std::string& path : report.examined) json["examined"].push_back(to_utf8(path));
  return json.dump(2) + "\n";
}

std::string to_markdown(const DoctorReport& report) {
  // All at once, and before any line is broken: a name that one path gives away goes from all.
  DoctorReport plain = report;
  std::vector<std::string*> texts;
  texts.reserve(plain.summary.size() + 2 * plain.findings.size());
  for (SummaryLine& line : plain.summary) texts.push_back(&line.text);
  for (Diagnosis& each : plain.findings) texts.insert(texts.end(), {&each.message, &each.fix});
  std::string all;
  for (const std::string* text : texts) all += *text + "\n";
  doctor::Identity identity = doctor::Identity::current();
  identity.add_users_in(all);
  for (std::string* text : texts) *text = identity.removed_from(*text);

  std::string out = fmt::format("## Report of `crosswarp doctor` {}\n\n{}\n\n{}", version(),
                                closing_line(plain), fenced(describe_setting(plain)));
  for (const Diagnosis& finding : plain.findings) {
    out += fmt::format("\n### {}: {}\n\n{}", to_string(finding.severity), finding.id,
                       fenced(render(finding)));
  }
  return out;
}

}  // namespace crosswarp
