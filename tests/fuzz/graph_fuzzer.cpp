// Random bytes are seldom a graph, so they also serve as edits to one of 64 stored graphs.
#include <array>
#include <cstdlib>

#include "stored_graphs.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace crosswarp::graph::test;
  if (try_stored_graph({data, size}).fate == Fate::broke_a_promise) std::abort();
  if (size < 5) return 0;

  static std::array<std::string, 64> samples;
  const size_t seed = static_cast<unsigned char>(data[0]) % samples.size();
  if (samples[seed].empty()) samples[seed] = stored_random_graph(seed);
  const std::string json = edited(samples[seed], {data + 1, size - 1});
  if (try_stored_graph(json).fate == Fate::broke_a_promise) std::abort();
  return 0;
}
