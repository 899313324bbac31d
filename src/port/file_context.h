#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/encoding.h"
#include "base/lines.h"
#include "device/architecture.h"
#include "port/branches.h"
#include "port/compat_headers.h"
#include "port/facts.h"
#include "port/include_search.h"
#include "syntax/edit.h"

namespace crosswarp {

/// What is the same for every file of a run.
struct PortSettings {
  const Tree& tree;
  const NameTable& names;
  const IncludeSearch& includes;
  Defines defines;
  std::vector<const Architecture*> targets;
};

enum class FileRole : uint8_t { other, header, c_unit, cpp_unit, cuda_unit, hip_unit };

/// Judged by the file's extension.
FileRole role_of(std::string_view path);

/// The port of one file, as data.
struct FilePort {
  std::vector<Edit> edits;
  std::vector<Finding> findings;
  FileFacts facts;
  std::vector<std::string> compat_headers;      ///< Those that the ported file includes directly.
  std::vector<std::string_view> build_helpers;  ///< Likewise, from runtime/build/.
  Encoding encoding;
  uint64_t content_hash = 0;  ///< Of the bytes that the edits are meant for.
  bool is_device_unit = false;
  bool failed = false;
};

/// A place where the file spells one of CUDA's names and means it.
struct NameUse {
  TokenIndex token;  ///< Of a qualified name, the last part.
  const Name* name;
};

struct IncludeUse {
  TokenIndex token;  ///< The header's name.
  IncludeTarget target;
};

/// What a rule reads, and where it puts its edits and findings. Nothing is edited in the CUDA side
/// of a choice whose other side is written for HIP, nor reported in code that no build compiles.
class FileContext {
 public:
  FileContext(const PortSettings& run, FileId id, const Source& lexed, const ProjectView& project,
              FilePort& result);

  const PortSettings& settings;
  const FileId file;
  const FileRole role;
  const Source& source;
  const Branches branches;
  const ProjectView& view;
  FileFacts& facts;

  std::vector<NameUse> uses;
  std::vector<IncludeUse> includes;
  /// The compat headers that the edits need, each with the first token that needs it.
  std::map<std::string_view, TokenIndex> needed_headers;
  /// Lines for the top of the file, after those headers.
  std::set<std::string> needed_lines;
  /// The running rule, for its edits to carry.
  std::string_view rule;

  /// Whether nvcc, rather than a host compiler, compiles this file as a unit.
  bool is_device_unit() const;
  /// Whether a C compiler reads this file, so that nothing of C++ may be put in it.
  bool is_c() const {
    return view.is_included_from_c || (role == FileRole::c_unit && !is_device_unit());
  }
  bool is_live(TokenIndex token) const;
  bool is_replaced(TokenIndex token) const { return replaced_.contains(token); }

  /// Calls `visit` for each identifier spelled `word`.
  template <class Visit>
  void for_each(std::string_view word, Visit visit) const {
    for (const TokenIndex at : source.occurrences({word})) visit(at);
  }

  /// The token that starts at `offset`, or else the next one.
  TokenIndex token_at(uint32_t offset) const;

  /// Line breaks inside what is replaced are kept, so that later lines keep their numbers.
  void replace(TokenIndex token, std::string text) { replace({token, token + 1}, std::move(text)); }
  void replace(TokenRange range, std::string text);
  void insert_before(TokenIndex token, std::string text);
  void insert_after(TokenIndex token, std::string text);
  void add(Edit edit) { result_.edits.push_back(std::move(edit)); }
  void need(std::string_view header, TokenIndex token);

  void report(const FindingKind& kind, TokenIndex token, std::string message,
              std::string_view help = {});
  /// Reports only the first finding of this kind and message in the file.
  void report_once(const FindingKind& kind, TokenIndex token, std::string message,
                   std::string_view help = {});
  Finding finding_at(const FindingKind& kind, uint32_t offset, uint32_t length);

  const LineIndex& lines();
  FilePort& result() { return result_; }

 private:
  bool is_editable(TokenIndex token) const { return !branches.state_at(token).is_nvidia; }

  FilePort& result_;
  std::optional<LineIndex> lines_;
  std::set<TokenIndex> replaced_;
  std::set<std::pair<const FindingKind*, std::string>> reported_;
};

}  // namespace crosswarp
