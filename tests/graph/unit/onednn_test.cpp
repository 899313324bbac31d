// The CPU back end's matrix products and convolutions, against the reference. The seeded tests draw
// other graphs with --gtest_random_seed=N.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "graph/unit/graph_builder.h"

namespace crosswarp::graph::test::onednn {
namespace {

using enum DataType;
using Mode = PointwiseMode;

class Dice {
 public:
  explicit Dice(int seed) : bits_(seed + 1000 * GTEST_FLAG_GET(random_seed)) {}

  int64_t between(int64_t low, int64_t high) { return low + bits_() % (high - low + 1); }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// Row-major, or with `other_fastest` as the fastest axis, or in any order and with gaps.
  Dims strides(const Dims& dims, size_t other_fastest) {
    std::vector<size_t> order(dims.size());
    std::iota(order.rbegin(), order.rend(), 0);
    const int64_t kind = between(0, 4);
    if (kind >= 2) {
      std::erase(order, other_fastest);
      order.insert(order.begin(), other_fastest);
    }
    if (kind == 4) std::swap(order[between(0, 1)], order[between(1, std::ssize(dims) - 1)]);
    Dims strides(dims.size());
    int64_t stride = 1;
    for (const size_t axis : order) {
      strides[axis] = stride;
      stride = stride * dims[axis] + (kind == 4 ? between(0, 2) : 0);
    }
    return strides;
  }

  std::pair<DataType, DataType> factor_types() {
    const DataType type = of({FLOAT, FLOAT, BFLOAT16, BFLOAT16, HALF, INT8, FP8_E4M3});
    return {one_in(6) ? of({BFLOAT16, UINT8, FP8_E5M2}) : type, type};
  }
  std::string isa() { return of({"amx", "amx", "amx", "avx512", "avx2", "baseline"}); }

 private:
  std::mt19937 bits_;
};

TensorPtr matmul(GraphBuilder& g, const TensorPtr& a, const TensorPtr& b) {
  return g.add(Op::MATMUL, {{"A", a}, {"B", b}}, "C");
}

class Onednn : public ::testing::Test {
  void SetUp() override {
    GraphBuilder g;
    g.output(matmul(g, g.input({1, 1}), g.input({1, 1})));
    const Outcome<Results> run = g.run("cpu");
    if (run && run->explanation.find("built without oneDNN") != std::string::npos) {
      GTEST_SKIP() << run->explanation;
    }
  }
};
using OnednnMatmul = Onednn;
using OnednnProducts = Onednn;
using OnednnMoe = Onednn;
using OnednnConvolution = Onednn;
using OnednnWinograd = Onednn;

Attributes window(const Dims& pre, const Dims& post, const Dims& stride, const Dims& dilation) {
  return {{"pre_padding", pre}, {"post_padding", post}, {"stride", stride}, {"dilation", dilation}};
}

TensorPtr convolve_3x3(GraphBuilder& g, const TensorPtr& x, const TensorPtr& w) {
  return g.add(Op::CONV_FPROP, {{"X", x}, {"W", w}}, "Y", window({1, 1}, {1, 1}, {1, 1}, {1, 1}));
}

/// Perhaps a bias along `channel_axis`, a residual and an activation, and then the output.
void finish(GraphBuilder& g, Dice& dice, TensorPtr x, const Dims& dims, size_t channel_axis,
            size_t other_fastest, DataType type) {
  if (dice.one_in(2)) {
    Dims bias(dims.size(), 1);
    bias[channel_axis] = dims[channel_axis];
    x = g.pointwise(Mode::ADD, {x, g.input(bias)});
    if (dice.one_in(4)) g.output(x, FLOAT, dice.strides(dims, other_fastest));
    if (dice.one_in(2))
      x = g.pointwise(Mode::SUB, {g.input(dims, dice.strides(dims, other_fastest)), x});
    x = g.pointwise(dice.of({Mode::RELU_FWD, Mode::GELU_FWD}), {x});
  }
  g.output(x, size_in_bits(type) == 16 ? type : FLOAT, dice.strides(dims, other_fastest));
}

TEST_F(OnednnMatmul, AgreesOnSeededShapesStridesAndTypes) {
  for (int seed = 0; seed < 50; ++seed) {
    Dice dice(seed);
    const ScopedVariable isa("CROSSWARP_CPU_ISA", dice.isa());
    GraphBuilder g(FLOAT, FLOAT, seed);
    const auto size = [&] { return dice.of<int64_t>({1, 2, 7, 16, 32, 33, 64, 70}); };
    const int64_t m = size(), n = size(), k = size();
    Dims a, b, c;
    for (int64_t axis = dice.between(0, 2); axis > 0; --axis) {
      a.push_back(dice.of<int64_t>({1, 2, 2}));
      b.push_back(dice.of<int64_t>({1, 2, 2}));
      c.push_back(std::max(a.back(), b.back()));
    }
    const size_t rows = a.size();
    a.insert(a.end(), {m, k});
    b.insert(b.end(), {k, n});
    c.insert(c.end(), {m, n});
    const auto [a_type, b_type] = dice.factor_types();
    const TensorPtr product = matmul(g, g.input(a, dice.strides(a, rows), a_type),
                                     g.input(b, dice.strides(b, rows), b_type));
    finish(g, dice, product, c, rows + 1, rows, b_type);
    EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_matmul"}, .every_plan = false}))
        << "seed " << seed;
  }
}

TEST_F(OnednnMatmul, EveryTilingAgreesAcrossChunksPanelsAndStrips) {
  for (const DataType type : {FLOAT, BFLOAT16}) {
    for (const Dims& strides : {Dims{270, 1}, Dims{1, 1027}}) {
      GraphBuilder g(type);
      const TensorPtr c = matmul(g, g.input({5, 1027}), g.input({1027, 270}, strides));
      g.output(g.pointwise(Mode::NEG, {c}), FLOAT);
      EXPECT_TRUE(g.agrees({.explained = {"tiles of"}, .tolerance = 1e-5}));
    }
    GraphBuilder g(type);
    g.output(matmul(g, g.input({2, 141, 32}), g.input({1, 32, 70})), FLOAT);
    EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_matmul"}, .tolerance = 1e-5}));
  }
}

TEST_F(OnednnMatmul, FusesAGatedUnitHoweverItIsWritten) {
  const auto gate = [](GraphBuilder& g, const TensorPtr& gates, const TensorPtr& values) {
    return g.pointwise(Mode::MUL, {g.pointwise(Mode::SWISH_FWD, {gates}), values});
  };
  for (const DataType type : {FLOAT, BFLOAT16}) {
    GraphBuilder two(type);
    const TensorPtr x = two.input({2, 37, 40});
    const TensorPtr gates = matmul(two, x, two.input({1, 40, 150}));
    two.output(gate(two, gates, matmul(two, x, two.input({1, 40, 150}, {1, 1, 40}))));
    EXPECT_TRUE(two.agrees({.explained = {"for two products, then 2 pointwise nodes"}}));

    GraphBuilder sliced(type);
    const TensorPtr both = matmul(sliced, sliced.input({19, 33}), sliced.input({33, 42}));
    const auto half = [&](int64_t start) {
      return sliced.add(Op::SLICE, {{"X", both}}, "Y",
                        {{"starts", Dims{0, start}}, {"stops", Dims{19, start + 21}}});
    };
    const TensorPtr values = half(0);
    sliced.output(gate(sliced, half(21), values), type, {1, 19});
    EXPECT_TRUE(sliced.agrees({.explained = {"for two products, then 2 pointwise nodes"}}));

    for (const int64_t block : {32, 3}) {
      GraphBuilder g(type);
      const TensorPtr product = matmul(g, g.input({2, 21, 24}), g.input({2, 24, 192}));
      const TensorPtr scaled = g.pointwise(Mode::MUL, {product, g.constant(0.75)});
      if (block == 32) g.output(g.pointwise(Mode::IDENTITY, {scaled}), BFLOAT16);
      g.output(g.add(Op::SWIGLU, {{"X", scaled}}, "Y", {{"block_columns", block}}), type,
               block == 32 ? Dims{2016, 1, 21} : Dims{});
      EXPECT_TRUE(g.agrees({.explained = {"SwiGLU"}}));
    }
  }
}

TEST_F(OnednnMatmul, StreamsTheWeightsOfALinearLayer) {
  for (const DataType type : {FLOAT, BFLOAT16}) {
    GraphBuilder g(type);
    const TensorPtr x = g.input({2, 9, 32});
    const auto linear = [&] { return matmul(g, x, g.input({1, 32, 150}, {1, 1, 32})); };
    const TensorPtr values = linear();
    const TensorPtr gates =
        g.pointwise(type == FLOAT ? Mode::SWISH_FWD : Mode::GELU_FWD, {linear()});
    g.output(g.pointwise(Mode::ADD, {g.pointwise(Mode::MUL, {values, gates}), g.input({150})}));
    EXPECT_TRUE(g.agrees({.explained = {"for two products, then 3 pointwise nodes"}}));
  }
}

TEST_F(OnednnMatmul, KeepsApartProductsOfWhichOneFeedsTheOther) {
  GraphBuilder g;
  const TensorPtr a = g.input({8, 8});
  const TensorPtr first = g.pointwise(Mode::RELU_FWD, {matmul(g, a, g.input({8, 8}))});
  g.output(g.pointwise(Mode::MUL, {first, matmul(g, a, first)}));
  EXPECT_TRUE(g.agrees());
}

TEST_F(OnednnMatmul, OverridesPadTheResultAndHideWhatLiesBeyondThem) {
  for (const DataType type : {FLOAT, BFLOAT16}) {
    GraphBuilder g(type);
    const auto sizes = [&](std::vector<double> values) {
      return g.fill_with(g.input({4, 1, 1}, {}, INT32), std::move(values));
    };
    const TensorPtr k = sizes({3, 4, 0, 1});
    const TensorPtr a = g.fill_with(g.input({1, 70, 5}), {1, -2, 0.5, 3, NAN});
    const TensorPtr c = g.add(Op::MATMUL,
                              {{"A", a},
                               {"B", g.input({4, 5, 40})},
                               {"M_override", sizes({70, 3, 65, 0})},
                               {"N_override", sizes({1, 40, 33, 9})},
                               {"K_override", k}},
                              "C", {{"padding", -7.0}});
    g.output(g.pointwise(Mode::ABS, {c}));
    EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_matmul"}}));

    g.fill_with(k, {3, 6});
    const Outcome<Results> run = g.run("cpu");
    ASSERT_FALSE(run);
    EXPECT_EQ(run.error().message, g.run("reference").error().message);
  }
}

TEST_F(OnednnProducts, IntegerSumsStayExactPastTwoToThe24) {
  for (const char* level : {"amx", "avx2"}) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", level);
    for (const DataType type : {INT8, UINT8}) {
      const auto large = [](GraphBuilder& g, const Dims& dims, DataType of) {
        return g.fill_between(g.input(dims, {}, of), 110, of == INT8 ? 127 : 255);
      };
      GraphBuilder g;
      g.output(matmul(g, large(g, {9, 1600}, type), large(g, {1600, 18}, INT8)), INT32, {1, 9});
      const TensorPtr x = large(g, {1, 192, 4, 4}, type);
      g.output(convolve_3x3(g, x, large(g, {5, 192, 3, 3}, INT8)), INT32);
      const int64_t depth = type == INT8 ? 1024 : 512;
      g.output(matmul(g, large(g, {9, depth}, type), large(g, {depth, 18}, INT8)), INT32);
      const TensorPtr shallow = large(g, {1, depth / 9, 4, 4}, type);
      g.output(convolve_3x3(g, shallow, large(g, {5, depth / 9, 3, 3}, INT8)), INT32);
      EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_matmul", "can pass 2^24"},
                            .tolerance = 0,
                            .every_plan = false}));
    }
  }
}

TEST_F(OnednnProducts, AFusedReluKeepsNan) {
  GraphBuilder g;
  const TensorPtr x = g.fill_with(g.input({1, 1, 2, 2}), {NAN, 1, 1, 1});
  const TensorPtr y =
      g.output(g.pointwise(Mode::RELU_FWD, {convolve_3x3(g, x, g.input({1, 1, 3, 3}))}));
  const TensorPtr c = g.output(g.pointwise(Mode::RELU_FWD, {matmul(g, x, x)}));
  const Outcome<Results> run = g.run("cpu");
  ASSERT_TRUE(run);
  EXPECT_TRUE(std::isnan(run->values(y)[0]));
  EXPECT_TRUE(std::isnan(run->values(c)[0]));
  EXPECT_EQ(run->values(c)[3], 2);
}

TEST_F(OnednnProducts, DeclinesDoublesWithTheReason) {
  GraphBuilder g(DOUBLE);
  g.output(matmul(g, g.input({2, 3}), g.input({3, 2})));
  EXPECT_TRUE(g.agrees({.explained = {"is DOUBLE, which floats cannot hold"}}));
}

TEST_F(OnednnMoe, AgreesInEveryModeAndReportsBadIndicesAsTheReferenceDoes) {
  constexpr int64_t rows = 90;
  for (const MoeMode mode : {MoeMode::NONE, MoeMode::GATHER, MoeMode::SCATTER}) {
    for (const DataType type : {FLOAT, BFLOAT16}) {
      GraphBuilder g(type);
      const TensorPtr offsets = g.fill_with(g.input({6, 1, 1}, {}, INT32), {2, 3, 3, 73, 80, 90});
      Ports ports{{"Token", g.input({1, mode == MoeMode::GATHER ? 45 : rows, 32})},
                  {"Weight", g.input({3, 32, 70}, type == FLOAT ? Dims{} : Dims{2240, 1, 32})},
                  {"FirstTokenOffset", offsets}};
      const auto list = [&](double last) {
        return g.fill_between(g.input({1, rows, 1}, {}, INT32), 0, last);
      };
      if (mode != MoeMode::NONE) ports["TokenIndex"] = list(44);
      if (mode == MoeMode::SCATTER) ports["TokenKs"] = list(1);
      g.output(g.add(Op::MOE_GROUPED_MATMUL, ports, "Output",
                     {{"mode", named(mode)}, {"top_k", int64_t{2}}}));
      EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_moe"}}));

      if (mode == MoeMode::NONE) {
        g.fill_with(offsets, {0, 5, type == FLOAT ? 4.0 : 91.0, 90, 90, 90});
      } else {
        g.fill_with(ports["TokenIndex"], {0, type == FLOAT ? -1.0 : 45.0});
      }
      const Outcome<Results> run = g.run("cpu");
      ASSERT_FALSE(run);
      EXPECT_EQ(run.error().message, g.run("reference").error().message);
    }
  }
}

TEST_F(OnednnConvolution, AgreesOnSeededWindowsLayoutsAndTypes) {
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const ScopedVariable isa("CROSSWARP_CPU_ISA", dice.isa());
    GraphBuilder g(FLOAT, FLOAT, seed);
    const int64_t groups = dice.of<int64_t>({1, 1, 2, 5});
    const auto channels = [&] { return dice.of<int64_t>({1, 1, 3, 8, groups > 1 ? 16 : 34}); };
    Dims w{groups * channels(), channels()}, x{dice.between(1, 3), groups * w[1]}, y{x[0], w[0]};
    Dims pre, post, stride, dilation;
    const int64_t axes = dice.of<int64_t>({1, 2, 2, 3});
    for (int64_t axis = 0; axis < axes; ++axis) {
      w.push_back(dice.between(1, 3));
      pre.push_back(dice.of<int64_t>({0, 0, 1, 1, 3}));
      post.push_back(dice.one_in(3) ? dice.between(0, 3) : pre.back());
      stride.push_back(dice.of<int64_t>({1, 1, 2, 3}));
      dilation.push_back(dice.of<int64_t>({1, 1, 2}));
      const int64_t reach = (w.back() - 1) * dilation.back() + 1 - pre.back() - post.back();
      x.push_back(std::max<int64_t>(reach, 1) + dice.between(0, 12 / axes));
      y.push_back((x.back() - reach) / stride.back() + 1);
    }
    Attributes attributes = window(pre, post, stride, dilation);
    if (dice.one_in(4)) attributes["mode"] = named(ConvolutionMode::CONVOLUTION);
    const std::pair types = dice.factor_types();
    const auto input = [&](const Dims& dims, DataType type) {
      return g.input(dims, dice.strides(dims, 1), type);
    };
    const TensorPtr first = input(seed % 3 == 0 ? x : y, types.first);
    const TensorPtr second = input(seed % 3 == 2 ? x : w, types.second);
    const TensorPtr result =
        seed % 3 == 0   ? g.add(Op::CONV_FPROP, {{"X", first}, {"W", second}}, "Y", attributes)
        : seed % 3 == 1 ? g.add(Op::CONV_DGRAD, {{"DY", first}, {"W", second}}, "DX", attributes)
                        : g.add(Op::CONV_WGRAD, {{"DY", first}, {"X", second}}, "DW", attributes);
    result->dims = std::array{y, x, w}[seed % 3];
    finish(g, dice, result, result->dims, 1, 1, types.second);
    EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_convolution"}, .every_plan = false}))
        << "seed " << seed;
  }
}

TEST_F(OnednnConvolution, BandsOfRowsJoinUpAtEveryPadding) {
  for (const DataType type : {FLOAT, BFLOAT16}) {
    for (const bool is_fused : {false, true}) {
      GraphBuilder g(type);
      const TensorPtr y =
          g.add(Op::CONV_FPROP, {{"X", g.input({3, 4, 45, 7})}, {"W", g.input({6, 2, 3, 2})}}, "Y",
                window({3, 0}, {4, 1}, {2, 1}, {2, 1}));
      g.output(is_fused ? g.pointwise(Mode::TANH_FWD, {y}) : y);
      EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_convolution"}}));
    }
  }
}

TEST_F(OnednnConvolution, ATapThatMeetsOnlyPaddingHasGradientZero) {
  GraphBuilder g(BFLOAT16);
  const TensorPtr dw =
      g.add(Op::CONV_WGRAD, {{"DY", g.input({2, 16, 1})}, {"X", g.input({2, 8, 1})}}, "DW",
            window({0}, {1}, {2}, {1}));
  dw->dims = {16, 8, 2};
  g.output(dw);
  EXPECT_TRUE(g.agrees({.explained = {"step 1: onednn_convolution"}}));
}

TEST_F(OnednnWinograd, AgreesWithEitherArrayKeptAndInBothDirections) {
  struct Case {
    Op op;
    Dims x, w, pre, post;
    DataType type;
    const char* isa;
  };
  const Case cases[] = {
      {Op::CONV_FPROP, {2, 32, 5, 67}, {32, 32, 3, 3}, {1, 0}, {0, 3}, FLOAT, "amx"},
      {Op::CONV_FPROP, {4, 48, 7, 6}, {64, 48, 3, 3}, {1, 1}, {1, 1}, HALF, "avx2"},
      {Op::CONV_DGRAD, {3, 48, 9, 5}, {32, 48, 3, 3}, {3, 1}, {0, 1}, FLOAT, "baseline"}};
  for (const auto& [op, x, w, pre, post, type, level] : cases) {
    const ScopedVariable isa("CROSSWARP_CPU_ISA", level);
    GraphBuilder g(type);
    const Dims y{x[0], w[0], x[2] + pre[0] + post[0] - 2, x[3] + pre[1] + post[1] - 2};
    const bool is_forward = op == Op::CONV_FPROP;
    Attributes attributes = window(pre, post, {1, 1}, {1, 1});
    if (type == HALF) attributes["mode"] = named(ConvolutionMode::CONVOLUTION);
    const TensorPtr result =
        g.add(op, {{is_forward ? "X" : "DY", g.input(is_forward ? x : y)}, {"W", g.input(w)}},
              is_forward ? "Y" : "DX", attributes);
    result->dims = is_forward ? y : x;
    g.output(g.pointwise(Mode::ADD, {result, g.input({1, result->dims[1], 1, 1})}), FLOAT,
             type == HALF ? row_major_strides(y) : Dims{});
    // The transforms lose about one digit of a float's seven.
    EXPECT_TRUE(g.agrees({.explained = {"F(4x4, 3x3)"}, .tolerance = 1e-5}));
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::onednn
