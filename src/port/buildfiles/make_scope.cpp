// The values of variables, and the programs that commands run.
#include "port/buildfiles/make_scope.h"

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/masked_text.h"
#include "port/buildfiles/toolkit_paths.h"

namespace crosswarp {
namespace {

/// Knows g++, /usr/bin/g++-12 and aarch64-linux-gnu-g++.
Compilers host_compiler_named(std::string_view word) {
  for (const std::string_view part : split(last_part(word), '-')) {
    const std::optional<std::string_view> kind = build_name("host compiler", part);
    if (kind && !word.starts_with('-')) return {.host = true, .has_wrapper = *kind != "plain"};
  }
  return {};
}

bool sets_environment(std::string_view word) {
  const size_t end = word.find_first_of("=$/\"'-");
  return end != std::string_view::npos && end > 0 && word[end] == '=';
}

bool mentions_cuda(std::string_view name) {
  return contains(name, "CUDA") || contains(name, "cuda") || contains(name, "Cuda");
}

}  // namespace

MakeScope::MakeScope(std::vector<const Makefile*> makefiles, std::vector<const Makefile*> exporters)
    : files(std::move(makefiles)), callers(std::move(exporters)) {
  for (const Makefile* makefile : callers) {
    for (const MakeLine& line : makefile->lines) define(*makefile, line, 0);
  }
  auto inherited = std::exchange(definitions_, {});
  for (const Makefile* makefile : files) {
    for (const MakeLine& line : makefile->lines) {
      define(*makefile, line, 0);
      if (line.kind == MakeLineKind::rule) prerequisites_.emplace(line.targets, line.prerequisites);
    }
  }
  definitions_.merge(inherited);

  for (const auto& [variable, definitions] : definitions_) {
    for (const Definition& definition : definitions) {
      const std::string_view value = unquoted(definition.value);
      const std::string path = Masks(BuildSyntax::make).hide(value);
      const size_t root = toolkit_root_length(path);
      const bool is_outside = value.starts_with('/') || contains(value, "nvcc") ||
                              contains(value, "$(shell") || contains(value, "$(wildcard");
      if ((root != 0 && root + 1 >= path.size()) ||
          (is_outside && is_build_name("toolkit variable", variable))) {
        toolkits_.insert(variable);
      }
      for (const std::string_view word : make_words(value)) {
        if (!word.ends_with("/bin/nvcc")) continue;
        const std::string_view folder = sole_make_variable(word.substr(0, word.size() - 9));
        if (mentions_cuda(folder)) toolkits_.insert(folder);
      }
    }
  }
  find_uses();
}

void MakeScope::define(const Makefile& makefile, const MakeLine& line, int depth) {
  if (line.kind == MakeLineKind::assignment) {
    definitions_[line.variable].push_back({&makefile, line.value, line.is_conditional || depth > 0,
                                           line.assigner == "+=" || line.assigner == "?="});
  }
  if (depth == max_build_nesting) return;
  for (const MakeReference& reference : make_references(line.value)) {
    if (reference.function == "foreach" && reference.arguments.size() == 3) {
      definitions_[trim(reference.arguments[0])].push_back(
          {&makefile, reference.arguments[1], true, true});
    }
    for (const std::string_view argument : reference.arguments) {
      const std::vector<MakeLine> inner = reference.function == "eval"
                                              ? parse_makefile(argument)
                                              : std::vector<MakeLine>{{.value = argument}};
      for (const MakeLine& each : inner) define(makefile, each, depth + 1);
    }
  }
}

std::span<const MakeScope::Definition> MakeScope::definitions_of(std::string_view variable) const {
  const auto found = definitions_.find(variable);
  return found == definitions_.end() ? std::span<const Definition>() : found->second;
}

bool MakeScope::is_set_elsewhere(std::string_view variable, const Makefile& makefile) const {
  const std::span<const Definition> all = definitions_of(variable);
  return all.empty() || std::ranges::any_of(all, [&](const Definition& each) {
           return each.makefile != &makefile;
         });
}

bool MakeScope::is_inherited(std::string_view variable) const {
  const std::span<const Definition> all = definitions_of(variable);
  return !all.empty() && std::ranges::count(files, all.front().makefile) == 0;
}

bool MakeScope::is_toolkit(std::string_view variable) const {
  if (toolkits_.contains(variable)) return true;
  const std::span<const Definition> all = definitions_of(variable);
  if (all.empty()) return is_build_name("toolkit variable", variable);
  const std::string_view alias = sole_make_variable(all.back().value);
  return toolkits_.contains(alias) ||
         (!is_defined(alias) && is_build_name("toolkit variable", alias));
}

Compilers MakeScope::compilers_of(const MakeReference& reference, int depth) const {
  Compilers found;
  const std::string_view variable = reference.variable;
  if (!variable.empty()) {
    // The entry is made first, so a variable that refers to itself ends the search.
    if (const auto [known, is_new] = compilers_.try_emplace(variable); !is_new)
      return known->second;
    for (const Definition& definition : definitions_of(variable))
      found.add(command(make_words(definition.value), depth).compilers);
    if (!is_defined(variable)) {
      found = {is_build_name("nvcc variable", variable), is_build_name("host variable", variable),
               variable != "CC" && variable != "CXX"};
      found.has_wrapper &= found.host;
    }
    return compilers_[variable] = found;
  }
  const bool is_search = reference.function == "shell" && !contains(reference.text, "dirname");
  for (const std::string_view argument :
       is_search ? reference.arguments : passed_arguments(reference)) {
    const std::vector<std::string_view> words = make_words(argument);
    if (is_search && (words.empty() || !is_build_name("locator", words[0]))) continue;
    for (const std::string_view word : words) found.add(compilers_in(word, depth));
  }
  return found;
}

Compilers MakeScope::compilers_in(std::string_view word, int depth) const {
  word = unquoted(word);
  if (word.empty() || word.starts_with('-') || sets_environment(word) || depth > max_build_nesting)
    return {};
  if (names_nvcc(word)) return {.nvcc = true};
  const std::vector<MakeReference> references = make_references(word);
  if (references.empty()) return host_compiler_named(word);
  const std::string_view last = references.back().text;
  const std::string_view rest = word.substr(last.data() + last.size() - word.data());
  return rest.empty() ? compilers_of(references.back(), depth + 1)
                      : host_compiler_named(rest.substr(rest.starts_with('-') ? 1 : 0));
}

ShellCommand MakeScope::command(MakeWords words, int depth) const {
  ShellCommand command{words};
  for (; command.program < words.size(); ++command.program) {
    std::string_view word = words[command.program];
    if (word.starts_with('@')) word.remove_prefix(1);
    command.compilers = compilers_in(word, depth);
    // A variable such as $(QUIET) or $(CCACHE) may stand before the compiler.
    const bool may_precede = word.starts_with('$') &&
                             (word.ends_with(')') || word.ends_with('}')) &&
                             !is_one_of(sole_make_variable(word), {"MAKE", "HIPCC", "ECHO"});
    if (command.compilers.any() ||
        (!may_precede && !sets_environment(word) && !is_build_name("launcher", word))) {
      break;
    }
  }
  return command;
}

std::vector<ShellCommand> MakeScope::commands(MakeWords words) const {
  std::vector<ShellCommand> all;
  while (!words.empty()) {
    const size_t end = std::ranges::find_if(words, is_shell_operator) - words.begin();
    if (end > 0) all.push_back(command(words.first(end), 0));
    words = words.subspan(std::min(end + 1, words.size()));
  }
  return all;
}

bool MakeScope::is_whole_command(std::string_view value) const {
  const std::vector<std::string_view> words = make_words(value);
  const auto names_file = [](std::string_view word) { return is_one_of(word, {"-o", "$<", "$^"}); };
  return std::ranges::any_of(commands(words), [&](const ShellCommand& each) {
    return each.compilers.any() && std::ranges::any_of(each.arguments(), names_file);
  });
}

bool MakeScope::abbreviates_command(std::string_view variable) const {
  return std::ranges::any_of(definitions_of(variable),
                             [&](const Definition& each) { return is_whole_command(each.value); });
}

}  // namespace crosswarp
