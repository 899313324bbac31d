#include "hipify/perl/tables.h"

#include <fnmatch.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp::hipify {
namespace {

std::unordered_map<std::string_view, std::string_view> first_two_columns(std::string_view path) {
  std::unordered_map<std::string_view, std::string_view> rows;
  for_each_row(resource(path), [&](Row row) { rows.emplace(row[0], row[1]); });
  return rows;
}

}  // namespace

std::string_view roc_twin(std::string_view cuda) {
  static const auto twins = first_two_columns("data/hipify/roc_names.tsv");
  const auto found = twins.find(cuda);
  return found == twins.end() ? "" : found->second;
}

bool is_shared_device_function(std::string_view name) {
  static const auto functions = first_two_columns("data/hipify/device_functions.tsv");
  return functions.contains(name);
}

History history_of(std::string_view cuda) {
  static const auto patterns = [] {
    std::vector<std::pair<std::string, History>> all;
    for_each_row(resource("data/hipify/history.tsv"), [&](Row row) {
      for (const std::string_view pattern : split(row[2], ' '))
        all.emplace_back(pattern,
                         History{row[0] == "-" ? "" : row[0], row[1] == "-" ? "" : row[1]});
    });
    return all;
  }();
  const std::string name(cuda);
  for (const auto& [pattern, history] : patterns) {
    // Comparing the plain start first spares most calls.
    const std::string_view start =
        std::string_view(pattern).substr(0, pattern.find_first_of("*?["));
    if (cuda.starts_with(start) && fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return history;
  }
  return {};
}

}  // namespace crosswarp::hipify
