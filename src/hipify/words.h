// Both hipify interfaces work on words of plain text, so that comments and strings change too.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace crosswarp::hipify {

/// Bytes past ASCII count as letters, so a name is never cut out of a longer word.
inline bool is_word_byte(char byte) {
  static constexpr auto table = [] {
    std::array<bool, 256> is_word{};
    for (int c = 0; c < 256; ++c) {
      is_word[c] = c >= 128 || c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
                   (c >= 'A' && c <= 'Z');
    }
    return is_word;
  }();
  return table[static_cast<unsigned char>(byte)];
}

inline size_t end_of_word(std::string_view text, size_t at) {
  while (at < text.size() && is_word_byte(text[at])) ++at;
  return at;
}

inline bool starts_word(std::string_view text, size_t at) {
  return at == 0 || !is_word_byte(text[at - 1]);
}

inline size_t skip_blanks(std::string_view text, size_t at) {
  return std::min(text.find_first_not_of(" \t", at), text.size());
}

/// Whether a `(` comes next.
inline bool is_called(std::string_view text, size_t end) {
  return text.substr(skip_blanks(text, end)).starts_with('(');
}

/// Like `find`, but many times quicker on source code. `part` is not empty.
size_t find_part(std::string_view text, std::string_view part, size_t from = 0);

/// The first place where `word` stands alone, or npos.
size_t find_word(std::string_view text, std::string_view word, size_t from = 0);

std::string replace_all(std::string_view text, std::string_view part, std::string_view by);

}  // namespace crosswarp::hipify
