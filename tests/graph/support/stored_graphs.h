// What must hold for any stored graph, for the property test and the fuzzer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::graph::test {

/// 1 to `count`, unless CROSSWARP_TEST_SEEDS names one seed, or a range such as 1-5000.
std::vector<uint64_t> test_seeds(uint64_t count);

/// The JSON of a random graph. For an odd seed, what validation inferred is left out.
std::string stored_random_graph(uint64_t seed);

/// Each four bytes of `edits` change one value of the JSON, drop one line, or cut the text short.
std::string edited(std::string json, std::string_view edits);

enum class Fate : uint8_t { unreadable, invalid, built, ran, broke_a_promise };

struct Verdict {
  Fate fate;
  std::string message;
};

/// Loads and builds the graph, and runs it if it is small. Each refusal must say why, and what was
/// read must be written and read again unchanged. The sanitizers watch for the rest.
Verdict try_stored_graph(std::string_view bytes);

}  // namespace crosswarp::graph::test
