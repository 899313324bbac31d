// The engine for hipBLASLt, against the emulator's stand-in for it.
#include <dlfcn.h>

#include "gpu_test.h"

namespace crosswarp::graph::test::libraries {
namespace {

class Hipblaslt : public ::testing::Test {
 protected:
  void SetUp() override {
    if (is_emulated() && !dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL)) {
      GTEST_SKIP() << "the stand-in needs OpenBLAS (libopenblas0)";
    }
  }

  static TensorPtr product(GraphBuilder& g, const TensorPtr& a, const TensorPtr& b) {
    return g.add(Op::MATMUL, {{"A", a}, {"B", b}}, "C");
  }

  static auto agrees(GraphBuilder& g, const std::string& explained) {
    return g.agrees({.explained = {explained}, .every_plan = false, .backend = "emulator"});
  }

  /// The name of the plan that would be built first.
  static std::string first_plan(const GraphBuilder& g) {
    const ScopedVariable backend("CROSSWARP_BACKEND", "emulator");
    Graph graph;
    graph.context() = g.ir.context;
    for (const Node& node : g.ir.nodes) graph.add(node);
    EXPECT_TRUE(graph.build_operation_graph());
    EXPECT_TRUE(graph.create_plans({Heuristic::A}));
    return graph.plan_facts(0)->name;
  }

  ScopedVariable always_{"CROSSWARP_HIPBLASLT", "always"};
};

TEST_F(Hipblaslt, takes_each_order_of_each_matrix_with_gaps) {
  for (int order = 0; order < 8; ++order) {
    const auto strides = [&](int bit, int64_t rows, int64_t columns) {
      return (order >> bit & 1) != 0 ? Dims{200, 1, rows + 2} : Dims{200, columns + 1, 1};
    };
    GraphBuilder g(order % 3 == 0   ? DataType::FLOAT
                   : order % 3 == 1 ? DataType::HALF
                                    : DataType::BFLOAT16);
    g.output(product(g, g.input({2, 5, 7}, strides(0, 5, 7)), g.input({2, 7, 3}, strides(1, 7, 3))),
             order == 7 ? DataType::FLOAT : DataType::NOT_SET, strides(2, 5, 3));
    EXPECT_TRUE(agrees(g, "hipBLASLt's")) << order;
  }
}

TEST_F(Hipblaslt, takes_vectors_and_batches_that_one_stride_walks) {
  const std::pair<Dims, Dims> cases[] = {{{2, 3, 4, 5}, {1, 1, 5, 6}},
                                         {{1, 1, 4, 5}, {2, 3, 5, 6}},
                                         {{1, 1, 5}, {1, 5, 6}},
                                         {{3, 4, 5}, {3, 5, 1}},
                                         {{1, 4, 1}, {1, 1, 6}}};
  for (const auto& [a, b] : cases) {
    GraphBuilder g;
    g.output(product(g, g.input(a), g.input(b)));
    EXPECT_TRUE(agrees(g, "hipBLASLt's")) << to_text(a) << to_text(b);
  }
}

TEST_F(Hipblaslt, leaves_the_rest_to_generated_kernels) {
  const auto is_taken = [](const Dims& strides, const Dims& b, DataType type, bool has_epilogue) {
    GraphBuilder g;
    const TensorPtr c = product(g, g.input({2, 3, 4, 5}, strides, type), g.input(b));
    g.output(has_epilogue ? g.pointwise(PointwiseMode::RELU_FWD, {c}) : c);
    return first_plan(g) == "hipblaslt";
  };
  EXPECT_TRUE(is_taken({}, {2, 3, 5, 6}, DataType::FLOAT, false));
  EXPECT_FALSE(is_taken({}, {2, 3, 5, 6}, DataType::FLOAT, true));
  EXPECT_FALSE(is_taken({}, {2, 3, 5, 6}, DataType::HALF, false));
  EXPECT_FALSE(is_taken({}, {1, 3, 5, 6}, DataType::FLOAT, false));
  EXPECT_FALSE(is_taken({120, 40, 10, 2}, {2, 3, 5, 6}, DataType::FLOAT, false));
  const ScopedVariable never("CROSSWARP_HIPBLASLT", "never");
  EXPECT_FALSE(is_taken({}, {2, 3, 5, 6}, DataType::FLOAT, false));
}

}  // namespace
}  // namespace crosswarp::graph::test::libraries
