// What the variables of a tree's CMake files may hold, and who reads them. A name means the same
// variable everywhere, and every branch counts.
#pragma once

#include <map>
#include <set>
#include <span>

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/cmake_syntax.h"

namespace crosswarp {

struct CMakeFile {
  BuildFile* file = nullptr;
  CMakeScript script;
};

/// What becomes of some words.
struct CMakeUses {
  bool by_nvcc = false;
  bool by_host = false;
  bool in_string = false;   ///< Blanks part its flags, where semicolons part a list's.
  bool as_options = false;  ///< CMake drops a repeated compile option, unless SHELL: groups it.
  bool for_all_languages = false;
  bool as_libraries = false;
  bool as_languages = false;

  /// False if that adds nothing.
  bool add(const CMakeUses& other);
};

/// A run of a command's arguments that go to one place.
struct CMakeSpan {
  size_t first = 0;
  size_t end = 0;
  CMakeUses uses;
  std::string_view variable;  ///< The one that they are assigned to, if any.
  bool is_command = false;    ///< The first is a program, and the rest its arguments.
  bool is_pattern = false;    ///< They are searched for in `variable`.
  bool is_one_value = false;  ///< Its argument must stay, even if empty.
};

class CMakeVariables {
 public:
  explicit CMakeVariables(std::span<const CMakeFile> files);

  /// The parts of `command` that may hold flags, libraries or languages, with all their uses.
  std::vector<CMakeSpan> spans_of(const CMakeCommand& command) const;

  /// The words that the variables in `text` may hold.
  std::vector<std::string_view> values(std::string_view text) const;

  /// Whether `word` is nvcc: by name, or in a variable.
  bool is_nvcc(std::string_view word) const;
  bool is_own_target(std::string_view name) const { return targets_.contains(name); }
  /// Whether a host compiler reads one of the variables in `text`.
  bool is_shared(std::string_view text) const;

 private:
  void note(const CMakeCommand& command);
  void spread(const CMakeWord& word, std::string_view previous, CMakeUses uses, int depth);
  void spread(std::span<const CMakeWord> words, const CMakeUses& uses, int depth);

  std::map<std::string_view, std::vector<CMakeWord>> words_;
  std::map<std::string_view, CMakeUses> uses_;
  std::set<std::string_view> targets_;
  std::set<std::string_view> compilers_;
};

}  // namespace crosswarp
