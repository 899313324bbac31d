// File names are bytes, and JSON is Unicode, so a name that is not UTF-8 is read as Latin-1.
#include <fmt/core.h>

#include <array>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"
#include "crosswarp/port.h"
#include "crosswarp/release.h"

namespace crosswarp {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_schema = 1;

std::string help_of(const Finding& finding) {
  return to_utf8(finding.help.empty() ? finding.kind->help : finding.help);
}

Json texts(const std::vector<std::string>& paths) {
  Json list = Json::array();
  for (const std::string& path : paths) list.push_back(to_utf8(path));
  return list;
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                          contains("/-._~", std::string(1, static_cast<char>(byte)));
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json sarif_rule(const FindingKind& kind) {
  Json rule;
  rule["id"] = kind.id;
  rule["shortDescription"]["text"] = kind.title;
  rule["fullDescription"]["text"] = kind.explanation;
  rule["help"]["text"] = kind.help;
  rule["defaultConfiguration"]["level"] = to_string(kind.severity);
  return rule;
}

Json sarif_result(const Finding& finding, const fs::path& root) {
  Json place;
  place["artifactLocation"]["uri"] = uri_of((root / finding.file).lexically_normal().native());
  if (finding.line != 0) {
    const uint32_t column = std::max(finding.column, 1U);
    place["region"] = {{"startLine", finding.line},
                       {"startColumn", column},
                       {"endColumn", column + std::max(finding.length, 1U)}};
  }
  Json result;
  result["ruleId"] = finding.kind->id;
  result["level"] = to_string(finding.kind->severity);
  result["message"]["text"] =
      fmt::format("{}. Help: {}.", to_utf8(finding.message), help_of(finding));
  result["locations"][0]["physicalLocation"] = std::move(place);
  return result;
}

}  // namespace

std::string to_json(const PortReport& report) {
  constexpr std::array file_statuses = {"ported", "copied", "kept", "failed"};
  constexpr std::array check_statuses = {"compiles", "fails", "not-checked"};
  Json files = Json::array();
  for (const FileReport& file : report.files) {
    files.push_back({{"path", to_utf8(file.path)},
                     {"status", file_statuses.at(static_cast<size_t>(file.status))},
                     {"edits", file.edits},
                     {"written", file.written}});
  }
  Json findings = Json::array();
  std::map<std::string_view, size_t> causes;
  for (const Finding& finding : report.findings) {
    ++causes[finding.kind->id];
    findings.push_back({{"id", finding.kind->id},
                        {"severity", to_string(finding.kind->severity)},
                        {"file", to_utf8(finding.file)},
                        {"line", finding.line},
                        {"column", finding.column},
                        {"message", to_utf8(finding.message)},
                        {"help", help_of(finding)},
                        {"source_line", to_utf8(finding.source_line)}});
  }
  Json checks = Json::array();
  for (const UnitCheck& unit : report.checks) {
    checks.push_back({{"file", to_utf8(unit.file)},
                      {"arch", unit.arch},
                      {"status", check_statuses.at(static_cast<size_t>(unit.status))},
                      {"reason", to_utf8(unit.reason)},
                      {"cached", unit.cached}});
  }
  Json out = {{"schema", report_schema},
              {"version", version()},
              {"source_root", to_utf8(report.source_root)}};
  out["summary"] = {{"errors", report.count(Severity::error)},
                    {"warnings", report.count(Severity::warning)},
                    {"notes", report.count(Severity::note)},
                    {"suppressed", report.suppressed},
                    {"causes", causes}};
  out["findings"] = std::move(findings);
  out["checks"] = std::move(checks);
  out["files"] = std::move(files);
  out["compat_headers"] = texts(report.compat_headers);
  out["removed"] = texts(report.removed);
  if (!report.backup.empty()) out["backup"] = report.backup;
  if (!report.patch.empty()) out["patch"] = to_utf8(report.patch);
  return out.dump(2) + '\n';
}

std::string to_sarif(const PortReport& report) {
  Json run;
  run["tool"]["driver"] = {{"name", "crosswarp"}, {"version", version()}};
  for (const FindingKind* kind : finding_kinds())
    run["tool"]["driver"]["rules"].push_back(sarif_rule(*kind));
  run["columnKind"] = "unicodeCodePoints";
  run["results"] = Json::array();
  for (const Finding& finding : report.findings)
    run["results"].push_back(sarif_result(finding, report.source_root));
  Json out = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  out["runs"][0] = std::move(run);
  out["properties"]["schema"] = report_schema;
  return out.dump(2) + '\n';
}

}  // namespace crosswarp
