#pragma once

#include "port/buildfiles/build_files.h"
#include "port/diff.h"

namespace crosswarp::properties {

/// The port of `text` as the build file `name`, in a tree with no sources.
inline FilePort port_build_file_alone(const std::string& name, std::string_view text) {
  const Tree tree{"/nonexistent", {{name}}};
  BuildFiles files;
  files.push_back(std::make_unique<BuildFile>(0, name, std::string(text)));
  port_build_texts(tree, std::vector<FilePort>(1), files);
  return std::move(files[0]->port);
}

/// Whatever the text, its edits do not collide and its findings lie inside it.
inline std::string build_file_edits_apply(const std::string& name, std::string_view text) {
  const FilePort port = port_build_file_alone(name, text);
  const Result<std::string> ported = apply_edits(text, port.edits);
  if (!ported) return ported.error().message;
  if (!diff_hunks(text, port.edits)) return "no diff";
  const uint32_t lines = LineIndex(text).line_of(text.size());
  const auto is_inside = [&](const Finding& f) { return f.line >= 1 && f.line <= lines; };
  return std::ranges::all_of(port.findings, is_inside) ? "" : "a finding has no line";
}

}  // namespace crosswarp::properties
