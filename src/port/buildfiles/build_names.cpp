#include "port/buildfiles/build_names.h"

#include <map>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp {

std::optional<std::string_view> build_name(std::string_view kind, std::string_view name) {
  using Names = std::vector<std::pair<std::string_view, std::string_view>>;
  static const auto table = [] {
    std::map<std::string_view, Names> kinds;
    for_each_row(resource("data/build_names.tsv"), [&](Row row) {
      for (const std::string_view each : split(row[1], ' '))
        kinds[row[0]].emplace_back(each, row[2]);
    });
    return kinds;
  }();
  for (const auto& [pattern, value] : table.at(kind)) {
    if (matches_name(pattern, name)) return value;
  }
  return std::nullopt;
}

bool matches_name(std::string_view pattern, std::string_view name) {
  if (pattern.starts_with('*')) return name.ends_with(pattern.substr(1));
  if (pattern.ends_with('*')) return name.starts_with(pattern.substr(0, pattern.size() - 1));
  return name == pattern;
}

std::string_view unquoted(std::string_view word) {
  for (const std::string_view quote : {"\"", "'", "\\\""}) {
    if (word.starts_with(quote) && word.size() >= 2 * quote.size() &&
        word.find(quote, quote.size()) == word.size() - quote.size()) {
      return word.substr(quote.size(), word.size() - 2 * quote.size());
    }
  }
  return word;
}

bool names_nvcc(std::string_view word) {
  word = unquoted(word);
  if (!word.ends_with("nvcc") || word.starts_with('-') || contains(word, "=")) return false;
  word.remove_suffix(4);
  return word.empty() || word.ends_with('/') || word.ends_with(')') || word.ends_with('}');
}

}  // namespace crosswarp
