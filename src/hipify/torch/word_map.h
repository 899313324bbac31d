#pragma once

#include <bitset>
#include <string>
#include <string_view>

#include "port/names.h"

namespace crosswarp::hipify {

/// Replaces keys in one pass from left to right. The longest key wins.
class WordMap {
 public:
  enum class Match : uint8_t {
    words,  ///< A key never starts or ends inside a word.
    anywhere,
  };

  /// Of two entries with one key, the later wins.
  WordMap(Mappings entries, Match match);

  /// What `port` wrote, such as `crosswarp::cub::Sum`, stays.
  std::string apply(std::string_view text) const;

 private:
  const Mappings::value_type* longest_at(std::string_view text, size_t at) const;

  Mappings entries_;  ///< Sorted, which makes them a trie.
  std::bitset<1 << 16> starts_;
  Match match_;
};

}  // namespace crosswarp::hipify
