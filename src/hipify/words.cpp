#include "hipify/words.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace crosswarp::hipify {

size_t find_part(std::string_view text, std::string_view part, size_t from) {
  // Sixteen places at a time are ruled out by the first and the last byte.
  using Block = char __attribute__((vector_size(16)));
  const auto block_at = [&](size_t at) {
    Block block;
    std::memcpy(&block, text.data() + at, sizeof block);
    return block;
  };
  for (; from + part.size() + sizeof(Block) <= text.size(); from += sizeof(Block)) {
    const auto hits =
        (block_at(from) == part.front()) & (block_at(from + part.size() - 1) == part.back());
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(hits);
    if ((halves[0] | halves[1]) == 0) continue;
    const size_t found = text.substr(from, sizeof(Block) + part.size() - 1).find(part);
    if (found != std::string_view::npos) return from + found;
  }
  return text.find(part, from);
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
