#include "port/buildfiles/cmake_syntax.h"

#include <cctype>

#include "base/text.h"
#include "port/buildfiles/build_file.h"

namespace crosswarp {
namespace {

bool is_cmake_blank(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

/// Just past the next `quote` that is not escaped, looking from `at`; npos if there is none.
size_t past_quote(std::string_view text, size_t at) {
  for (; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return std::string_view::npos;
}

class CMakeParser {
 public:
  explicit CMakeParser(std::string_view text) : text_(text) {}

  CMakeScript run() {
    CMakeScript script;
    int open_blocks = 0;
    while (skip_gaps()) {
      const size_t start = at_;
      while (at_ < text_.size() && is_cmake_name_letter(text_[at_])) ++at_;
      CMakeCommand command{.spelled_name = text_.substr(start, at_ - start)};
      // A template's @PLACEHOLDERS@ stand between commands.
      if (at_ == start) ++at_;
      if (command.spelled_name.empty() || !skip_gaps() || text_[at_] != '(') continue;
      if (!read_arguments(command)) {
        script.unfinished = command.spelled_name;
        break;
      }
      command.whole = text_.substr(start, at_ - start);
      for (const char letter : command.spelled_name)
        command.name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      const bool ends = command.name.starts_with("end");
      const bool is_block = is_one_of(std::string_view(command.name).substr(ends ? 3 : 0),
                                      {"if", "foreach", "while", "function", "macro", "block"});
      command.is_nested = open_blocks > 0;
      if (is_block) open_blocks += ends ? -1 : 1;
      script.commands.push_back(std::move(command));
    }
    return script;
  }

 private:
  /// The length of an opening `[[` or `[=[`; 0 if there is none here.
  size_t opening_bracket() const {
    if (at_ >= text_.size() || text_[at_] != '[') return 0;
    const size_t second = text_.find_first_not_of('=', at_ + 1);
    return second != std::string_view::npos && text_[second] == '[' ? second + 1 - at_ : 0;
  }

  size_t past_bracket(size_t length) const {
    const size_t close = text_.find(']' + std::string(length - 2, '=') + ']', at_ + length);
    return close == std::string_view::npos ? close : close + length;
  }

  /// False at the end of the text.
  bool skip_gaps() {
    while (at_ < text_.size() && (is_cmake_blank(text_[at_]) || text_[at_] == '#')) {
      if (text_[at_++] != '#') continue;
      const size_t bracket = opening_bracket();
      at_ = bracket != 0 ? past_bracket(bracket) : text_.find('\n', at_);
    }
    return at_ < text_.size();
  }

  size_t past_unquoted() const {
    size_t end = at_;
    while (end < text_.size() && !is_cmake_blank(text_[end]) &&
           !contains("()#", text_.substr(end, 1))) {
      if (text_[end] == '"') {
        end = past_quote(text_, end + 1);
      } else {
        end += text_[end] == '\\' ? 2 : 1;
      }
    }
    return end;
  }

  bool read_arguments(CMakeCommand& command) {
    ++at_;
    for (size_t depth = 1; skip_gaps();) {
      const char letter = text_[at_];
      if (letter == '(' || letter == ')') {
        ++at_;
        depth = letter == '(' ? depth + 1 : depth - 1;
        if (depth == 0) return true;
        continue;
      }
      const size_t fence = letter == '"' ? 1 : opening_bracket();
      const size_t end = fence == 0   ? past_unquoted()
                         : fence == 1 ? past_quote(text_, at_ + 1)
                                      : past_bracket(fence);
      if (end > text_.size()) return false;
      const std::string_view whole = text_.substr(at_, end - at_);
      command.arguments.push_back({whole, whole.substr(fence, whole.size() - 2 * fence)});
      at_ = end;
    }
    return false;
  }

  std::string_view text_;
  size_t at_ = 0;
};

/// The first of `marks` from `at` that no inner generator expression holds; else the size.
size_t find_outside_expressions(std::string_view text, size_t at, std::string_view marks) {
  for (size_t depth = 0; at < text.size(); ++at) {
    if (depth == 0 && contains(marks, text.substr(at, 1))) return at;
    if (text.substr(at).starts_with("$<")) ++depth;
    if (text[at] == '>' && depth > 0) --depth;
  }
  return text.size();
}

class WordSplitter {
 public:
  void add(std::string_view text, size_t argument) {
    for (size_t at = 0; at < text.size();) {
      if (const size_t gap = gap_at(text, at)) {
        if (text[at] == '>') guards_.pop_back();
        at += gap;
      } else if (const size_t guard = open_guard(text.substr(at))) {
        at += guard;
      } else {
        const size_t end = past_word(text, at);
        words.push_back({text.substr(at, end - at), argument, !guards_.empty(),
                         !guards_.empty() && guards_.back().is_for_cuda,
                         std::ranges::any_of(guards_, &Guard::asks_language)});
        at = end;
      }
    }
  }

  std::vector<CMakeWord> words;

 private:
  struct Guard {
    bool is_for_cuda;
    bool has_branches;
    bool asks_language;
  };

  size_t gap_at(std::string_view text, size_t at) const {
    const char letter = text[at];
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("\\\n") || rest.starts_with("\\\r")) return 2;
    if (rest.starts_with("SHELL:")) return 6;
    const bool ends_guarded =
        !guards_.empty() && (letter == '>' || (letter == ',' && guards_.back().has_branches));
    return is_cmake_blank(letter) || letter == ';' || ends_guarded ? 1 : 0;
  }

  /// The length of a `$<CONDITION:` that starts `text`; 0 if it starts otherwise.
  size_t open_guard(std::string_view text) {
    if (!text.starts_with("$<") || guards_.size() == max_build_nesting) return 0;
    const bool has_branches = text.starts_with("$<IF:");
    const size_t end = find_outside_expressions(text, 2, has_branches ? ",>" : ":>");
    if (end == text.size() || text[end] == '>') return 0;
    const std::string_view condition = text.substr(2, end - 2);
    if (!has_branches && !condition.starts_with('$') &&
        !is_one_of(condition, {"1", "BUILD_INTERFACE", "INSTALL_INTERFACE", "HOST_LINK",
                               "DEVICE_LINK", "LINK_ONLY"})) {
      return 0;
    }
    const bool names_cuda =
        contains(condition, "LANGUAGE:CUDA>") || contains(condition, "LANG_AND_ID:CUDA,NVIDIA");
    const bool is_exact =
        !has_branches && !contains(condition, "$<NOT:") && !contains(condition, "$<OR:");
    const bool is_inherited = !guards_.empty() && guards_.back().is_for_cuda;
    guards_.push_back({is_inherited || (names_cuda && is_exact), has_branches,
                       contains(condition, "_LANG") || contains(condition, "_COMPILER_ID")});
    return end + 1;
  }

  size_t past_word(std::string_view text, size_t at) const {
    while (at < text.size() && gap_at(text, at) == 0) {
      const std::string_view rest = text.substr(at);
      const size_t quote = rest.starts_with("\\\"") ? 2 : contains("\"'", rest.substr(0, 1));
      if (rest.starts_with("$<")) {
        at = find_outside_expressions(text, at + 2, ">") + 1;
      } else if (quote != 0) {
        const size_t close = rest.find(rest.substr(0, quote), quote);
        at += quote + (close == std::string_view::npos ? 0 : close);
      } else {
        at += rest[0] == '\\' ? 2 : 1;
      }
    }
    return std::min(at, text.size());
  }

  std::vector<Guard> guards_;
};

}  // namespace

bool is_cmake_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

size_t CMakeCommand::find(std::string_view keyword) const {
  return std::ranges::find(arguments, keyword, &CMakeArgument::text) - arguments.begin();
}

CMakeScript parse_cmake(std::string_view text) { return CMakeParser(text).run(); }

std::vector<CMakeWord> cmake_words(const CMakeCommand& command, size_t first, size_t end) {
  WordSplitter splitter;
  for (size_t i = first; i < std::min(end, command.arguments.size()); ++i)
    splitter.add(command.argument(i), i);
  return std::move(splitter.words);
}

std::vector<std::string_view> cmake_references(std::string_view text) {
  std::vector<std::string_view> names;
  for (size_t at = text.find("${"); at < text.size(); at = text.find("${", at)) {
    const size_t start = at += 2;
    while (at < text.size() && is_cmake_name_letter(text[at])) ++at;
    if (at < text.size() && text[at] == '}') names.push_back(text.substr(start, at - start));
  }
  return names;
}

std::string_view sole_cmake_variable(std::string_view word) {
  const std::vector<std::string_view> names = cmake_references(word);
  return names.size() == 1 && names[0].size() + 3 == word.size() ? names[0] : std::string_view();
}

}  // namespace crosswarp
