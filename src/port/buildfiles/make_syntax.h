// GNU Make's lines, words and references, as views into the text. Nothing is expanded.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace crosswarp {

enum class MakeLineKind : uint8_t { assignment, rule, recipe, include, condition, other };

/// A logical line, with its continuations and without its comment.
struct MakeLine {
  MakeLineKind kind = MakeLineKind::other;
  /// The variable that is assigned. For a recipe, the `define` that holds it, if any.
  std::string_view variable;
  std::string_view assigner;  ///< Such as "?=".
  /// What is assigned, run, included or tested; a rule's prerequisites.
  std::string_view value;
  /// Of a rule, and of each line of its recipe.
  std::string_view targets;
  std::string_view prerequisites;
  /// It holds in some builds only: under a condition, in a `define`, or for one target.
  bool is_conditional = false;
};

std::vector<MakeLine> parse_makefile(std::string_view text);

/// Splits at blanks outside references and quotes. The shell's `;`, `|`, `&&`, `||` and brackets
/// are words of their own.
std::vector<std::string_view> make_words(std::string_view text);

bool is_shell_operator(std::string_view word);

/// `$(NAME)`, `$(NAME:a=b)` or `$(function a,b)`; also with braces, and with a doubled dollar.
struct MakeReference {
  std::string_view text;
  std::string_view variable;
  std::string_view substitute;  ///< What follows the "=" of `$(NAME:a=b)`.
  std::string_view function;    ///< The shell's own `$$(command)` counts as "shell".
  std::vector<std::string_view> arguments;
};

/// The outermost references in `text`.
std::vector<MakeReference> make_references(std::string_view text);

/// NAME, if `word` is just `$(NAME)`; otherwise empty.
std::string_view sole_make_variable(std::string_view word);

}  // namespace crosswarp
