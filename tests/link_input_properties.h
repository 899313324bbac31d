// What holds for any bytes that reach the stand-in hipcc as an object, an archive or its arguments.
#pragma once

#include "base/text.h"
#include "env/rocm/clang_line.h"
#include "env/rocm/object_files.h"

namespace crosswarp::properties {

/// Empty, or what went wrong.
inline std::string link_inputs_are_read_safely(std::string_view bytes) {
  using namespace stand_in_rocm;
  bool is_inside = true;
  const auto check = [&](std::string_view part) {
    is_inside &= part.empty() || (part.begin() >= bytes.begin() && part.end() <= bytes.end());
  };
  const ObjectFile object = read_object(bytes).value_or(ObjectFile());
  for (const auto& [name, content] : object.sections) check(name), check(content);
  for (const ObjectFile::Symbol& symbol : object.symbols) check(symbol.name);
  for (const ArchiveMember& member : read_archive(bytes).value_or(std::vector<ArchiveMember>())) {
    check(member.name), check(member.bytes);
  }
  return is_inside ? "" : "a part lies outside the file";
}

inline std::string clang_lines_survive_rewriting(std::string_view text) {
  using namespace stand_in_rocm;
  if (contains(text, "@")) return "";  // It would read a file.
  const std::vector<std::string_view> parts = split(text, ' ');
  const Result<ClangLine> line = read_clang_line(Words(parts.begin(), parts.end()), Front::cxx);
  if (!line) return "";
  const Result<ClangLine> again = read_clang_line(line->words(), Front::cxx);
  return again && again->words() == line->words() ? "" : "the line changes when it is read again";
}

}  // namespace crosswarp::properties
