#include "port/buildfiles/build_file.h"

#include "base/text.h"

namespace crosswarp {

const FindingKind build_flag_kind({
    .id = "build-flag",
    .severity = Severity::warning,
    .title = "an option of nvcc cannot be carried over exactly",
    .help = "check whether the program depends on it",
    .explanation = "The option may bear on results, and hipcc has nothing just like it. Where the "
                   "build can go on without it, it was taken out. Otherwise it was left, and the "
                   "build stops there. data/nvcc_flags.tsv lists every option.",
});

const FindingKind build_step_kind({
    .id = "build-step",
    .severity = Severity::warning,
    .title = "a build step needs a hand edit",
    .help = "rewrite this step for hipcc",
    .explanation = "The rest of the build file was ported. This step does something that has no "
                   "direct form under ROCm, or is put together where the port cannot follow it.",
});

const FindingKind build_toolkit_kind({
    .id = "build-toolkit",
    .severity = Severity::warning,
    .title = "the build uses a part of NVIDIA's toolkit that ROCm lacks",
    .help = "leave this step out of AMD builds, or use ROCm's own tool for it",
    .explanation = "The compiler, the headers and the libraries have twins in ROCm. Programs such "
                   "as cuobjdump, and folders such as samples/ and extras/, do not. The line was "
                   "left as it is, and fails if the build reaches it.",
});

const FindingKind build_library_kind({
    .id = "build-library",
    .severity = Severity::warning,
    .title = "the build uses a library of NVIDIA's that has no twin in ROCm",
    .help = "leave the code that needs it out of AMD builds",
    .explanation = "It is no longer linked, so the rest of the project builds. A program that does "
                   "call it fails to compile or link. A search for its CMake package is left as "
                   "it is. data/cuda_libraries.tsv lists the libraries.",
});

const FindingKind build_probe_kind({
    .id = "build-probe",
    .severity = Severity::note,
    .title = "the build asks about NVIDIA's GPU or toolkit",
    .help = "check that what the build decides from the answer suits an AMD GPU",
    .explanation = "A question for the compute capability or for nvcc's version now gets the "
                   "values that the ported sources assume, so both choose the same code. The "
                   "GPUs to compile for are chosen apart from that, with GPU_TARGETS.",
});

namespace {

constexpr std::string_view build_rule = "build files";

}  // namespace

bool BuildFile::is_replaced(std::string_view place) const {
  const uint32_t start = offset_of(place);
  const auto after = replaced_.lower_bound(start + place.size());
  return after != replaced_.begin() && std::prev(after)->second > start;
}

bool BuildFile::adds(std::string_view part) const {
  return std::ranges::any_of(port.edits,
                             [&](const Edit& edit) { return contains(edit.text, part); });
}

bool BuildFile::includes_helper(std::string_view name) const {
  return contains(text_, std::string(compat_folder).append("/").append(name));
}

std::string BuildFile::path_to_helper(std::string_view name) const {
  std::string up;
  for (const char letter : path) {
    if (letter == '/') up += "../";
  }
  return up.append(compat_folder).append("/").append(name);
}

std::string_view BuildFile::indent_of(std::string_view place) const {
  const std::string_view before = text().substr(0, offset_of(place));
  const size_t start = before.find_last_not_of(" \t") + 1;
  return start == 0 || before[start - 1] == '\n' ? before.substr(start) : std::string_view();
}

void BuildFile::replace(std::string_view place, std::string text) {
  if (place == text || is_replaced(place)) return;
  const uint32_t start = offset_of(place);
  const auto inside = inserted_.upper_bound(start);
  if (inside != inserted_.end() && inside->first < start + place.size()) return;
  if (!place.empty()) replaced_[start] = start + place.size();
  port.edits.push_back(Edit::replace(start, place.size(), std::move(text), build_rule));
}

/// The blanks before `place`. If it starts a line, also the break before that, unless a comment
/// ends there.
std::string_view BuildFile::gap_before(std::string_view place) const {
  const std::string_view before = text().substr(0, offset_of(place));
  size_t start = before.find_last_not_of(" \t") + 1;
  if (start == 0) return before.substr(before.size());
  if (before[start - 1] != '\n') return before.substr(start);

  std::string_view above = before.substr(0, start - 1);
  if (above.ends_with('\r')) above.remove_suffix(1);
  const bool is_continued = above.ends_with('\\');
  if (is_continued) above.remove_suffix(1);
  std::string_view rest = text().substr(offset_of(place) + place.size());
  rest = trim(take_until(rest, '\n'));
  const bool is_alone = is_one_of(rest, {"", "\\", ")"});
  if (!is_alone || contains(above.substr(above.rfind('\n') + 1), "#") ||
      (!is_continued && rest == "\\")) {
    return before.substr(before.size());
  }
  start = above.find_last_not_of(" \t") + 1;
  return before.substr(start);
}

void BuildFile::remove(std::string_view place) {
  if (is_replaced(place)) return;
  const std::string_view gap = gap_before(place);
  const std::string_view rest = text().substr(offset_of(place) + place.size());
  const auto inserted = inserted_.upper_bound(offset_of(gap));
  const bool is_free = inserted == inserted_.end() || inserted->first > offset_of(place);
  if (!gap.empty() && !is_replaced(gap) && is_free) {
    replace(from_to(gap, place), "");
  } else {
    const std::string_view blanks = rest.substr(0, rest.find_first_not_of(" \t"));
    replace(is_replaced(blanks) ? place : from_to(place, blanks), "");
  }
}

std::string BuildFile::ported_text(std::string_view place) const {
  const uint32_t start = offset_of(place);
  std::vector<Edit> inside;
  for (auto edit = port.edits.rbegin(); edit != port.edits.rend() && edit->offset >= start;
       ++edit) {
    inside.insert(inside.begin(), *edit)->offset -= start;
  }
  const Result<std::string> text = apply_edits(place, std::move(inside));
  return text ? *text : std::string(place);
}

void BuildFile::discard(std::string_view place) {
  const uint32_t start = offset_of(place);
  while (!port.edits.empty() && port.edits.back().offset >= start) port.edits.pop_back();
  replaced_.erase(replaced_.lower_bound(start), replaced_.end());
  std::string_view rest = text().substr(start + place.size());
  const std::string_view after = trim(take_until(rest, '\n'));
  const uint32_t line = start - indent_of(place).size();
  const bool is_alone = (line == 0 || text_[line - 1] == '\n') &&
                        (after.empty() || (after.starts_with('#') && !after.starts_with("#[")));
  replace(is_alone ? text().substr(line, text_.size() - rest.size() - line) : place, "");
}

void BuildFile::insert_before(std::string_view place, std::string text) {
  if (is_replaced(place.substr(0, 0)) || !inserted_[offset_of(place)].insert(text).second) return;
  port.edits.push_back(Edit::insert(offset_of(place), std::move(text), build_rule));
}

void BuildFile::insert_after(std::string_view place, std::string text) {
  insert_before(place.substr(place.size()), std::move(text));
}

void BuildFile::add_line(std::string_view gap, const std::string& line) {
  const size_t blank = gap.rfind('\n' + std::string(newline()));
  if (blank != std::string_view::npos && !contains(gap, "#[")) {
    insert_before(gap.substr(blank + 1), line);
  } else {
    // It must come before whatever else is put at the start of the next line.
    port.edits.insert(port.edits.begin(), Edit::insert(offset_of(gap) + gap.rfind('\n') + 1,
                                                       line + std::string(newline()), build_rule));
  }
}

void BuildFile::report(const FindingKind& kind, std::string_view place, std::string_view message,
                       std::string_view help) {
  if (!lines_) lines_.emplace(text_);
  Finding finding{.kind = &kind, .file = path, .message = to_utf8(message), .help = to_utf8(help)};
  lines_->locate(finding, offset_of(place), place.size());
  port.findings.push_back(std::move(finding));
}

}  // namespace crosswarp
