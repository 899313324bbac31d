#include "port/buildfiles/cmake_variables.h"

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/word_port.h"

namespace crosswarp {
namespace {

constexpr CMakeUses as_compile_options{.as_options = true, .for_all_languages = true};

CMakeUses uses_by_name(std::string_view variable) {
  if (variable.starts_with("CMAKE_CUDA_FLAGS")) return {.by_nvcc = true, .in_string = true};
  if (variable.starts_with("CUDA_NVCC_FLAGS")) return {.by_nvcc = true};
  if (variable.starts_with("CMAKE_") && contains(variable, "_FLAGS"))
    return {.by_host = true, .in_string = true};
  return {};
}

std::vector<CMakeSpan> assignment_spans(const CMakeCommand& command) {
  const size_t count = command.arguments.size();
  const auto into = [&](size_t variable, size_t first, size_t end) {
    return CMakeSpan{.first = first, .end = end, .variable = command.argument(variable)};
  };
  const std::string_view verb = command.argument(0);
  if (command.name == "set" || command.name == "foreach")
    return {into(0, 1, std::min(command.find("CACHE"), command.find("PARENT_SCOPE")))};
  if (command.name == "separate_arguments") return {into(0, 2, count)};
  if (command.name == "list" && verb == "JOIN") return {into(3, 1, 3)};
  if (command.name == "list") {
    CMakeSpan span = into(1, 2, count);
    span.is_pattern = !is_one_of(verb, {"APPEND", "PREPEND", "INSERT"});
    return {span};
  }
  if (verb == "JOIN") return {into(2, 1, 2), into(2, 3, count)};
  if (is_one_of(verb, {"APPEND", "PREPEND", "CONCAT"})) {
    CMakeSpan span = into(1, 2, count);
    span.uses.in_string = true;
    return {span};
  }
  if (verb != "REPLACE") return {};
  std::vector<CMakeSpan> spans{into(3, 1, 2), into(3, 2, 3), into(3, 4, count)};
  spans[0].is_pattern = true;
  for (CMakeSpan& span : spans) span.is_one_value = true;
  return spans;
}

std::vector<CMakeSpan> property_spans(const CMakeCommand& command) {
  const size_t count = command.arguments.size();
  const bool is_single = command.name == "set_property";
  std::vector<CMakeSpan> spans;
  for (size_t at = command.find(is_single ? "PROPERTY" : "PROPERTIES") + 1; at + 1 < count;
       at += is_single ? count : 2) {
    const std::string_view name = command.argument(at);
    CMakeSpan span{.first = at + 1, .end = is_single ? count : at + 2, .is_one_value = !is_single};
    if (name.ends_with("COMPILE_OPTIONS")) span.uses = as_compile_options;
    span.uses.in_string = name.ends_with("_FLAGS");
    span.uses.as_libraries = name.ends_with("LINK_LIBRARIES");
    span.uses.as_languages = is_one_of(name, {"LANGUAGE", "LINKER_LANGUAGE"});
    spans.push_back(span);
  }
  return spans;
}

std::vector<CMakeSpan> program_spans(const CMakeCommand& command) {
  std::vector<CMakeSpan> spans(1);
  for (size_t at = 0; at < command.arguments.size(); ++at) {
    const std::string_view word = command.argument(at);
    const bool is_keyword =
        is_one_of(word, {"COMMAND", "DEPENDS", "OUTPUT", "COMMENT", "VERBATIM", "MAIN_DEPENDENCY",
                         "WORKING_DIRECTORY", "BYPRODUCTS", "DEPFILE", "IMPLICIT_DEPENDS",
                         "COMMAND_EXPAND_LISTS", "SOURCES", "USES_TERMINAL"}) ||
        word.ends_with("_VARIABLE") || word.starts_with("OUTPUT_") || word.starts_with("ERROR_");
    if (is_keyword) spans.push_back({.first = at + 1, .is_command = word == "COMMAND"});
    spans.back().end = at + 1;
  }
  return spans;
}

std::vector<CMakeSpan> plain_spans(const CMakeCommand& command) {
  const std::string_view name = command.name;
  const size_t count = command.arguments.size();
  if (is_one_of(name, {"set", "list", "string", "foreach", "separate_arguments"}))
    return assignment_spans(command);
  if (name.starts_with("set_") && contains(name, "propert")) return property_spans(command);
  if (is_one_of(name, {"add_custom_command", "add_custom_target", "execute_process"}))
    return program_spans(command);
  if (is_one_of(name, {"message", "option", "if", "elseif", "else", "endif", "while", "file",
                       "function", "macro", "add_subdirectory", "add_test"})) {
    return {};
  }
  if (name.starts_with("cuda_")) {
    const size_t options = command.find("OPTIONS");
    return {{.end = options}, {.first = options, .end = count, .uses = {.by_nvcc = true}}};
  }
  if (is_one_of(name, {"check_compiler_flag", "check_linker_flag", "check_source_compiles",
                       "check_source_runs", "check_language"})) {
    const bool has_flag = name.ends_with("_flag") && command.argument(0) == "CUDA";
    return {
        {.end = 1, .uses = {.as_languages = true}},
        {.first = 1, .end = has_flag ? 2U : 1U, .uses = {.by_nvcc = true}, .is_one_value = true}};
  }
  CMakeSpan span{.first = name.starts_with("target_") || name == "project" ? 1U : 0U, .end = count};
  if (name.ends_with("_compile_options") || name == "add_definitions")
    span.uses = as_compile_options;
  span.uses.as_libraries = name.ends_with("link_libraries");
  span.uses.as_languages = is_one_of(name, {"project", "enable_language"});
  return {span};
}

bool holds_telltale(std::span<const CMakeWord> words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].has_own_language &&
        is_telltale(words[i].text, i + 1 < words.size() ? words[i + 1].text : "")) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool CMakeUses::add(const CMakeUses& other) {
  bool is_new = false;
  for (bool CMakeUses::* use :
       {&CMakeUses::by_nvcc, &CMakeUses::by_host, &CMakeUses::in_string, &CMakeUses::as_options,
        &CMakeUses::for_all_languages, &CMakeUses::as_libraries, &CMakeUses::as_languages}) {
    is_new |= other.*use && !(this->*use);
    this->*use |= other.*use;
  }
  return is_new;
}

CMakeVariables::CMakeVariables(std::span<const CMakeFile> files) {
  for (const CMakeFile& file : files) {
    for (const CMakeCommand& command : file.script.commands) note(command);
  }
  for (const CMakeFile& file : files) {
    for (const CMakeCommand& command : file.script.commands) {
      for (const CMakeSpan& span : spans_of(command)) {
        const std::vector<CMakeWord> words = cmake_words(command, span.first, span.end);
        const CMakeUses& uses = span.uses;
        if (!span.variable.empty() && uses_[span.variable].add(uses))
          spread(words_[span.variable], uses_[span.variable], 0);
        spread(words, uses, 0);
      }
    }
  }
}

void CMakeVariables::note(const CMakeCommand& command) {
  if (command.name.ends_with("add_library")) targets_.insert(command.argument(0));
  const auto is_compiler = [&](const CMakeArgument& each) { return is_nvcc(each.text); };
  if (is_one_of(command.name, {"find_program", "set"}) && !command.arguments.empty() &&
      std::any_of(command.arguments.begin() + 1,
                  command.name == "set" && command.arguments.size() > 2
                      ? command.arguments.begin() + 2
                      : command.arguments.end(),
                  is_compiler)) {
    compilers_.insert(command.argument(0));
  }
  for (const CMakeSpan& span : plain_spans(command)) {
    if (span.variable.empty() || span.is_pattern) continue;
    std::vector<CMakeWord>& words = words_[span.variable];
    for (const CMakeWord& word : cmake_words(command, span.first, span.end)) words.push_back(word);
  }
}

void CMakeVariables::spread(std::span<const CMakeWord> words, const CMakeUses& uses, int depth) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (contains(words[i].text, "${"))
      spread(words[i], i > 0 ? words[i - 1].text : "", uses, depth);
  }
}

void CMakeVariables::spread(const CMakeWord& word, std::string_view previous, CMakeUses uses,
                            int depth) {
  if (word.has_own_language) {
    uses.by_nvcc = word.is_for_cuda;
    uses.by_host = !word.is_for_cuda;
    uses.for_all_languages = false;
  }
  const bool is_value = previous.starts_with('-') && match_flag(previous, word.text).uses_next;
  if (is_value || word.text.starts_with('-')) {
    if (flag_name(is_value ? previous : word.text) != "-Xcompiler") return;
    uses = {.by_nvcc = true, .in_string = true};
  }
  for (const std::string_view variable : cmake_references(word.text)) {
    const auto words = words_.find(variable);
    if (uses_[variable].add(uses) && words != words_.end() && depth < max_build_nesting)
      spread(words->second, uses, depth + 1);
  }
}

std::vector<CMakeSpan> CMakeVariables::spans_of(const CMakeCommand& command) const {
  std::vector<CMakeSpan> spans = plain_spans(command);
  for (CMakeSpan& span : spans) {
    span.end = std::min(span.end, command.arguments.size());
    span.uses.add(uses_by_name(span.variable));
    if (const auto known = uses_.find(span.variable); known != uses_.end())
      span.uses.add(known->second);
    span.uses.by_nvcc |= span.is_command
                             ? is_nvcc(command.argument(span.first))
                             : holds_telltale(cmake_words(command, span.first, span.end));
  }
  std::erase_if(spans, [](const CMakeSpan& span) { return span.first >= span.end; });
  return spans;
}

std::vector<std::string_view> CMakeVariables::values(std::string_view text) const {
  std::vector<std::string_view> found;
  std::vector<std::string_view> left = cmake_references(text);
  for (std::set<std::string_view> seen; !left.empty();) {
    const auto words = words_.find(left.back());
    left.pop_back();
    if (words == words_.end() || !seen.insert(words->first).second) continue;
    for (const CMakeWord& word : words->second) {
      found.push_back(word.text);
      for (const std::string_view variable : cmake_references(word.text)) left.push_back(variable);
    }
  }
  return found;
}

bool CMakeVariables::is_shared(std::string_view text) const {
  return std::ranges::any_of(cmake_references(text), [&](std::string_view variable) {
    const auto known = uses_.find(variable);
    return known != uses_.end() && (known->second.by_host || known->second.for_all_languages);
  });
}

bool CMakeVariables::is_nvcc(std::string_view word) const {
  const std::string_view variable = sole_cmake_variable(word);
  return names_nvcc(word) || is_build_name("cmake nvcc", variable) || compilers_.contains(variable);
}

}  // namespace crosswarp
