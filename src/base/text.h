#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  for (const std::string_view each : words) {
    // Rules mostly compare single characters, for which a call to memcmp is slow.
    if (each.size() == word.size() && (word.empty() || each[0] == word[0]) &&
        (word.size() == 1 || each == word))
      return true;
  }
  return false;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Removes the text up to and including the first `separator`, and returns it without that.
inline std::string_view take_until(std::string_view& text, char separator) {
  const size_t at = text.find(separator);
  const std::string_view head = text.substr(0, at);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + 1);
  return head;
}

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// "a, b or c".
std::string with_or(std::span<const std::string> words);

/// Changes only ASCII's letters.
std::string lower_case(std::string_view text);

/// The whole of `text` as a number, or nothing.
std::optional<uint64_t> parse_unsigned(std::string_view text, int base = 10);

/// "1 file", "2 files".
std::string counted(size_t count, std::string_view noun);

/// The candidate that `word` is most likely a misspelling of; empty if none is close.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

/// Matches a path as .gitignore does: `*` and `?` stay within a folder, `**` crosses folders, a
/// pattern without a slash matches at any depth, and a matching folder matches all below it.
bool matches_glob(std::string_view pattern, std::string_view path);

/// Valid UTF-8 is kept, and every other byte is read as Latin-1.
std::string to_utf8(std::string_view bytes);

/// The number of characters in valid UTF-8.
size_t count_characters(std::string_view utf8);

void append_utf8(std::string& out, uint32_t code_point);

}  // namespace crosswarp
