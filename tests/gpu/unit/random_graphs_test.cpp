// Seeded random graphs around each operation, against the reference. CROSSWARP_TEST_SEEDS=7 runs
// one seed and shows its graph; 1-50 runs a range.
#include <array>

#include "cudnn_leeway.h"
#include "gpu_test.h"
#include "graph/formats/ir_json.h"
#include "random_graph.h"
#include "stored_graphs.h"

namespace crosswarp::graph::test::random_gpu_graphs {
namespace {

std::vector<Op> every_operation() {
  std::vector<Op> ops;
  while (!name_of(static_cast<Op>(ops.size())).empty()) ops.push_back(static_cast<Op>(ops.size()));
  return ops;
}

/// Each seed has its target. NVIDIA's come late, as ported source is five times as slow to compile.
std::string arch_for(uint64_t seed) {
  if (seed % 7 == 0) return seed % 2 == 0 ? "sm_90" : "sm_80";
  constexpr std::array archs{"gfx90a", "gfx942", "gfx1100"};
  return archs[seed % archs.size()];
}

void expect_agreement(uint64_t count, const std::function<GraphBuilder(uint64_t)>& make,
                      std::optional<double> tolerance = std::nullopt) {
  const std::vector<uint64_t> seeds = test_seeds(count);
  for (const uint64_t seed : seeds) {
    const ScopedArch arch(arch_for(seed));
    SCOPED_TRACE("seed " + std::to_string(seed) + " on " + arch_for(seed));
    GraphBuilder graph = make(seed);
    EXPECT_TRUE(graph.agrees({.tolerance = tolerance, .every_plan = false, .backend = "emulator"}))
        << (seeds.size() == 1 ? to_json(graph.ir) : "");
    EXPECT_EQ(graph.explanation.find(": reference runs"), std::string::npos) << graph.explanation;
  }
}

class RandomGraphsWith : public testing::TestWithParam<Op> {};

TEST_P(RandomGraphsWith, agree_with_the_reference) {
  expect_agreement(is_thorough() ? 14 : 2,
                   [](uint64_t seed) { return random_graph_with(GetParam(), seed); });
}

TEST_P(RandomGraphsWith, lose_no_precision_in_integers_and_doubles) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  // This leaves room only for another order of summing doubles.
  expect_agreement(
      3, [](uint64_t seed) { return random_graph_with(GetParam(), seed, Arithmetic::exact); },
      1e-12);
}

INSTANTIATE_TEST_SUITE_P(Each, RandomGraphsWith, testing::ValuesIn(every_operation()),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST(RandomMixedGraphs, agree_with_the_reference) {
  expect_agreement(is_thorough() ? 80 : 3, [](uint64_t seed) { return random_graph(seed); });
}

TEST(RandomMixedGraphs, lose_no_precision_in_integers_and_doubles) {
  expect_agreement(
      is_thorough() ? 24 : 2, [](uint64_t seed) { return random_graph(seed, Arithmetic::exact); },
      1e-12);
}

TEST(CudnnLeeway, overlooks_only_what_cudnn_leaves_open) {
  GraphBuilder g;
  const TensorPtr x = g.input({2, 1, 3, 1});
  const TensorPtr lengths = g.fill_with(g.input({2, 1, 1, 1}, {}, DataType::INT32), {1, 2});
  const TensorPtr o = g.output(g.add(
      Op::SDPA, {{"Q", x}, {"K", x}, {"V", x}, {"SEQ_LEN_Q", lengths}, {"SEQ_LEN_KV", lengths}},
      "O", {{"padding_mask", true}}));
  const Outcome<Results> expected = g.run("reference");
  ASSERT_TRUE(expected) << expected.error().message;
  Results actual = *expected;
  for (const int64_t at : offsets_of(*o))
    store_element(o->type, actual.buffers[o.get()].data(), at, 7);
  overlook_padded_rows(g.ir, *expected, actual);
  EXPECT_EQ(actual.values(o), (std::vector<double>{7, 0, 0, 7, 7, 0}));

  EXPECT_EQ(reason_not_to_compare_cudnn(g.ir), "");
  g.pointwise(PointwiseMode::NEG, {o});
  EXPECT_NE(reason_not_to_compare_cudnn(g.ir).find("another node"), std::string::npos);
  g.ir.nodes[0].attributes["dropout_probability"] = 0.5;
  EXPECT_NE(reason_not_to_compare_cudnn(g.ir).find("dropout"), std::string::npos);
}

}  // namespace
}  // namespace crosswarp::graph::test::random_gpu_graphs
