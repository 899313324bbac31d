#include <gtest/gtest.h>

#include <random>

#include "hipify/hipify_properties.h"
#include "hipify/words.h"

namespace crosswarp::hipify {
namespace {

std::string random_mix(std::mt19937& random, const std::vector<std::string_view>& pieces,
                       size_t most) {
  std::string text;
  for (size_t count = random() % most; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(hipify, keeps_the_lines_of_any_text) {
  const std::vector<std::string_view> pieces = split(
      " |\n|\r\n|;|,|(|)|[|]|{|}|<|>|<<<|>>>|>>>(|<< <|>> >|::|##|.|k|1|\"|/* c */|// c\n|k<<<g, "
      "b|k<<<g,b>>>(x)|\n#define M |\n#if 1\n|\n#endif\n|\n#include <cuda.h>\n|#include \"|cub|"
      "thrust::|cuda| cudaFree| cudaMemcpyToSymbol(| cuOccupancyMaxPotentialBlockSize(a,b,c,|"
      "std::max(| __global__| __shfl_sync(|\n#ifdef USE_ROCM\n|warpSize|\xe9",
      '|');
  std::mt19937 random(20260101);
  for (int round = 0; round < 1200; ++round) {
    const std::string text = random_mix(random, pieces, 30);
    ASSERT_EQ(properties::hipify_keeps_lines_and_finishes_launches(text), "")
        << testing::PrintToString(text);
  }
}

std::string replaced_by_trying_each_key(std::string_view text, const Mappings& entries,
                                        WordMap::Match match) {
  const auto splits_word = [&](size_t at) {
    return match == WordMap::Match::words && at > 0 && at < text.size() &&
           is_word_byte(text[at - 1]) && is_word_byte(text[at]);
  };
  std::string out;
  for (size_t at = 0; at < text.size();) {
    const Mappings::value_type* best = nullptr;
    for (const auto& entry : entries) {
      const std::string& key = entry.first;
      if (!key.empty() && text.substr(at).starts_with(key) && !splits_word(at) &&
          !splits_word(at + key.size()) && (best == nullptr || key.size() >= best->first.size())) {
        best = &entry;
      }
    }
    out += best == nullptr ? text.substr(at, 1) : best->second;
    at += best == nullptr ? 1 : best->first.size();
  }
  return out;
}

TEST(hipify, word_map_takes_the_longest_and_latest_key) {
  const std::vector<std::string_view> pieces = {"a", "b", "ab", ":", " ", "\xe9"};
  std::mt19937 random(20260102);
  for (int round = 0; round < 1000; ++round) {
    Mappings entries;
    for (int i = 0; i < 8; ++i)
      entries.emplace_back(random_mix(random, pieces, 4), std::to_string(i));
    const std::string text = random_mix(random, pieces, 30);
    const std::string part = "a" + random_mix(random, pieces, 4);
    ASSERT_EQ(find_part(text + text, part, round % 8), (text + text).find(part, round % 8));
    for (const auto match : {WordMap::Match::words, WordMap::Match::anywhere}) {
      ASSERT_EQ(WordMap(entries, match).apply(text),
                replaced_by_trying_each_key(text, entries, match))
          << testing::PrintToString(text) << testing::PrintToString(entries);
    }
  }
}

}  // namespace
}  // namespace crosswarp::hipify
