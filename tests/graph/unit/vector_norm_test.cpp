#include <cmath>

#include "each_isa.h"

namespace crosswarp::graph::test::vector_norm {
namespace {

using enum DataType;
using Mode = PointwiseMode;
using Norms = EachIsa;
INSTANTIATE_TEST_SUITE_P(Vector, Norms, EachIsa::all(), EachIsa::name);

struct Shape {
  Op forward, backward;
  Dims x, strides, scale, statistics;
  std::string engine;
};

const std::vector<Shape> shapes = {
    {Op::LAYERNORM,
     Op::LAYERNORM_BACKWARD,
     {2, 3, 37},
     {200, 40, 1},
     {1, 1, 37},
     {2, 3, 1},
     "row_norm"},
    {Op::RMSNORM, Op::RMSNORM_BACKWARD, {3, 4, 16}, {64, 16, 1}, {1, 4, 16}, {3, 1, 1}, "row_norm"},
    {Op::LAYERNORM, Op::LAYERNORM_BACKWARD, {2, 5, 19}, {95, 19, 1}, {1, 5, 1}, {2, 1, 19}, "norm"},
    {Op::RMSNORM, Op::RMSNORM_BACKWARD, {18, 7}, {1, 18}, {1, 7}, {18, 1}, "norm"},
    {Op::ADALAYERNORM,
     Op::ADALAYERNORM_BACKWARD,
     {2, 3, 20},
     {60, 20, 1},
     {2, 1, 20},
     {2, 3, 1},
     "row_norm"},
    {Op::INSTANCENORM,
     Op::INSTANCENORM_BACKWARD,
     {2, 3, 5, 7},
     {105, 35, 7, 1},
     {1, 3, 1, 1},
     {2, 3, 1, 1},
     "norm"},
    {Op::BATCHNORM,
     Op::BATCHNORM_BACKWARD,
     {2, 19, 2, 3},
     {114, 1, 57, 19},
     {1, 19, 1, 1},
     {1, 19, 1, 1},
     "norm"},
};

/// The statistics are outputs. It returns Y.
TensorPtr add_norm(GraphBuilder& g, Op op, const TensorPtr& x, const Dims& scale,
                   double epsilon = 1e-5) {
  Ports inputs{{"X", x}, {"SCALE", g.input(scale)}, {"EPSILON", g.constant(epsilon)}};
  std::vector<std::string> ports{"Y", "INV_VARIANCE"};
  Attributes attributes{{"phase", named(NormPhase::TRAINING)}};
  if (op != Op::RMSNORM) {
    inputs["BIAS"] = g.input(scale);
    ports.emplace_back("MEAN");
  }
  if (op == Op::BATCHNORM) {
    attributes.clear();
    inputs["MOMENTUM"] = g.constant(0.1);
    for (const std::string statistic : {"_RUNNING_MEAN", "_RUNNING_VAR"}) {
      inputs["PREV" + statistic] = g.input(scale, {}, FLOAT);
      ports.push_back("NEXT" + statistic);
    }
  }
  const Ports outputs = g.add_all(op, inputs, ports, attributes);
  for (const auto& [port, tensor] : outputs) {
    if (port != "Y") g.output(tensor, FLOAT);
  }
  return outputs.at("Y");
}

/// It returns DX.
TensorPtr add_backward(GraphBuilder& g, const Shape& shape, const TensorPtr& dy,
                       bool has_statistics) {
  Ports inputs{{"DY", dy}, {"X", g.input(shape.x, shape.strides)}, {"SCALE", g.input(shape.scale)}};
  if (!has_statistics) {
    inputs["EPSILON"] = g.constant(1e-3);
  } else {
    inputs["INV_VARIANCE"] = g.fill_between(g.input(shape.statistics, {}, FLOAT), 0.5, 2);
    if (shape.forward != Op::RMSNORM) inputs["MEAN"] = g.input(shape.statistics, {}, FLOAT);
  }
  const Ports outputs = g.add_all(shape.backward, inputs, {"DX", "DSCALE", "DBIAS"});
  g.output(outputs.at("DSCALE"), FLOAT, row_major_strides(shape.scale));
  g.output(outputs.at("DBIAS"), FLOAT, row_major_strides(shape.scale));
  outputs.at("DX")->strides = shape.strides;
  return outputs.at("DX");
}

TEST_P(Norms, forward_fuses_a_residual_before_and_nodes_after) {
  for (const Shape& shape : shapes) {
    for (const bool has_neighbours : {false, true}) {
      GraphBuilder g(has_neighbours ? HALF : FLOAT);
      TensorPtr x = g.input(shape.x, shape.strides);
      if (has_neighbours)
        x = g.output(g.pointwise(Mode::ADD, {x, g.input(shape.x, shape.strides)}));
      TensorPtr y = add_norm(g, shape.forward, x, shape.scale);
      if (has_neighbours) y = g.pointwise(Mode::ADD, {g.pointwise(Mode::GELU_FWD, {y}), x});
      g.output(y);
      EXPECT_TRUE(runs_as_one(g, shape.engine));
    }
  }
}

TEST_P(Norms, a_residual_sum_is_rounded_to_its_own_type_before_the_norm) {
  for (const DataType type : {FLOAT, HALF, BFLOAT16}) {
    for (const DataType sum_type : {FLOAT, BFLOAT16}) {
      for (const bool is_output : {false, true}) {
        GraphBuilder g(type, sum_type);
        const TensorPtr sum = g.pointwise(Mode::ADD, {g.input({4, 41}), g.input({4, 41})});
        if (is_output) g.output(sum, sum_type);
        g.output(add_norm(g, Op::LAYERNORM, sum, {1, 41}), FLOAT);
        EXPECT_TRUE(runs_as_one(g, "row_norm", 2e-6));
      }
    }
  }
}

TEST_P(Norms, aligned_and_unaligned_rows_are_streamed_alike) {
  for (const DataType type : {FLOAT, HALF, BFLOAT16}) {
    // Whatever the buffer's address, some of these rows are aligned.
    GraphBuilder g(type);
    const Dims dims{8, 36};
    const TensorPtr sum = g.output(g.pointwise(Mode::ADD, {g.input(dims), g.input(dims)}));
    g.output(add_norm(g, Op::RMSNORM, sum, {1, 36}));
    EXPECT_TRUE(runs_as_one(g, "row_norm"));
  }
}

TEST_P(Norms, backward_fuses_its_neighbours) {
  for (const Shape& shape : shapes) {
    const std::string engine = shape.forward == Op::ADALAYERNORM ? "norm" : shape.engine;
    GraphBuilder alone;
    alone.output(add_backward(alone, shape, alone.input(shape.x, shape.strides), true));
    EXPECT_TRUE(runs_as_one(alone, engine, 1e-5));

    GraphBuilder g(BFLOAT16);
    const TensorPtr dx = add_backward(g, shape, g.input(shape.x, shape.strides), true);
    g.output(g.pointwise(Mode::ADD, {dx, g.input(shape.x)}, {}), FLOAT);
    EXPECT_TRUE(g.agrees({.tolerance = 1e-5, .every_plan = false}));

    GraphBuilder led;
    const TensorPtr dy = led.pointwise(Mode::RELU_BWD, {led.input(shape.x), led.input(shape.x)});
    const bool needs_statistics = shape.forward == Op::RMSNORM || shape.forward == Op::BATCHNORM;
    led.output(add_backward(led, shape, dy, needs_statistics));
    EXPECT_TRUE(runs_as_one(led, "norm", 1e-5));
  }
}

TEST_P(Norms, statistics_survive_a_large_mean_and_extreme_magnitudes) {
  const std::pair<double, double> ranges[] = {{1e5, 1e5 + 1}, {-1e30, 1e30}, {0, 1e-25}, {7, 7}};
  for (const auto& [low, high] : ranges) {
    for (const Op op : {Op::LAYERNORM, Op::RMSNORM}) {
      GraphBuilder g;
      const TensorPtr x = g.fill_between(g.input({2, 150}), low, high);
      g.output(add_norm(g, op, x, {1, 150}, low == 0 ? 0 : 1e-12));
      EXPECT_TRUE(runs_as_one(g, "row_norm", 2e-6)) << low;
    }
  }
}

TEST_P(Norms, a_nan_or_an_infinity_spoils_only_its_own_row) {
  for (const Op op : {Op::LAYERNORM, Op::RMSNORM}) {
    GraphBuilder g;
    const TensorPtr x =
        g.fill_with(g.input({4, 3}), {1, NAN, 2, HUGE_VAL, 1, 2, 3, 4, 6, 0, 0, -HUGE_VAL});
    g.output(add_norm(g, op, x, {1, 3}));
    EXPECT_TRUE(runs_as_one(g, "row_norm"));
  }
}

TEST(VectorNorms, threads_share_the_rows_and_join_their_sums) {
  const Shape large[] = {
      {Op::LAYERNORM, Op::LAYERNORM_BACKWARD, {135, 260}, {260, 1}, {1, 260}, {135, 1}, "row_norm"},
      {Op::BATCHNORM,
       Op::BATCHNORM_BACKWARD,
       {3, 8, 700},
       {5600, 1, 8},
       {1, 8, 1},
       {1, 8, 1},
       "norm"}};
  for (const Shape& shape : large) {
    GraphBuilder g;
    g.output(add_norm(g, shape.forward, g.input(shape.x, shape.strides), shape.scale));
    g.output(add_backward(g, shape, g.input(shape.x, shape.strides), true));
    EXPECT_TRUE(g.agrees(
        {.explained = {"step 2: " + shape.engine}, .tolerance = 1e-5, .every_plan = false}));
  }
}

TEST(VectorNorms, nodes_that_read_the_statistics_or_make_the_scale_stay_outside) {
  // With one element to a row, these have the dims of X.
  GraphBuilder g;
  const TensorPtr y = add_norm(g, Op::LAYERNORM, g.input({5, 1}), {1, 1});
  g.output(g.pointwise(Mode::ADD, {y, g.ir.nodes[0].outputs.at("MEAN")}));
  EXPECT_TRUE(g.agrees({.explained = {"step 2: pointwise"}}));

  GraphBuilder shared;
  const TensorPtr scale = shared.pointwise(Mode::EXP, {shared.input({1, 9})});
  shared.output(add_norm(shared, Op::RMSNORM, shared.pointwise(Mode::SIN, {scale}), {1, 9}));
  shared.ir.nodes.back().inputs["SCALE"] = scale;
  EXPECT_TRUE(shared.agrees({.explained = {"step 2: row_norm"}}));
}

}  // namespace
}  // namespace crosswarp::graph::test::vector_norm
