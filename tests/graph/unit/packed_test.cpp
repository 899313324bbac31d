// Products whose weights the CPU back end packs once, against the reference.
#include <cmath>
#include <random>
#include <thread>

#include "graph/unit/each_isa.h"

namespace crosswarp::graph::test::packed {
namespace {

using enum DataType;
using Mode = PointwiseMode;

TensorPtr as_weights(const TensorPtr& tensor) {
  static uint64_t last_id = 0;
  tensor->weights_id = ++last_id;
  return tensor;
}

Dims channels_last(const Dims& dims) {
  return dims.size() == 4 ? strides_in_order(dims, {1, 3, 2, 0})
                          : strides_in_order(dims, {1, 2, 0});
}

TensorPtr convolve(GraphBuilder& g, const TensorPtr& x, const TensorPtr& w, const Dims& pre,
                   const Dims& post, const Dims& stride, const Dims& dilation,
                   ConvolutionMode mode = ConvolutionMode::CROSS_CORRELATION) {
  return g.add(Op::CONV_FPROP, {{"X", x}, {"W", w}}, "Y",
               {{"pre_padding", pre},
                {"post_padding", post},
                {"stride", stride},
                {"dilation", dilation},
                {"mode", named(mode)}});
}

class PackedWeights : public EachIsa {
 protected:
  int64_t between(int64_t low, int64_t high) { return low + bits_() % (high - low + 1); }
  bool one_in(int64_t count) { return between(1, count) == 1; }

  /// Half of them allow bf16 products. Their factors are multiples of 1/8, which lose nothing.
  GraphBuilder new_graph() {
    GraphBuilder g(FLOAT, FLOAT, bits_());
    g.ir.context.allows_bf16_products = one_in(2);
    return g;
  }
  TensorPtr factor(GraphBuilder& g, const Dims& dims, const Dims& strides) {
    std::vector<double> values(251);
    for (double& value : values) value = between(-8, 8) / 8.0;
    const DataType type = !one_in(5) ? FLOAT : one_in(2) ? HALF : BFLOAT16;
    return g.fill_with(g.input(dims, strides, type), values);
  }

  /// Both those that take one pass, and their near misses.
  void add_followers(GraphBuilder& g, TensorPtr value, size_t column_axis) {
    ASSERT_TRUE(g.validate());
    const Dims dims = value->dims, strides = value->strides;
    for (int64_t left = between(0, 4); left > 0; --left) {
      if (one_in(8)) g.output(value);
      Dims bias(dims.size(), 1);
      const size_t axis = one_in(6) ? dims.size() - 2 : column_axis;
      bias[axis] = dims[axis];
      const int64_t kind = between(0, 9);
      if (kind < 3) value = g.pointwise(Mode::ADD, {value, g.input(bias)});
      if (kind >= 3 && kind < 6) value = g.pointwise(Mode::ADD, {g.input(dims, strides), value});
      if (kind == 6) value = g.pointwise(Mode::RELU_FWD, {value});
      if (kind == 7) value = g.pointwise(Mode::RELU_FWD, {value}, {{"relu_upper_clip", 0.5}});
      if (kind == 8) value = g.pointwise(Mode::GELU_FWD, {value});
      if (kind == 9) value = g.pointwise(Mode::ADD, {value, value});
    }
    g.output(value, FLOAT, one_in(6) ? row_major_strides(dims) : strides);
  }

  static ::testing::AssertionResult runs_on(GraphBuilder& g, const std::string& engine) {
    return g.agrees({.explained = {"step 1: " + engine}, .tolerance = 2e-5, .every_plan = false});
  }

 private:
  std::mt19937 bits_{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
};

TEST_P(PackedWeights, matmuls_in_any_layout_with_any_followers) {
  for (int round = 0; round < 24; ++round) {
    GraphBuilder g = new_graph();
    const int64_t batch = between(1, 2), m = between(1, round % 3 == 0 ? 70 : 7);
    const int64_t n = between(1, 140), k = between(1, round % 6 == 1 ? 900 : 40);
    const Dims a_strides =
        one_in(4) ? Dims{m * k, 1, m} : Dims{m * (k + 3) + between(0, 1), k + 3, 1};
    const TensorPtr a = factor(g, {batch, m, k}, a_strides);
    const TensorPtr b = factor(g, {1, k, n}, one_in(2) ? Dims{1, 1, k} : Dims{1, n + 1, 1});
    add_followers(g, g.add(Op::MATMUL, {{"A", a}, {"B", as_weights(b)}}, "C"), 2);
    ASSERT_TRUE(runs_on(g, "packed_product")) << "round " << round;
  }
}

TEST_P(PackedWeights, convolutions_with_any_window) {
  for (int round = 0; round < 24; ++round) {
    GraphBuilder g = new_graph();
    Dims x{between(1, 2), between(1, 19)}, w{between(1, 70), x[1]}, pre, post, stride, dilation;
    const bool is_one_pixel = one_in(3);
    for (int64_t axes = one_in(4) ? 1 : 2; axes > 0; --axes) {
      w.push_back(is_one_pixel ? 1 : between(1, 3));
      dilation.push_back(one_in(3) ? 2 : 1);
      stride.push_back(one_in(3) ? 2 : 1);
      pre.push_back(one_in(is_one_pixel ? 6 : 2) ? between(1, 3) : 0);
      post.push_back(one_in(is_one_pixel ? 6 : 2) ? between(1, 2) : 0);
      x.push_back((w.back() - 1) * dilation.back() + between(1, 5));
    }
    const TensorPtr images = factor(g, x, one_in(4) ? Dims{} : channels_last(x));
    const TensorPtr filter = as_weights(factor(g, w, one_in(2) ? Dims{} : channels_last(w)));
    const auto mode = one_in(4) ? ConvolutionMode::CONVOLUTION : ConvolutionMode::CROSS_CORRELATION;
    add_followers(g, convolve(g, images, filter, pre, post, stride, dilation, mode), 1);
    ASSERT_TRUE(runs_on(g, "packed_product")) << "round " << round;
  }
}

TEST_P(PackedWeights, tall_products_take_several_blocks_of_rows) {
  for (int round = 0; round < 4; ++round) {
    GraphBuilder g = new_graph();
    g.ir.context.allows_bf16_products = round % 2 == 1;
    const Dims x{2, 3, 11, 13};
    const TensorPtr w = as_weights(factor(g, {66, 3, 1 + round / 2, 1}, {}));
    const TensorPtr images = factor(g, x, channels_last(x));
    add_followers(g, convolve(g, images, w, {0, 0}, {0, 0}, {1, 1}, {1, 1}), 1);
    ASSERT_TRUE(runs_on(g, "packed_product")) << "round " << round;
  }
}

TEST_P(PackedWeights, winograd_over_several_blocks_and_strips) {
  GraphBuilder g;
  const Dims x{3, 32, 9, 10};
  const TensorPtr y =
      convolve(g, g.input(x, channels_last(x)), as_weights(g.input({128, 32, 3, 3})), {1, 1},
               {1, 1}, {1, 1}, {1, 1});
  g.output(g.pointwise(Mode::RELU_FWD, {g.pointwise(Mode::ADD, {y, g.input({1, 128, 1, 1})})}));
  EXPECT_TRUE(runs_on(g, "packed_winograd"));
}

INSTANTIATE_TEST_SUITE_P(Isas, PackedWeights,
                         ::testing::Values("avx2", "avx512", "avx512_bf16", "amx"), EachIsa::name);

/// Rows of ones, times weights that all have one value.
class Layer {
 public:
  static constexpr int64_t width = 96;

  Layer(int64_t rows, uint64_t weights_id, bool allows_bf16 = false,
        std::shared_ptr<KernelCache> cache = nullptr)
      : rows_(rows) {
    GraphBuilder g;
    const TensorPtr a = g.input({1, rows, width}), b = g.input({1, width, width});
    b->weights_id = weights_id;
    a->uid = 1;
    b->uid = 2;
    g.output(g.add(Op::MATMUL, {{"A", a}, {"B", b}}, "C"))->uid = 3;
    graph.context() = g.ir.context;
    graph.context().backend = "cpu";
    graph.context().allows_bf16_products = allows_bf16;
    graph.set_kernel_cache(std::move(cache));
    graph.add(g.ir.nodes[0]);
    EXPECT_TRUE(graph.build({Heuristic::A}));
  }

  bool packs() const { return graph.explain().find("weights packed once") != std::string::npos; }

  /// The value that the product took the weights to have.
  float weight_seen(float given) const {
    std::vector<float> a(rows_ * width, 1), b(width * width, given), c(rows_ * width);
    const Buffer buffers[] = {{1, a.data()}, {2, b.data()}, {3, c.data()}};
    EXPECT_TRUE(graph.execute({buffers, 3}));
    return c.back() / width;
  }

  Graph graph;

 private:
  int64_t rows_;
};

class WeightsId : public ::testing::Test {
 protected:
  static constexpr uint64_t id = uint64_t{1} << 40;
  void SetUp() override {
    if (!Layer(1, id).packs()) GTEST_SKIP() << "this processor has no vector instructions";
  }
};

// It breaks the id's promise, to see which copy is read.
TEST_F(WeightsId, one_copy_serves_all_shapes_and_dies_with_the_last_graph) {
  {
    const Layer first(1, id), second(50, id), other(1, id + 1);
    EXPECT_EQ(first.weight_seen(2), 2);
    EXPECT_EQ(second.weight_seen(3), 2);
    EXPECT_EQ(other.weight_seen(4), 4);
  }
  EXPECT_EQ(Layer(1, id).weight_seen(5), 5);
}

TEST_F(WeightsId, without_one_the_weights_may_change) {
  const Layer layer(4, 0);
  EXPECT_EQ(layer.graph.explain().find("packed_product"), std::string::npos);
  EXPECT_EQ(layer.weight_seen(2), 2);
  EXPECT_EQ(layer.weight_seen(3), 3);
}

TEST_F(WeightsId, neither_warming_up_nor_a_kernel_cache_mixes_up_weights) {
  const auto cache = std::make_shared<KernelCache>();
  const Layer first(4, id, false, cache), second(4, id + 1, false, cache);
  EXPECT_TRUE(first.graph.warm_up());
  EXPECT_EQ(first.weight_seen(2), 2);
  EXPECT_EQ(second.weight_seen(3), 3);
}

TEST_F(WeightsId, only_a_graph_that_allows_it_rounds_to_bf16) {
  constexpr float fine = 1 + 0x1p-10F;
  const Layer rounding(4, id, true), exact(4, id);
  const bool has_bf16 = rounding.graph.explain().find("in BFLOAT16") != std::string::npos;
  EXPECT_EQ(rounding.weight_seen(fine), has_bf16 ? 1 : fine);
  EXPECT_EQ(exact.weight_seen(fine), fine);
}

TEST_F(WeightsId, threads_may_race_to_the_first_run) {
  const Layer layer(40, id);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] { EXPECT_EQ(layer.weight_seen(2), 2); });
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::packed
