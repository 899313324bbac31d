#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "port/file_context.h"

namespace crosswarp {

extern const FindingKind build_flag_kind;
extern const FindingKind build_step_kind;
extern const FindingKind build_toolkit_kind;
extern const FindingKind build_library_kind;
extern const FindingKind build_probe_kind;

/// Deeper references are left as they are. Real build files nest about ten deep.
constexpr int max_build_nesting = 64;

/// The text from the start of `first` to the end of `last`.
inline std::string_view from_to(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

/// One build file and the changes asked of it. Places are views into `text()`.
///
/// Rules go from the outside in, so an edit inside text that is already replaced is left out. A
/// file that several builds include is ported for each, so an insertion that is there already is
/// too.
class BuildFile {
 public:
  BuildFile(FileId file, std::string file_path, std::string text)
      : id(file), path(std::move(file_path)), text_(std::move(text)) {}
  BuildFile(const BuildFile&) = delete;
  BuildFile& operator=(const BuildFile&) = delete;

  const FileId id;
  const std::string path;
  FilePort port;
  bool links_graph_library = false;  ///< In the place of cuDNN; otherwise that has no twin.

  std::string_view text() const { return text_; }
  std::string_view newline() const { return line_ending(text_); }
  bool is_changed() const { return !port.edits.empty(); }
  bool is_replaced(std::string_view place) const;

  /// Whether the new text holds `part`.
  bool adds(std::string_view part) const;

  /// The path of a file of runtime/build/, from this file's folder.
  std::string path_to_helper(std::string_view name) const;
  /// Whether the file has been ported before, and includes that helper.
  bool includes_helper(std::string_view name) const;

  /// The blanks between the start of the line and `place`; empty if anything else is there.
  std::string_view indent_of(std::string_view place) const;

  void replace(std::string_view place, std::string text);
  /// Takes the gap on one side too, and the line break of a line that is left empty.
  void remove(std::string_view place);
  /// What `place` has become so far.
  std::string ported_text(std::string_view place) const;
  /// Removes `place` with the edits inside it, which must be the latest, and its line if that is
  /// all.
  void discard(std::string_view place);
  void insert_before(std::string_view place, std::string text);
  void insert_after(std::string_view place, std::string text);

  /// Adds a line to `gap`, which holds only comments. It takes the place of the last blank line
  /// there, so that later lines keep their numbers, or else goes at the end.
  void add_line(std::string_view gap, const std::string& line);

  void report(const FindingKind& kind, std::string_view place, std::string_view message,
              std::string_view help = {});

 private:
  uint32_t offset_of(std::string_view place) const { return place.data() - text_.data(); }
  std::string_view gap_before(std::string_view place) const;

  std::string text_;
  std::map<uint32_t, uint32_t> replaced_;  ///< From each start to its end.
  std::map<uint32_t, std::set<std::string>> inserted_;
  std::optional<LineIndex> lines_;
};

using BuildFiles = std::vector<std::unique_ptr<BuildFile>>;

}  // namespace crosswarp
