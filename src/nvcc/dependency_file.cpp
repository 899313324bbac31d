#include "nvcc/dependency_file.h"

#include <set>

#include "base/text.h"

namespace crosswarp {
namespace {

std::string escaped_for_make(std::string_view file) {
  std::string escaped;
  for (const char byte : file) {
    if (byte == ' ' || byte == '#') escaped += '\\';
    if (byte == '$') escaped += '$';
    escaped += byte;
  }
  return escaped;
}

}  // namespace

Words read_dependencies(std::string_view text) {
  Words files;
  std::set<std::string> seen;
  std::string word;
  bool is_past_targets = false;
  for (size_t at = 0; at <= text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (is_one_of(pair, {"\\ ", "\\#", "$$"})) {
      word += text[++at];
    } else if (pair.empty() || pair == "\\\n" || pair[0] == ' ' || pair[0] == '\n') {
      if (is_past_targets && !word.empty() && seen.insert(word).second) files.push_back(word);
      is_past_targets = !pair.starts_with('\n') && (is_past_targets || word.ends_with(':'));
      if (pair == "\\\n") ++at;
      word.clear();
    } else {
      word += pair[0];
    }
  }
  return files;
}

std::string dependency_rule(const Words& targets, const Words& files, bool has_phony_targets) {
  Words names;
  for (const std::string& target : targets) {
    // CMake has escaped its targets already.
    names.push_back(contains(target, "\\") || contains(target, "$") ? target
                                                                    : escaped_for_make(target));
  }
  std::string rule = join(names, " ") + " : ";
  names.clear();
  for (const std::string& file : files) names.push_back(escaped_for_make(file));
  rule += join(names, " \\\n    ") + "\n";
  for (size_t i = 1; has_phony_targets && i < names.size(); ++i) rule += "\n" + names[i] + ":\n";
  return rule;
}

}  // namespace crosswarp
