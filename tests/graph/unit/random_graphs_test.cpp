#include "graph/formats/ir_json.h"
#include "random_graph.h"
#include "stored_graphs.h"

namespace crosswarp::graph::test {

TEST(RandomGraphs, agree_between_the_cpu_back_end_and_the_reference) {
  const std::vector<uint64_t> seeds = test_seeds(200);
  for (const uint64_t seed : seeds) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    try {
      GraphBuilder graph = random_graph(seed);
      EXPECT_TRUE(graph.agrees()) << (seeds.size() == 1 ? to_json(graph.ir) : "");
    } catch (const std::logic_error& error) {
      ADD_FAILURE() << "the graph is not valid: " << error.what();
    }
  }
}

}  // namespace crosswarp::graph::test
