// CMake's commands and arguments, as views into the text. Nothing is expanded.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp {

struct CMakeArgument {
  std::string_view whole;
  std::string_view text;  ///< Without its quotes or brackets.

  bool is_quoted() const { return whole.size() != text.size(); }
};

struct CMakeCommand {
  std::string name;  ///< In lower case.
  std::string_view spelled_name;
  std::string_view whole;
  std::vector<CMakeArgument> arguments;
  bool is_nested = false;  ///< In a condition, a loop or a definition.

  /// Empty past the last.
  std::string_view argument(size_t index) const {
    return index < arguments.size() ? arguments[index].text : std::string_view();
  }
  /// The index of the first argument that is `keyword`; their count if there is none.
  size_t find(std::string_view keyword) const;
  bool has(std::string_view keyword) const { return find(keyword) < arguments.size(); }
};

struct CMakeScript {
  std::vector<CMakeCommand> commands;
  std::string_view unfinished;  ///< The name of a command that never ends.
};

CMakeScript parse_cmake(std::string_view text);

/// One item of a list or of a string of flags, within any generator expressions that guard it.
struct CMakeWord {
  std::string_view text;
  size_t argument;  ///< The index of the one that holds it.
  bool is_guarded;
  bool is_for_cuda;       ///< A generator expression keeps it from other languages.
  bool has_own_language;  ///< One asks about the language, whichever it is.
};

/// The words of the arguments from `first` up to `end`. A generator expression may span several.
std::vector<CMakeWord> cmake_words(const CMakeCommand& command, size_t first, size_t end);

/// The names in each `${NAME}` of `text`, nested ones included.
std::vector<std::string_view> cmake_references(std::string_view text);

/// NAME, if `word` is just `${NAME}`; otherwise empty.
std::string_view sole_cmake_variable(std::string_view word);

bool is_cmake_name_letter(char letter);

}  // namespace crosswarp
