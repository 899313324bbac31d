#include "nvcc/compiled_lines.h"

#include "base/encoding.h"
#include "base/lines.h"
#include "base/text.h"
#include "syntax/source.h"

namespace crosswarp {
namespace {

/// The name in a line marker, whose bytes outside ASCII are in octal.
std::string marker_file(std::string_view quoted) {
  std::string name;
  for (size_t at = 1; at < quoted.size() && quoted[at] != '"'; ++at) {
    const bool is_escape = quoted[at] == '\\' && at + 1 < quoted.size();
    if (is_escape) ++at;
    const std::optional<uint64_t> code =
        is_escape ? parse_unsigned(quoted.substr(at, 3), 8) : std::nullopt;
    name += code ? static_cast<char>(*code) : quoted[at];
    if (code) at += 2;
  }
  return name;
}

bool is_conditional(DirectiveKind kind) {
  return kind == DirectiveKind::if_ || kind == DirectiveKind::elif ||
         kind == DirectiveKind::else_ || kind == DirectiveKind::endif;
}

}  // namespace

void CompiledLines::add(std::string_view preprocessed) {
  std::map<std::string, std::set<uint32_t>*> by_spelling;
  std::set<uint32_t>* current = nullptr;
  for (uint32_t number = 1; !preprocessed.empty(); ++number) {
    const std::string_view line = take_until(preprocessed, '\n');
    std::string_view rest = line.substr(std::min<size_t>(2, line.size()));
    const std::optional<uint64_t> marked =
        line.starts_with("# ") ? parse_unsigned(take_until(rest, ' ')) : std::nullopt;
    if (marked && rest.starts_with('"')) {
      const auto [place, is_new] = by_spelling.try_emplace(marker_file(rest));
      if (is_new) place->second = &lines_[real_path(place->first)];
      current = place->second;
      number = *marked - 1;
    } else if (current != nullptr && !trim(line).empty()) {
      current->insert(number);
    }
  }
}

// A macro's call comes out on its first line, so a line is judged with its neighbours: all those
// between the two nearest conditional directives.
bool CompiledLines::holds(const Finding& finding) const {
  const auto file = lines_.find(real_path(finding.file));
  if (file == lines_.end()) return false;
  Result<std::string> bytes = read_file(finding.file);
  const std::optional<DecodedText> decoded = bytes ? decode(std::move(*bytes)) : std::nullopt;
  if (!decoded || finding.line == 0) return true;

  const Source source(decoded->text);
  const LineIndex index(decoded->text);
  uint32_t first = 0;
  uint32_t last = UINT32_MAX;
  int depth = 0;
  for (const Directive& directive : source.directives()) {
    if (source.is(directive.hash + 1, "line")) return true;
    const uint32_t start = index.line_of(source[directive.hash].offset);
    const uint32_t end = index.line_of(directive.end_offset);
    const bool is_here = start <= finding.line && finding.line <= end;
    if (!is_conditional(directive.kind)) continue;
    if (is_here) return true;
    if (start > finding.line) {
      last = std::min(last, start);
      continue;
    }
    first = end;
    depth += (directive.kind == DirectiveKind::if_) - (directive.kind == DirectiveKind::endif);
  }
  const auto next = file->second.upper_bound(first);
  return depth == 0 || (next != file->second.end() && *next < last);
}

}  // namespace crosswarp
