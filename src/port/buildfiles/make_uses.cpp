// Follows each compiler's arguments back to the variables that they come from.
#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/make_scope.h"
#include "port/buildfiles/word_port.h"

namespace crosswarp {

bool has_telltale(MakeWords words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (is_telltale(words[i], i + 1 < words.size() ? words[i + 1] : "")) return true;
  }
  return false;
}

VariableUses MakeScope::uses_of(std::string_view variable) const {
  const auto found = uses_.find(variable);
  return found == uses_.end() ? VariableUses() : found->second;
}

void MakeScope::use_variable(std::string_view variable, Use use, int depth) {
  if (std::exchange(uses_[variable].*use, true)) return;
  for (const Definition& definition : definitions_of(variable))
    use_words(make_words(definition.value), use, depth);
}

void MakeScope::use_reference(const MakeReference& reference, Use use, int depth) {
  const std::string_view prefix =
      reference.function == "addprefix" ? trim(reference.arguments[0])
      : reference.function == "patsubst" && reference.arguments.size() == 3
          ? trim(reference.arguments[1])
          : reference.substitute;
  if (is_one_of(prefix, {"-l", "-l%"})) {
    use = &VariableUses::as_libraries;
  } else if (flag_name(prefix.substr(0, prefix.find(' '))) == "-Xcompiler") {
    use = &VariableUses::by_host;
  } else if (prefix.starts_with('-')) {
    return;
  }
  if (!reference.variable.empty()) use_variable(reference.variable, use, depth);
  if (reference.function == "call") use_variable(trim(reference.arguments[0]), use, depth);
  for (const std::string_view argument : passed_arguments(reference))
    use_words(make_words(argument), use, depth);
}

void MakeScope::use_words(MakeWords words, Use use, int depth) {
  if (depth > max_build_nesting) return;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string_view text = words[i];
    Use own = use;
    if (text.starts_with('-')) {
      const std::string_view next = i + 1 < words.size() ? words[i + 1] : "";
      if (!contains(text, "$") && !contains(next, "$")) continue;
      const NvccFlag flag = match_flag(text, next);
      if (flag.uses_next) ++i;
      if (flag.option == nullptr) continue;
      text = flag.value;
      if (flag.option->value == FlagValue::libraries) {
        own = &VariableUses::as_libraries;
      } else if (flag.option->value == FlagValue::host) {
        own = &VariableUses::by_host;
      } else {
        continue;
      }
    }
    for (const MakeReference& reference : make_references(text))
      use_reference(reference, own, depth + 1);
  }
}

/// `text` is run by a shell.
void MakeScope::find_uses_in(std::string_view text, int depth) {
  const std::vector<std::string_view> words = make_words(text);
  for (const ShellCommand& command : commands(words)) {
    if (!command.compilers.any()) continue;
    const MakeWords all = command.words.subspan(command.program);
    use_words(all.first(1), &VariableUses::as_program, depth);
    if (command.compilers.nvcc) use_words(all, &VariableUses::by_nvcc, depth);
    if (command.compilers.host) use_words(all, &VariableUses::by_host, depth);
  }
}

void MakeScope::find_uses() {
  for (const Makefile* makefile : files) {
    for (const MakeLine& line : makefile->lines) {
      if (line.kind == MakeLineKind::recipe) find_uses_in(line.value, 0);
      if (line.kind != MakeLineKind::assignment) continue;
      if (has_telltale(make_words(line.value)) || contains(line.variable, "NVCC"))
        use_variable(line.variable, &VariableUses::by_nvcc, 0);
      if (is_build_name("nvcc variable", line.variable))
        use_variable(line.variable, &VariableUses::as_program, 0);
    }
  }
  // Make's built-in rules, and those of the Makefiles that this one runs.
  for (const auto& [compiler, flags] : {std::pair("$(CC)", "CFLAGS"), {"$(CXX)", "CXXFLAGS"}}) {
    const Compilers compilers = compilers_in(compiler);
    if (!compilers.nvcc) continue;
    use_variable(sole_make_variable(compiler), &VariableUses::as_program, 0);
    for (const std::string_view variable : {flags, "CPPFLAGS", "LDFLAGS", "LDLIBS"}) {
      if (uses_of(variable).by_host) continue;
      use_variable(variable, &VariableUses::by_nvcc, 0);
      if (compilers.host) use_variable(variable, &VariableUses::by_host, 0);
    }
  }
}

}  // namespace crosswarp
