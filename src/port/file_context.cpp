#include "port/file_context.h"

#include <cctype>

namespace crosswarp {

FileRole role_of(std::string_view path) {
  // A template that a build configures, such as kernel.cu.in, is source like any other.
  const bool is_template = path.ends_with(".in");
  if (is_template) path.remove_suffix(3);
  const size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') return FileRole::other;
  if (path.substr(dot) == ".C") return FileRole::cpp_unit;
  const std::string extension = lower_case(path.substr(dot + 1));
  FileRole role = FileRole::other;
  if (extension == "cu") role = FileRole::cuda_unit;
  if (extension == "hip") role = FileRole::hip_unit;
  if (extension == "c") role = FileRole::c_unit;
  if (is_one_of(extension, {"cpp", "cc", "cxx", "c++"})) role = FileRole::cpp_unit;
  if (is_one_of(extension, {"h", "cuh", "hpp", "hh", "hxx", "h++", "hu", "hcu", "inl", "ipp", "tpp",
                            "tcc", "txx", "cuhpp", "cuinl"})) {
    role = FileRole::header;
  }
  return is_template && role != FileRole::other ? FileRole::header : role;
}

FileContext::FileContext(const PortSettings& run, FileId id, const Source& lexed,
                         const ProjectView& project, FilePort& result)
    : settings(run),
      file(id),
      role(role_of(run.tree.entries[id].path)),
      source(lexed),
      branches(lexed, run.names, run.defines, project.never_defined),
      view(project),
      facts(result.facts),
      result_(result) {}

bool FileContext::is_device_unit() const {
  return role == FileRole::cuda_unit || ((role == FileRole::cpp_unit || role == FileRole::c_unit) &&
                                         (facts.has_kernels || view.includes_kernels));
}

bool FileContext::is_live(TokenIndex token) const {
  const BranchState state = branches.state_at(token);
  return !state.is_nvidia && !state.is_inactive;
}

TokenIndex FileContext::token_at(uint32_t offset) const {
  return std::lower_bound(&source[1], &source[source.end()], offset,
                          [](const Token& a, uint32_t b) { return a.offset < b; }) -
         &source[0];
}

void FileContext::replace(TokenRange range, std::string text) {
  if (!is_editable(range.begin)) return;
  const uint32_t offset = source[range.begin].offset;
  const std::string_view old = source.text().substr(offset, source[range.end - 1].end() - offset);
  if (old.find_first_of("\r\n") != std::string_view::npos) {
    const uint32_t breaks = lines().line_of(offset + old.size()) - lines().line_of(offset);
    for (uint32_t i = 0; i < breaks; ++i) {
      text += source[range.begin].directive != 0 ? "\\" : "";
      text += line_ending(old);
    }
  }
  replaced_.insert(range.begin);
  if (text == old) return;
  add(Edit::replace(offset, old.size(), std::move(text), rule));
}

void FileContext::insert_before(TokenIndex token, std::string text) {
  if (is_editable(token)) add(Edit::insert(source[token].offset, std::move(text), rule));
}

void FileContext::insert_after(TokenIndex token, std::string text) {
  if (is_editable(token)) add(Edit::insert(source[token].end(), std::move(text), rule));
}

void FileContext::need(std::string_view header, TokenIndex token) {
  if (header.empty() || !is_editable(token)) return;
  TokenIndex& first = needed_headers.try_emplace(header, token).first->second;
  first = std::min(first, token);
}

const LineIndex& FileContext::lines() {
  if (!lines_) lines_.emplace(source.text());
  return *lines_;
}

Finding FileContext::finding_at(const FindingKind& kind, uint32_t offset, uint32_t length) {
  Finding finding{.kind = &kind, .file = settings.tree.entries[file].path};
  lines().locate(finding, offset, length);
  return finding;
}

void FileContext::report(const FindingKind& kind, TokenIndex token, std::string message,
                         std::string_view help) {
  if (!is_live(token)) return;
  Finding finding = finding_at(kind, source[token].offset, source[token].length);
  finding.message = std::move(message);
  finding.help = help;
  result_.findings.push_back(std::move(finding));
}

void FileContext::report_once(const FindingKind& kind, TokenIndex token, std::string message,
                              std::string_view help) {
  if (is_live(token) && reported_.emplace(&kind, message).second) {
    report(kind, token, std::move(message), help);
  }
}

}  // namespace crosswarp
