// The headers that most units share, and their commonest instantiations. See targets.cmake.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

namespace crosswarp::precompiled {

template <class Json>
std::string use_json(const std::string& text) {
  Json json = Json::parse(text);
  json["key"] = Json{{"a", 1}, {"b", text}};
  return json.dump() + json.at("key").template get<std::string>();
}

inline std::string use_all(const std::string& text) {
  std::vector<std::string> words{text};
  words.push_back(use_json<nlohmann::json>(text) + use_json<nlohmann::ordered_json>(text));
  std::ranges::sort(words);
  return fmt::format("{}{}", words[0], std::filesystem::path(text).string());
}

}  // namespace crosswarp::precompiled
