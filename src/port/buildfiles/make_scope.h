// What a Makefile's variables may hold, and who reads them. Every branch counts, in no order.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/make_syntax.h"

namespace crosswarp {

struct Makefile {
  BuildFile* file = nullptr;
  std::vector<MakeLine> lines;
  std::vector<const Makefile*> includes;
  bool is_included = false;
};

/// The compilers that a word may stand for.
struct Compilers {
  bool nvcc = false;
  bool host = false;
  bool has_wrapper = false;  ///< Such as mpicxx, which links libraries of its own.

  bool any() const { return nvcc || host; }
  void add(const Compilers& other) {
    nvcc |= other.nvcc;
    host |= other.host;
    has_wrapper |= other.has_wrapper;
  }
};

using MakeWords = std::span<const std::string_view>;

/// The words between two of the shell's operators.
struct ShellCommand {
  MakeWords words;
  size_t program = 0;  ///< Its index; the number of words if there is none.
  Compilers compilers;

  std::string_view name() const { return program < words.size() ? words[program] : ""; }
  MakeWords arguments() const { return words.subspan(std::min(program + 1, words.size())); }
};

struct VariableUses {
  bool by_nvcc = false;
  bool by_host = false;
  bool as_libraries = false;  ///< Its words get -l in front.
  bool as_program = false;
};

/// One run of make: a Makefile and all that it includes.
class MakeScope {
 public:
  MakeScope(std::vector<const Makefile*> makefiles, std::vector<const Makefile*> exporters);

  const std::vector<const Makefile*> files;
  /// The Makefiles above that may run this one. A variable that `files` do not set comes from them.
  const std::vector<const Makefile*> callers;

  std::string_view folder() const { return folder_of(files.front()->file->path); }
  bool is_defined(std::string_view variable) const { return definitions_.contains(variable); }
  /// Whether any other file sets `variable`, or none does.
  bool is_set_elsewhere(std::string_view variable, const Makefile& makefile) const;
  bool is_inherited(std::string_view variable) const;
  bool is_toolkit(std::string_view variable) const;
  VariableUses uses_of(std::string_view variable) const;

  std::vector<ShellCommand> commands(MakeWords words) const;
  Compilers compilers_in(std::string_view word, int depth = 0) const;

  /// Whether `value` is a whole command, which a variable only abbreviates.
  bool is_whole_command(std::string_view value) const;
  bool abbreviates_command(std::string_view variable) const;

  /// The words that `text` may come to hold. `rule` gives the automatic variables.
  std::vector<std::string_view> expand(std::string_view text, const MakeLine* rule = nullptr) const;

  /// The words that `text` holds in every build, as far as plain variables tell.
  std::vector<std::string_view> expand_certain(std::string_view text) const;

 private:
  struct Definition {
    const Makefile* makefile;
    std::string_view value;
    bool is_conditional;
    bool appends;
  };
  class Expansion;
  using Use = bool VariableUses::*;

  void define(const Makefile& makefile, const MakeLine& line, int depth);
  std::span<const Definition> definitions_of(std::string_view variable) const;
  ShellCommand command(MakeWords words, int depth) const;
  Compilers compilers_of(const MakeReference& reference, int depth) const;
  void find_uses();
  void find_uses_in(std::string_view text, int depth);
  void use_words(MakeWords words, Use use, int depth);
  void use_reference(const MakeReference& reference, Use use, int depth);
  void use_variable(std::string_view variable, Use use, int depth);

  std::map<std::string_view, std::vector<Definition>> definitions_;
  std::multimap<std::string_view, std::string_view> prerequisites_;  ///< By targets.
  std::map<std::string_view, VariableUses> uses_;
  std::set<std::string_view> toolkits_;
  mutable std::map<std::string_view, Compilers> compilers_;
};

/// The arguments of a function whose words its result is made of.
MakeWords passed_arguments(const MakeReference& reference);

/// Whether `words` hold an option that only nvcc has.
bool has_telltale(MakeWords words);

}  // namespace crosswarp
