#include <stdexcept>

#include "graph/formats/ir_json.h"
#include "random_graph.h"
#include "stored_graphs.h"

namespace crosswarp::graph::test {
namespace agreement {
namespace {

/// Returns what `explain()` said of all the graphs.
std::string expect_agreement(uint64_t count, Arithmetic arithmetic, const Comparison& comparison,
                             const std::vector<std::string>& instruction_sets) {
  std::string explanations;
  const std::vector<uint64_t> seeds = test_seeds(count);
  for (const uint64_t seed : seeds) {
    const std::string& isa = instruction_sets[seed % instruction_sets.size()];
    const ScopedVariable cap("CROSSWARP_CPU_ISA", isa);
    SCOPED_TRACE("seed " + std::to_string(seed) + ", up to " + isa);
    try {
      GraphBuilder graph = random_graph(seed, arithmetic);
      EXPECT_TRUE(graph.agrees(comparison)) << (seeds.size() == 1 ? to_json(graph.ir) : "");
      explanations += graph.explanation;
    } catch (const std::logic_error& error) {
      ADD_FAILURE() << "the graph is not valid: " << error.what();
    }
  }
  return explanations;
}

}  // namespace

TEST(RandomGraphs, agree_between_the_cpu_back_end_and_the_reference) {
  constexpr uint64_t count = 80;
  const std::string explanations = expect_agreement(
      count, Arithmetic::rounded, {}, {"amx", "avx2", "avx512_bf16", "baseline", "avx512"});
  if (test_seeds(count).size() < count) return;
  // Agreement would prove nothing if every node had gone to the reference.
  for (const char* step : {": tiled_attention ", ": pointwise fuses", ": row_norm ", ": reduction ",
                           ": copy ", ": view "}) {
    EXPECT_NE(explanations.find(step), std::string::npos) << step;
  }
}

TEST(RandomGraphs, lose_no_precision_in_integers_and_doubles) {
  // Leaves room only for another order of summing doubles.
  expect_agreement(24, Arithmetic::exact, {.tolerance = 1e-12}, {"amx", "avx2"});
}

TEST(RandomGraphs, the_comparison_can_fail) {
  GraphBuilder g;
  const TensorPtr sines = g.pointwise(PointwiseMode::SIN, {g.fill_between(g.input({500}), 0, 9)});
  g.output(g.pointwise(PointwiseMode::TANH_FWD, {sines}));
  EXPECT_TRUE(g.agrees());
  EXPECT_FALSE(g.agrees({.tolerance = 0})) << "floats do not round as the reference's doubles do";
  EXPECT_FALSE(g.agrees({.explained = {"tiled_attention"}}));
}

}  // namespace agreement
}  // namespace crosswarp::graph::test
