// The words that a Makefile's text may come to hold.
#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/make_scope.h"

namespace crosswarp {

class MakeScope::Expansion {
 public:
  Expansion(const MakeScope& scope, const MakeLine* rule, bool is_certain)
      : scope_(scope), rule_(rule), is_certain_(is_certain) {}

  void add(std::string_view text, int depth = 0) {
    if (depth > max_build_nesting) return;
    for (const std::string_view word : make_words(text)) {
      const std::vector<MakeReference> references = make_references(word);
      // In $(FOLDER)/$(NAME), the last reference says what kind of file it is.
      const bool ends_in_reference = !references.empty() && !word.starts_with('-') &&
                                     unquoted(word).ends_with(references.back().text);
      if (rule_ != nullptr && is_one_of(word, {"$<", "$^", "$+", "$?", "$(<)", "$(^)"})) {
        add_prerequisites(contains(word, "<"), depth);
      } else if (ends_in_reference && (!is_certain_ || references.back().text == word)) {
        add_reference(references.back(), depth + 1);
      } else {
        words.push_back(unquoted(word));
      }
    }
  }

  std::vector<std::string_view> words;

 private:
  void add_prerequisites(bool first_only, int depth) {
    const MakeLine& rule = *rule_;
    Expansion inner(scope_, nullptr, false);
    inner.add(rule.prerequisites, depth);
    // An old suffix rule, such as .cu.o, has its source's suffix in its name.
    if (rule.prerequisites.empty() && rule.targets.starts_with('.'))
      inner.words.push_back(rule.targets.substr(0, rule.targets.find('.', 1)));
    for (auto [each, end] = scope_.prerequisites_.equal_range(rule.targets);
         !first_only && !contains(rule.targets, "%") && each != end; ++each) {
      if (each->second != rule.prerequisites) inner.add(each->second, depth);
    }
    if (first_only && inner.words.size() > 1) inner.words.resize(1);
    words.insert(words.end(), inner.words.begin(), inner.words.end());
  }

  void add_variable(std::string_view variable, int depth) {
    if (!seen_.insert(variable).second) return;
    std::span<const Definition> definitions = scope_.definitions_of(variable);
    for (size_t i = definitions.size(); is_certain_ && i-- > 0;) {
      if (definitions[i].appends) continue;
      definitions = definitions.subspan(i);
      break;
    }
    for (const Definition& definition : definitions) {
      if (!is_certain_ || !definition.is_conditional) add(definition.value, depth);
    }
  }

  void add_reference(const MakeReference& reference, int depth) {
    if (!reference.substitute.empty()) {
      if (!is_certain_) add(reference.substitute, depth);
    } else if (!reference.variable.empty()) {
      add_variable(reference.variable, depth);
    } else if (is_certain_ || reference.arguments.empty()) {
      return;
    } else if (is_one_of(reference.function, {"patsubst", "subst"}) &&
               reference.arguments.size() == 3 && contains(reference.arguments[1], ".")) {
      add(reference.arguments[1], depth);
    } else if (is_one_of(reference.function, {"addsuffix", "wildcard", "filter"})) {
      add(reference.arguments[0], depth);
    } else if (reference.function == "shell") {
      if (trim(reference.arguments[0]).starts_with("find ") ||
          trim(reference.arguments[0]).starts_with("ls "))
        add(reference.arguments[0], depth);
    } else {
      for (const std::string_view argument : passed_arguments(reference)) add(argument, depth);
    }
  }

  const MakeScope& scope_;
  const MakeLine* rule_;
  bool is_certain_;
  std::set<std::string_view> seen_;
};

MakeWords passed_arguments(const MakeReference& reference) {
  const MakeWords all = reference.arguments;
  const std::string_view function = reference.function;
  if (all.empty() || is_one_of(function, {"shell", "eval", "info", "warning", "error", "origin",
                                          "flavor", "words", "file", "dir", "findstring"})) {
    return {};
  }
  if (is_one_of(function, {"if", "call"})) return all.subspan(1);
  return function == "or" ? all : all.last(1);
}

std::vector<std::string_view> MakeScope::expand(std::string_view text, const MakeLine* rule) const {
  Expansion expansion(*this, rule, false);
  expansion.add(text);
  return std::move(expansion.words);
}

std::vector<std::string_view> MakeScope::expand_certain(std::string_view text) const {
  Expansion expansion(*this, nullptr, true);
  expansion.add(text);
  return std::move(expansion.words);
}

}  // namespace crosswarp
