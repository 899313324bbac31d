// The edits say which lines change, so no search for differences is needed.
#include "port/diff.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "port/port_file.h"

namespace crosswarp {
namespace {

const FindingKind not_in_patch({
    .id = "not-in-patch",
    .severity = Severity::warning,
    .title = "a UTF-16 file is left out of the patch",
    .help = "port with -o or --in-place, or convert the file to UTF-8 first",
    .explanation = "The file needs porting, but patch tools treat UTF-16 as binary.",
});

constexpr size_t context_lines = 3;

/// With their line breaks. As for `patch`, only LF ends a line.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

size_t append_lines(std::string& out, char mark, std::span<const std::string_view> lines) {
  for (const std::string_view line : lines) {
    out += fmt::format("{}{}{}", mark, line,
                       line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  }
  return lines.size();
}

/// The lines from `first` up to `end` become `text`.
struct Change {
  size_t first;
  size_t end;
  std::string text;
};

Result<std::vector<Change>> changes_of(std::string_view text,
                                       std::span<const std::string_view> lines,
                                       std::vector<Edit> edits) {
  const auto line_at = [&](size_t offset) -> size_t {
    return std::upper_bound(
               lines.begin() + 1, lines.end(), text.data() + offset,
               [](const char* at, std::string_view line) { return at < line.data(); }) -
           lines.begin() - 1;
  };
  std::stable_sort(edits.begin(), edits.end(),
                   [](const Edit& a, const Edit& b) { return a.offset < b.offset; });
  std::vector<Change> changes;
  for (auto edit = edits.begin(); edit != edits.end();) {
    Change change{line_at(edit->offset), line_at(edit->offset)};
    const size_t start = lines[change.first].data() - text.data();
    std::vector<Edit> inside;
    for (; edit != edits.end() && line_at(edit->offset) <= change.end; ++edit) {
      change.end = std::max(change.end, line_at(edit->end()) + 1);
      inside.push_back(*edit);
      inside.back().offset -= start;
    }
    Result<std::string> changed =
        apply_edits({lines[change.first].begin(), lines[change.end - 1].end()}, std::move(inside));
    if (!changed) return changed.error();
    change.text = std::move(*changed);
    changes.push_back(std::move(change));
  }
  return changes;
}

/// Quoted as git does, where the name needs it.
std::string patch_name(std::string_view side, std::string_view path) {
  const std::string name = fmt::format("{}/{}", side, path);
  if (name.find_first_of("\"\\\t\n\r") == std::string::npos)
    return contains(name, " ") ? name + '\t' : name;
  std::string quoted;
  for (const unsigned char byte : name) {
    quoted += byte < ' ' || byte == '"' || byte == '\\' ? fmt::format("\\{:03o}", byte)
                                                        : std::string(1, static_cast<char>(byte));
  }
  return '"' + quoted + '"';
}

Result<std::string> file_hunks(const PortedTree& ported, FileId file) {
  const Result<DecodedText> original = reread(ported.tree, file, ported.ports[file]);
  if (!original) return original.error();
  const std::string bytes = encode(original->text, original->encoding);
  std::vector<Edit> edits = ported.ports[file].edits;
  for (Edit& edit : edits) edit.offset += bytes.size() - original->text.size();
  return diff_hunks(bytes, std::move(edits));
}

}  // namespace

Result<std::string> diff_hunks(std::string_view text, std::vector<Edit> edits) {
  const std::vector<std::string_view> all = lines_of(text);
  if (all.empty()) return std::string();
  const std::span<const std::string_view> lines = all;
  const Result<std::vector<Change>> changes = changes_of(text, lines, std::move(edits));
  if (!changes) return changes.error();
  std::string out;
  size_t added = 0;
  size_t removed = 0;
  for (auto change = changes->begin(); change != changes->end();) {
    const size_t first = change->first - std::min(change->first, context_lines);
    const size_t new_first = first + added - removed;
    size_t done = first;
    std::string body;
    for (; change != changes->end() && change->first <= done + 2 * context_lines; ++change) {
      append_lines(body, ' ', lines.subspan(done, change->first - done));
      removed += append_lines(body, '-', lines.subspan(change->first, change->end - change->first));
      added += append_lines(body, '+', lines_of(change->text));
      done = change->end;
    }
    done +=
        append_lines(body, ' ', lines.subspan(done, std::min(context_lines, lines.size() - done)));
    out += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, done - first, new_first + 1,
                       done + added - removed - new_first, body);
  }
  return out;
}

void write_patch(const PortedTree& ported, PortReport& report) {
  for (FileId file = 0; file < ported.ports.size(); ++file) {
    if (!ported.is_changed(file)) continue;
    const std::string& path = ported.tree.entries[file].path;
    if (ported.ports[file].encoding.is_utf16()) {
      report.findings.push_back(
          {.kind = &not_in_patch, .file = path, .message = "a patch cannot carry UTF-16"});
    } else if (const Result<std::string> hunks = file_hunks(ported, file)) {
      report.patch +=
          fmt::format("--- {}\n+++ {}\n{}", patch_name("a", path), patch_name("b", path), *hunks);
    } else {
      report.findings.push_back(file_finding(path, hunks.error()));
    }
  }
  for (const std::string& path : report.compat_headers) {
    if (access((ported.tree.root / path).c_str(), F_OK) == 0) continue;
    std::string body;
    const std::string bytes = ported.shipped_bytes(path);
    const size_t count = append_lines(body, '+', lines_of(bytes));
    report.patch += fmt::format("--- /dev/null\n+++ b/{}\n@@ -0,0 +1,{} @@\n{}", path, count, body);
  }
}

}  // namespace crosswarp
