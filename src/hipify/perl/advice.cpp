// The file is ported in memory. The first edit of each kind that renaming cannot make gets a note,
// and so does the first finding of each kind, so no note promises what `port` would not do.
#include "hipify/perl/advice.h"

#include <fmt/core.h>

#include "hipify/edit_kinds.h"

namespace crosswarp::hipify {

std::string advise_port(std::string_view text, const std::string& path) {
  const FilePort port = port_alone(text, path);
  const LineIndex lines(text);

  std::map<std::string_view, std::pair<uint32_t, std::string>> first_of_kind;
  const auto note = [&](std::string_view kind, uint32_t line, std::string message) {
    const auto known = first_of_kind.find(kind);
    if (known == first_of_kind.end() || line < known->second.first)
      first_of_kind[kind] = {line, std::move(message)};
  };
  for (const Edit& edit : port.edits) {
    if (const EditKind* kind = kind_of(edit, text))
      note(kind->advice, lines.line_of(edit.offset), fmt::format("would {}", kind->advice));
  }
  for (const Finding& finding : port.findings) {
    // The warnings already tell of names without twins.
    if (finding.kind->severity == Severity::note ||
        is_one_of(finding.kind->id, {"no-hip-twin", "needs-newer-rocm", "header-not-ported"})) {
      continue;
    }
    note(finding.kind->id, finding.line,
         fmt::format("would report {}: {}", finding.kind->id, finding.message));
  }
  std::set<std::pair<uint32_t, std::string>> in_order;
  for (auto& [kind, first] : first_of_kind) in_order.insert(std::move(first));
  std::string notes;
  for (const auto& [line, message] : in_order)
    notes += fmt::format("  {}:{}: note: `crosswarp port` {}\n", path, line, message);
  return notes;
}

}  // namespace crosswarp::hipify
