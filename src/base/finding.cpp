#include "crosswarp/finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/terminal_text.h"
#include "base/text.h"

namespace crosswarp {
namespace {

std::vector<const FindingKind*>& catalogue() {
  static std::vector<const FindingKind*> kinds;
  return kinds;
}

std::string caret_line(const Finding& finding, Colour colour) {
  std::string indent;
  for (const char byte : finding.source_line) {
    if (indent.size() + finding.source_column >= finding.column) break;
    if ((byte & 0xc0) != 0x80) indent += byte == '\t' ? '\t' : ' ';
  }
  return indent + painted("^" + std::string(std::max(finding.length, 1U) - 1, '~'), "1;32", colour);
}

std::string wrapped(std::string_view paragraphs) {
  constexpr size_t width = 96;
  std::string out;
  for (std::string_view line : split(paragraphs, '\n')) {
    while (line.size() > width && line.rfind(' ', width) != std::string_view::npos) {
      const size_t space = line.rfind(' ', width);
      out += fmt::format("{}\n", line.substr(0, space));
      line.remove_prefix(space + 1);
    }
    out += fmt::format("{}\n", line);
  }
  return out;
}

std::string body_of(const FindingKind& kind) {
  return wrapped(fmt::format("{}\n\nWhat to do: {}.", kind.explanation, kind.help));
}

}  // namespace

std::string_view to_string(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

FindingKind::FindingKind(const Text& text) noexcept
    : id(text.id),
      severity(text.severity),
      title(text.title),
      help(text.help),
      explanation(text.explanation) {
  catalogue().push_back(this);
}

std::vector<const FindingKind*> finding_kinds() {
  std::vector<const FindingKind*> kinds = catalogue();
  std::sort(kinds.begin(), kinds.end(), [](auto* a, auto* b) { return a->id < b->id; });
  return kinds;
}

Result<const FindingKind*> find_kind(std::string_view id) {
  std::vector<std::string_view> ids;
  for (const FindingKind* kind : catalogue()) {
    if (kind->id == id) return kind;
    ids.push_back(kind->id);
  }
  const std::string_view near = nearest(id, ids);
  return Error{fmt::format("there is no finding called '{}'", id),
               near.empty() ? "`crosswarp explain` lists them all"
                            : fmt::format("did you mean '{}'?", near)};
}

std::string render(const Finding& finding, std::string_view root, Colour colour) {
  const bool under_root = !root.empty() && !finding.file.starts_with('/');
  std::string place = printable(
      under_root ? fmt::format("{}{}{}", root, root.ends_with('/') ? "" : "/", finding.file)
                 : finding.file);
  if (finding.line > 0) place += fmt::format(":{}:{}", finding.line, finding.column);
  const Severity severity = finding.kind->severity;
  const std::string label = fmt::format("{}[{}]:", to_string(severity), finding.kind->id);
  std::string out =
      fmt::format("{} {} {}\n", painted(place + ":", "1", colour),
                  painted(label, style_of(severity), colour), printable(finding.message));
  if (!finding.source_line.empty()) {
    out += fmt::format("{:>5} | {}\n      | {}\n", finding.line, printable(finding.source_line),
                       caret_line(finding, colour));
  }
  return out + fmt::format("  {} {}\n", painted("help:", "1", colour),
                           printable(finding.help.empty() ? finding.kind->help : finding.help));
}

std::string explain(const FindingKind& kind) {
  return fmt::format("{} ({}): {}\n\n{}", kind.id, to_string(kind.severity), kind.title,
                     body_of(kind));
}

std::string finding_reference() {
  std::string page =
      "# Findings\n\n"
      "`crosswarp explain ID` prints one entry, and `crosswarp explain --markdown` this page.\n";
  for (const FindingKind* kind : finding_kinds()) {
    page += fmt::format("\n## {}\n\n*{}*: {}.\n\n{}", kind->id, to_string(kind->severity),
                        kind->title, body_of(*kind));
  }
  return page;
}

}  // namespace crosswarp
