#include "select/tables.h"

#include <algorithm>

#include "base/text.h"

namespace crosswarp::selection {

void for_each_row_of(std::string_view table, Profile profile,
                     const std::function<void(Row)>& visit) {
  for_each_row(resource("data/select/" + std::string(table)), [&](Row row) {
    if (row[1] == "both" || row[1] == to_string(profile)) visit(row);
  });
}

Words names_in(std::string_view list, Profile profile) {
  Words names;
  for_each_row_of("names.tsv", profile, [&](Row row) {
    if (row[0] == list) std::ranges::move(words_of(row[2]), std::back_inserter(names));
  });
  return names;
}

std::map<std::string, std::string> attention_backends(Profile profile) {
  std::map<std::string, std::string> backends;
  for_each_row_of("backends.tsv", profile, [&](Row row) {
    std::string path = row[2].starts_with('.') ? "vllm.v1.attention.backends" : "";
    if (row[2] != "-") path += row[2];
    backends.emplace(row[0], std::move(path));
  });
  return backends;
}

Words words_of(std::string_view list) {
  Words words;
  if (list.empty()) return words;
  for (size_t count = std::ranges::count(list, ',') + 1; count > 0; --count) {
    words.emplace_back(trim(take_until(list, ',')));
  }
  return words;
}

bool is_among(std::string_view word, const Words& words) {
  return std::ranges::find(words, word) != words.end();
}

std::string suggestion(std::string_view word, const Words& candidates) {
  Words lower(candidates.size());
  std::ranges::transform(candidates, lower.begin(), lower_case);
  const std::vector<std::string_view> views(lower.begin(), lower.end());
  const std::string wanted = lower_case(word);
  std::string_view best = wanted.empty() ? "" : nearest(wanted, views);
  constexpr size_t shortest_part = 3;
  if (best.empty() && wanted.size() >= shortest_part) {
    for (const std::string_view each : views) {
      if (contains(each, wanted) && (best.empty() || each.size() < best.size())) best = each;
    }
  }
  return best.empty() ? "" : candidates[std::ranges::find(views, best) - views.begin()];
}

std::string help_with(std::string_view word, const Words& candidates, std::string_view otherwise) {
  const std::string near = suggestion(word, candidates);
  return (near.empty() ? "" : "did you mean " + near + "? ") + std::string(otherwise);
}

}  // namespace crosswarp::selection
