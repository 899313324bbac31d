// Walks each line of a Makefile down to its words: nvcc itself, flags, libraries and folders.
#include "port/buildfiles/make_lines.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/cudnn_builds.h"
#include "port/buildfiles/make_programs.h"
#include "port/buildfiles/toolkit_paths.h"
#include "port/buildfiles/word_port.h"

namespace crosswarp {
namespace {

constexpr std::string_view make_hipcc = "$(HIPCC)";
constexpr std::string_view make_rocm = "$(ROCM_PATH)";

/// How the words of some text are read.
struct MakeContext {
  FlagReader reader = FlagReader::host;
  bool has_program = false;  ///< Then `nvcc` is the compiler, and not a mere word.
  bool has_libraries = false;
  const MakeLine* rule = nullptr;
  int depth = 0;

  MakeContext deeper() const { return {reader, has_program, has_libraries, rule, depth + 1}; }
};

FlagReader reader_among(bool nvcc, bool host) {
  return !nvcc ? FlagReader::host : host ? FlagReader::both : FlagReader::nvcc;
}

class MakeLines {
 public:
  MakeLines(const MakeScope& scope, const MakeCommands& commands, const Makefile& makefile,
            const WordRules& rules)
      : scope_(scope),
        commands_(commands),
        makefile_(makefile),
        file_(*makefile.file),
        rules_(rules) {}

  void port(const MakeLine& line, int depth) {
    MakeContext context{.depth = depth};
    if (line.kind == MakeLineKind::assignment) {
      port_assignment(line, context);
    } else if (line.kind == MakeLineKind::recipe) {
      context.rule = &line;
      port_recipe(line, context);
    } else if (line.kind == MakeLineKind::condition) {
      port_condition(line.value, context);
    } else {
      port_text(line.value, context);
    }
  }

 private:
  MakeContext context_of(std::string_view variable, MakeContext context) const {
    const VariableUses uses = scope_.uses_of(variable);
    context.reader = reader_among(uses.by_nvcc, uses.by_host);
    context.has_program = uses.as_program || is_build_name("nvcc variable", variable);
    context.has_libraries = uses.as_libraries;
    return context;
  }

  void port_assignment(const MakeLine& line, MakeContext context) {
    context = context_of(line.variable, context);
    report_toolkit_program(file_, line.value);
    const size_t edits = file_.port.edits.size();
    const bool is_toolkit = scope_.is_toolkit(line.variable) && line.assigner != "+=";
    if (is_toolkit && !line.value.empty() && !scope_.is_defined(sole_make_variable(line.value))) {
      file_.replace(line.value, std::string(make_rocm));
      if (line.assigner == "!=") file_.replace(line.assigner, "=");
    } else if (line.assigner == "!=" || scope_.is_whole_command(line.value)) {
      port_shell(line.value, context);
    } else {
      port_text(line.value, context);
    }
    // The environment's $NVCC or $CUDA_HOME must not lead the build back to NVIDIA's toolkit.
    if (line.assigner == "?=" && file_.port.edits.size() > edits &&
        (is_toolkit || context.has_program))
      file_.replace(line.assigner, "=");
  }

  void port_recipe(const MakeLine& line, const MakeContext& context) {
    // A `define` may as well hold flags as commands.
    if (line.value.starts_with('-')) {
      port_text(line.value, context_of(line.variable, context));
    } else {
      port_shell(line.value, context);
    }
  }

  void port_condition(std::string_view text, const MakeContext& context) {
    bool tests_compiler = false;
    for (const MakeReference& reference : make_references(text)) {
      tests_compiler |= scope_.uses_of(reference.variable).as_program;
      port_reference(reference, context);
    }
    for (const std::string_view form : {",nvcc)", ", nvcc)", "(nvcc,", "\"nvcc\"", "'nvcc'"}) {
      const size_t at = text.find(form);
      if (tests_compiler && at != std::string_view::npos)
        file_.replace(text.substr(at + form.find('n'), 4), std::string(make_hipcc));
    }
  }

  /// `make CC=nvcc FLAGS="-O2 -lineinfo"`
  void port_given_variables(MakeWords words, const MakeContext& context) {
    for (std::string_view value : words) {
      const std::string_view variable = take_until(value, '=');
      MakeContext own = context_of(variable, {.depth = context.depth + 1});
      own.has_program |= is_build_name("host variable", variable);
      port_text(unquoted(value), own);
    }
  }

  void port_cudnn_probes(MakeWords paths) {
    if (!file_.links_graph_library) return;
    for (const std::string_view path : paths) {
      // Any other variable may hold a list of the project's own files.
      const bool is_variable = contains(lower_case(sole_make_variable(unquoted(path))), "cudnn");
      port_cudnn_probe(file_, path, scope_.expand(is_variable ? unquoted(path) : ""));
    }
  }

  void port_command(const ShellCommand& command, MakeContext context) {
    const std::string_view name = last_part(command.name());
    if (!name.empty() && port_make_probe(file_, command, context.rule)) return;
    if (command.compilers.any()) {
      if (commands_.port(makefile_, command, context.rule)) return;
      context.reader = reader_among(command.compilers.nvcc, command.compilers.host);
      context.has_program = true;
    } else if (is_one_of(name, {"echo", "@echo", "printf", "$(ECHO)"})) {
      for (const MakeReference& reference : make_references(from_to(name, command.words.back())))
        port_reference(reference, context);
      return;
    } else if (is_one_of(name, {"make", "$(MAKE)", "${MAKE}"})) {
      port_given_variables(command.arguments(), context);
      return;
    } else if (report_toolkit_program(file_, command.name())) {
      return;
    } else {
      context.has_program = is_build_name("locator", name);
      context.reader = FlagReader::host;
      if (context.has_program || name == "grep") port_cudnn_probes(command.arguments());
      report_unknown_compiler(file_, scope_, command, context.rule);
      for (const std::string_view word : command.arguments()) {
        if (!context.has_program && names_nvcc(word))
          file_.report(build_step_kind, word, "the port cannot tell how nvcc is used here");
      }
    }
    port_words(command.words, context);
  }

  void port_shell(std::string_view text, const MakeContext& context) {
    const std::vector<std::string_view> words = make_words(text);
    for (const ShellCommand& command : scope_.commands(words)) port_command(command, context);
  }

  /// `$(addprefix -Xcompiler ,...)` and `$(addprefix -gencode=,...)`.
  bool port_prefixed(const MakeReference& reference) {
    std::string_view prefix = reference.substitute;
    std::string list = fmt::format("$({})", reference.variable);
    if (is_one_of(reference.function, {"addprefix", "patsubst"}) &&
        reference.arguments.size() > 1) {
      prefix = reference.arguments[reference.arguments.size() - 2];
      list = trim(reference.arguments.back());
    }
    prefix = trim(prefix);
    const std::string_view name = flag_name(prefix.substr(0, prefix.find(' ')));
    if (name == "-Xcompiler") {
      const bool is_in_file = reference.variable.empty();
      file_.replace(
          reference.text,
          unwrapped_reference(file_, is_in_file ? trim(reference.arguments.back()) : list, rules_));
    } else if (is_one_of(name, {"-gencode", "-arch", "-code"}) &&
               is_telltale(prefix.substr(0, prefix.find(' ')), "")) {
      file_.remove(reference.text);
    }
    return file_.is_replaced(reference.text);
  }

  void port_reference(const MakeReference& reference, MakeContext context) {
    context = context.deeper();
    if (context.depth > max_build_nesting || port_prefixed(reference)) return;
    const std::string_view function = reference.function;
    if (function.empty()) {
      file_.replace(reference.text, rules_.spell(reference.text));
    } else if (function == "shell") {
      port_shell(reference.arguments[0], {.depth = context.depth});
    } else if (function == "eval") {
      for (const MakeLine& line : parse_makefile(reference.arguments[0])) port(line, context.depth);
    } else if (is_one_of(function, {"findstring", "filter", "filter-out", "subst", "patsubst"})) {
      port_pattern(reference, context);
    } else if (is_one_of(function, {"info", "warning", "error"})) {
      for (const MakeReference& inner : make_references(reference.arguments[0]))
        port_reference(inner, context);
    } else {
      context.has_program |= function == "wildcard";
      if (function == "wildcard") port_cudnn_probes(make_words(reference.arguments[0]));
      for (const std::string_view argument : reference.arguments) port_text(argument, context);
    }
  }

  /// What is searched for must change as the text that is searched does.
  void port_pattern(const MakeReference& reference, MakeContext context) {
    const std::string_view pattern = trim(reference.arguments[0]);
    const std::string_view searched = trim(reference.arguments.back());
    if (pattern == "nvcc" && scope_.compilers_in(searched).nvcc) {
      file_.replace(pattern, reference.function == "findstring" ? "hipcc" : "%hipcc");
    } else if (is_telltale(pattern, "") && make_words(pattern).size() == 1) {
      const PortedFlag flag = port_flag(file_, pattern, "", FlagReader::nvcc, rules_);
      if (!flag.words.empty()) file_.replace(pattern, join(flag.words, " "));
    }
    for (const MakeReference& inner : make_references(pattern)) port_reference(inner, context);
    for (const std::string_view argument : MakeWords(reference.arguments).subspan(1))
      port_text(argument, context);
  }

  void port_word(std::string_view word, const MakeContext& context) {
    const std::string_view bare = unquoted(word);
    std::optional<std::string_view> library;
    if (context.has_libraries || is_library_file(word)) library = port_library(file_, word, word);
    if (library) {
      set_word(word, library->empty() || context.has_libraries ? std::string(*library)
                                                               : fmt::format("-l{}", *library));
    } else if (context.has_program && names_nvcc(word)) {
      file_.replace(word, std::string(make_hipcc));
    } else if (bare.size() > 2 && bare.starts_with('`') && bare.ends_with('`')) {
      port_shell(bare.substr(1, bare.size() - 2), {.depth = context.depth + 1});
    } else {
      file_.replace(word, port_paths(file_, word, rules_));
      for (const MakeReference& reference : make_references(word))
        port_reference(reference, context);
    }
  }

  void set_word(std::string_view word, std::string text) {
    if (text.empty()) {
      file_.remove(word);
    } else {
      file_.replace(word, std::move(text));
    }
  }

  void port_words(MakeWords words, MakeContext context) {
    if (context.reader == FlagReader::host && has_telltale(words) && context.rule == nullptr)
      context.reader = FlagReader::both;
    std::string previous;
    for (size_t i = 0; i < words.size(); ++i) {
      const bool has_next = i + 1 < words.size() && !is_shell_operator(words[i + 1]);
      PortedFlag flag =
          port_flag(file_, words[i], has_next ? words[i + 1] : "", context.reader, rules_);
      if (!flag.is_changed) {
        previous = words[i];
        port_word(words[i], context);
        if (flag.uses_next) port_word(words[++i], context);
        continue;
      }
      std::erase_if(flag.words, [&](std::string_view word) {
        return is_one_of(word, {"-g", "-c"}) && std::ranges::count(words, word) != 0;
      });
      // -lcuda and -lcudart have one twin.
      std::string text = join(flag.words, " ");
      const bool is_repeated = text == previous && text.starts_with("-l");
      previous = text;
      const std::string_view first = words[i];
      if (flag.uses_next) ++i;
      set_word(from_to(first, words[i]), is_repeated ? "" : std::move(text));
    }
  }

  void port_text(std::string_view text, const MakeContext& context) {
    if (context.depth <= max_build_nesting) port_words(make_words(text), context);
  }

  const MakeScope& scope_;
  const MakeCommands& commands_;
  const Makefile& makefile_;
  BuildFile& file_;
  const WordRules& rules_;
};

}  // namespace

void port_make_lines(const MakeScope& scope, const MakeCommands& commands,
                     const PortedUnits& units) {
  const WordRules rules{
      .syntax = BuildSyntax::make,
      .rocm = make_rocm,
      .is_toolkit =
          [&](std::string_view text) { return scope.is_toolkit(sole_make_variable(text)); },
      .spell =
          [&](std::string_view reference) {
            const std::string_view variable = sole_make_variable(reference);
            if (variable.empty() || scope.is_defined(variable)) return std::string(reference);
            if (is_build_name("nvcc variable", variable)) return std::string(make_hipcc);
            return std::string(scope.is_toolkit(variable) ? make_rocm : reference);
          },
      .values = [&](std::string_view reference) { return scope.expand(reference); },
      .is_shared = [](std::string_view) { return true; },
      .needs_cxx14 = units.below(scope.folder()).cxx14,
      .is_ported = std::ranges::any_of(scope.files, [](const Makefile* makefile) {
        return makefile->file->includes_helper(make_helper);
      })};
  for (const Makefile* makefile : scope.files) {
    MakeLines lines(scope, commands, *makefile, rules);
    for (const MakeLine& line : makefile->lines) lines.port(line, 0);
  }
  for (const Makefile* makefile : scope.callers) {
    MakeLines lines(scope, commands, *makefile, rules);
    for (const MakeLine& line : makefile->lines) {
      const VariableUses uses = scope.uses_of(line.variable);
      if (line.kind == MakeLineKind::assignment && uses.by_nvcc &&
          scope.is_inherited(line.variable))
        lines.port(line, 0);
    }
  }
}

}  // namespace crosswarp
