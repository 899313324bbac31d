#include "port/buildfiles/make_syntax.h"

#include "base/text.h"

namespace crosswarp {
namespace {

bool is_make_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

/// The length of the blank or the line continuation at `at`; 0 if there is neither.
size_t make_gap_at(std::string_view text, size_t at) {
  if (is_make_blank(text[at])) return 1;
  const std::string_view rest = text.substr(at);
  return rest.starts_with("\\\n") || rest.starts_with("\\\r\n") ? 2 : 0;
}

/// Unlike `trim`, this takes continuations too, and an empty result keeps its place in the text.
std::string_view without_gaps(std::string_view text) {
  while (!text.empty() && make_gap_at(text, 0) != 0) text.remove_prefix(make_gap_at(text, 0));
  while (!text.empty() && is_make_blank(text.back())) {
    text.remove_suffix(text.ends_with("\\\n") ? 2 : text.ends_with("\\\r\n") ? 3 : 1);
  }
  return text;
}

/// The end of the reference that starts at `at`, or else just past that character.
size_t past_reference(std::string_view text, size_t at) {
  if (text[at] != '$' || at + 1 == text.size()) return at + 1;
  const char open = text[at + 1];
  if (open != '(' && open != '{') return at + 1;
  const char close = open == '(' ? ')' : '}';
  size_t depth = 0;
  for (size_t end = at + 1; end < text.size(); ++end) {
    if (text[end] == open) ++depth;
    if (text[end] == close && --depth == 0) return end + 1;
  }
  return text.size();
}

/// The first of `marks` that is neither escaped nor in a reference; the size if there is none.
size_t find_mark(std::string_view text, std::string_view marks) {
  for (size_t at = 0; at < text.size(); at = past_reference(text, at)) {
    if (marks.find(text[at]) != std::string_view::npos) return at;
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
  }
  return text.size();
}

std::string_view take_logical_line(std::string_view& text) {
  size_t end = 0;
  for (; end < text.size() && text[end] != '\n'; ++end) {
    if (text[end] == '\\') end += text.substr(end + 1).starts_with("\r\n") ? 2 : 1;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return line;
}

std::string_view leading_word(std::string_view text) {
  return text.substr(0, text.find_first_of(" \t\r\n("));
}

std::string_view without_modifiers(std::string_view text) {
  while (is_one_of(leading_word(text), {"export", "override", "private"}))
    text = without_gaps(text.substr(leading_word(text).size()));
  return text;
}

/// Fills in `line` if `text` is an assignment.
bool read_assignment(std::string_view text, MakeLine& line) {
  text = without_modifiers(text);
  const size_t mark = find_mark(text, ":=");
  const size_t equals = text.find_first_not_of(':', mark);
  if (equals == std::string_view::npos || text[equals] != '=') return false;
  const bool has_sign = mark == equals && mark > 0 && contains("?+!", text.substr(mark - 1, 1));
  const size_t start = has_sign ? mark - 1 : mark;
  const std::string_view name = without_gaps(text.substr(0, start));
  if (name.empty() || find_mark(name, " \t") != name.size()) return false;
  line = {.kind = MakeLineKind::assignment,
          .variable = name,
          .assigner = text.substr(start, equals + 1 - start),
          .value = without_gaps(text.substr(equals + 1))};
  return true;
}

class MakeParser {
 public:
  std::vector<MakeLine> run(std::string_view text) && {
    while (!text.empty()) {
      const std::string_view line = take_logical_line(text);
      const std::string_view first = leading_word(without_gaps(line));
      const size_t known = lines_.size();
      if (line.starts_with('\t') && is_in_rule_ && first != "endef") {
        add_recipe(line);
      } else {
        add_statement(without_gaps(line.substr(0, find_mark(line, "#"))));
      }
      for (size_t i = known; i < lines_.size(); ++i)
        lines_[i].is_conditional |= open_conditions_ > 0 || !defines_.empty();
    }
    return std::move(lines_);
  }

 private:
  void add_recipe(std::string_view command) {
    command = without_gaps(command);
    // In a define, a leading dash may as well begin a flag.
    while (command.starts_with('@') || command.starts_with('+') ||
           (command.starts_with('-') && (is_in_rule_ || command.starts_with("-$")))) {
      command = without_gaps(command.substr(1));
    }
    if (command.empty() || command.starts_with('#')) return;
    MakeLine line = is_in_rule_ ? rule_ : MakeLine();
    line.kind = MakeLineKind::recipe;
    line.variable = defines_.empty() ? std::string_view() : defines_.back();
    line.value = command;
    lines_.push_back(line);
  }

  bool add_directive(std::string_view text) {
    text = without_modifiers(text);
    const std::string_view keyword = leading_word(text);
    const std::string_view rest = without_gaps(text.substr(keyword.size()));
    if (is_one_of(keyword, {"ifeq", "ifneq", "ifdef", "ifndef"})) ++open_conditions_;
    if (keyword == "endif") --open_conditions_;
    if (keyword == "else") {
      if (rest.starts_with("if") && add_directive(rest)) --open_conditions_;
    } else if (is_one_of(keyword, {"ifeq", "ifneq"})) {
      lines_.push_back({.kind = MakeLineKind::condition, .value = rest});
    } else if (is_one_of(keyword, {"include", "-include", "sinclude"}) && !contains(rest, " = ")) {
      lines_.push_back({.kind = MakeLineKind::include, .value = rest});
    } else if (keyword == "define") {
      defines_.push_back(rest.substr(0, find_mark(rest, " \t:+?=")));
      is_in_rule_ = false;
    } else if (keyword == "endef") {
      if (!defines_.empty()) defines_.pop_back();
      is_in_rule_ = false;
    } else {
      return is_one_of(keyword, {"ifdef", "ifndef", "endif", "vpath", "undefine", "unexport"});
    }
    return true;
  }

  void add_rule(std::string_view text, size_t colon) {
    std::string_view rest = text.substr(std::min(text.find_first_not_of(':', colon), text.size()));
    const size_t semicolon = find_mark(rest, ";");
    if (MakeLine line;
        find_mark(rest, "=") < semicolon && read_assignment(without_gaps(rest), line)) {
      line.is_conditional = true;
      lines_.push_back(line);
      return;
    }
    const std::string_view recipe = rest.substr(std::min(semicolon + 1, rest.size()));
    rest = rest.substr(0, semicolon);
    // A static pattern rule has its prerequisites after a second colon.
    if (const size_t second = find_mark(rest, ":"); second < rest.size())
      rest.remove_prefix(second + 1);
    rule_ = {.kind = MakeLineKind::rule,
             .value = without_gaps(rest),
             .targets = without_gaps(text.substr(0, colon)),
             .prerequisites = without_gaps(rest.substr(0, find_mark(rest, "|")))};
    lines_.push_back(rule_);
    is_in_rule_ = true;
    add_recipe(recipe);
  }

  void add_statement(std::string_view text) {
    if (text.empty() || add_directive(text)) return;
    is_in_rule_ = false;
    const size_t colon = find_mark(text, ":\"'");
    if (MakeLine line; read_assignment(text, line)) {
      lines_.push_back(line);
    } else if (colon < text.size() && text[colon] == ':') {
      add_rule(text, colon);
    } else if (!defines_.empty()) {
      add_recipe(text);
    } else {
      lines_.push_back({.value = text});
    }
  }

  std::vector<MakeLine> lines_;
  std::vector<std::string_view> defines_;
  MakeLine rule_;
  bool is_in_rule_ = false;
  int open_conditions_ = 0;
};

size_t shell_operator_at(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("&&") || rest.starts_with("||")) return 2;
  return contains(";|()", rest.substr(0, 1)) ? 1 : 0;
}

size_t past_make_word(std::string_view text, size_t at) {
  while (at < text.size() && make_gap_at(text, at) == 0 && shell_operator_at(text, at) == 0) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'' || letter == '`') {
      const std::string_view rest = text.substr(at + 1);
      const size_t close = find_mark(rest, {&letter, 1});
      at += close == rest.size() ? 1 : close + 2;
    } else {
      at = letter == '\\' ? std::min(at + 2, text.size()) : past_reference(text, at);
    }
  }
  return at;
}

/// The last argument of a function takes any further commas.
size_t most_arguments(std::string_view function) {
  if (is_one_of(function, {"call", "or", "and"})) return SIZE_MAX;
  if (is_one_of(function, {"if", "foreach", "subst", "patsubst", "wordlist"})) return 3;
  if (is_one_of(function,
                {"addprefix", "addsuffix", "filter", "filter-out", "findstring", "join", "word"}))
    return 2;
  const bool takes_one = is_one_of(
      function, {"shell",    "eval",     "strip",    "sort",    "dir",       "notdir",   "suffix",
                 "basename", "wildcard", "realpath", "abspath", "firstword", "lastword", "words",
                 "info",     "warning",  "error",    "origin",  "flavor",    "value",    "file"});
  return takes_one ? 1 : 0;
}

void read_reference(std::string_view inside, MakeReference& reference) {
  const std::string_view head = inside.substr(0, find_mark(inside, " \t:"));
  std::string_view rest = inside.substr(std::min(head.size() + 1, inside.size()));
  if (head.size() == inside.size() || inside[head.size()] == ':') {
    reference.variable = head;
    reference.substitute = rest.substr(std::min(find_mark(rest, "=") + 1, rest.size()));
    return;
  }
  const size_t most = most_arguments(head);
  reference.function = most == 0 ? "shell" : head;
  if (most == 0) rest = inside;
  for (size_t comma = 0;
       reference.arguments.size() + 1 < most && (comma = find_mark(rest, ",")) < rest.size();) {
    reference.arguments.push_back(rest.substr(0, comma));
    rest.remove_prefix(comma + 1);
  }
  reference.arguments.push_back(rest);
}

}  // namespace

std::vector<MakeLine> parse_makefile(std::string_view text) { return MakeParser().run(text); }

std::vector<std::string_view> make_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t at = 0; at < text.size();) {
    if (const size_t gap = make_gap_at(text, at)) {
      at += gap;
      continue;
    }
    const size_t mark = shell_operator_at(text, at);
    words.push_back(text.substr(at, mark != 0 ? mark : past_make_word(text, at) - at));
    at += words.back().size();
  }
  return words;
}

bool is_shell_operator(std::string_view word) {
  return !word.empty() && shell_operator_at(word, 0) == word.size();
}

std::vector<MakeReference> make_references(std::string_view text) {
  std::vector<MakeReference> references;
  for (size_t at = text.find('$'); at < text.size();) {
    const size_t end = past_reference(text, at);
    if (end > at + 2 && (text[end - 1] == ')' || text[end - 1] == '}')) {
      const size_t start = at > 0 && text[at - 1] == '$' ? at - 1 : at;
      MakeReference& reference = references.emplace_back();
      reference.text = text.substr(start, end - start);
      read_reference(text.substr(at + 2, end - at - 3), reference);
    }
    at = text.find('$', end);
  }
  return references;
}

std::string_view sole_make_variable(std::string_view word) {
  if (!word.starts_with('$')) return {};
  const std::vector<MakeReference> references = make_references(word);
  const bool is_sole = references.size() == 1 && references[0].text.size() == word.size();
  return is_sole && references[0].substitute.empty() ? references[0].variable : std::string_view();
}

}  // namespace crosswarp
