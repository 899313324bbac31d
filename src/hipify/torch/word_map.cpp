#include "hipify/torch/word_map.h"

#include <algorithm>

#include "hipify/words.h"

namespace crosswarp::hipify {
namespace {

/// The first two bytes.
size_t start_code(std::string_view text) {
  return static_cast<unsigned char>(text[0]) << 8 |
         (text.size() > 1 ? static_cast<unsigned char>(text[1]) : 0);
}

constexpr std::string_view own_prefix = "crosswarp";

/// Past `crosswarp::cub::Sum` or `crosswarp/cooperative_groups.h`; `at` for anything else.
size_t end_of_own_name(std::string_view text, size_t at) {
  if (!text.substr(at).starts_with(own_prefix)) return at;
  size_t end = at + own_prefix.size();
  if (text.substr(end, 1) == "/") return end_of_word(text, end + 1);
  while (text.substr(end, 2) == "::") end = end_of_word(text, end + 2);
  return end == at + own_prefix.size() ? at : end;
}

}  // namespace

WordMap::WordMap(Mappings entries, Match match) : match_(match) {
  std::vector<std::pair<std::string_view, size_t>> order;
  order.reserve(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i].first.empty()) order.emplace_back(entries[i].first, i);
  }
  std::ranges::sort(order);
  entries_.reserve(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const std::string_view key = order[i].first;
    if (i + 1 < order.size() && order[i + 1].first == key) continue;
    for (size_t next = 0; next < (key.size() == 1 ? 256 : 1); ++next)
      starts_.set(start_code(key) + next);
    entries_.push_back(std::move(entries[order[i].second]));
  }
  starts_.set(start_code(own_prefix));
}

const Mappings::value_type* WordMap::longest_at(std::string_view text, size_t at) const {
  const Mappings::value_type* longest = nullptr;
  std::span<const Mappings::value_type> left = entries_;
  for (size_t length = 0; !left.empty() && at + length < text.size();) {
    const auto byte = [&](const Mappings::value_type& entry) {
      return static_cast<unsigned char>(entry.first[length]);
    };
    const auto wanted = static_cast<unsigned char>(text[at + length]);
    if (byte(left.front()) != wanted || byte(left.back()) != wanted)
      left = std::ranges::equal_range(left, wanted, {}, byte);
    const size_t end = at + ++length;
    if (left.empty() || left.front().first.size() != length) continue;
    const bool splits_word =
        end < text.size() && is_word_byte(text[end - 1]) && is_word_byte(text[end]);
    if (match_ == Match::anywhere || !splits_word) longest = &left.front();
    left = left.subspan(1);
  }
  return longest;
}

std::string WordMap::apply(std::string_view text) const {
  std::string out;
  out.reserve(text.size() + text.size() / 16);
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    if (starts_[start_code(text.substr(at))]) {
      if (const size_t end = end_of_own_name(text, at); end != at) {
        at = end;
        continue;
      }
      if (const Mappings::value_type* entry = longest_at(text, at)) {
        out.append(text.substr(copied, at - copied)).append(entry->second);
        copied = at += entry->first.size();
        continue;
      }
    }
    at = match_ == Match::words && is_word_byte(text[at]) ? end_of_word(text, at) : at + 1;
  }
  out.append(text.substr(copied));
  return out;
}

}  // namespace crosswarp::hipify
