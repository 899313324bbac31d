#include "hipify/words.h"

#include <cstring>

namespace crosswarp::hipify {

size_t find_part(std::string_view text, std::string_view part, size_t from) {
  if (from >= text.size()) return std::string_view::npos;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

size_t find_word(std::string_view text, std::string_view word, size_t from) {
  size_t at = find_part(text, word, from);
  while (at != std::string_view::npos &&
         !(starts_word(text, at) && end_of_word(text, at + word.size()) == at + word.size())) {
    at = find_part(text, word, at + 1);
  }
  return at;
}

std::string replace_all(std::string_view text, std::string_view part, std::string_view by) {
  std::string out;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    out.append(text.substr(0, at)).append(by);
    text.remove_prefix(at + part.size());
  }
  return out.append(text);
}

}  // namespace crosswarp::hipify
