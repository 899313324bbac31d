// The generated norms against the reference.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "gpu_test.h"

namespace crosswarp::graph::test::gpu_norms {
namespace {

using enum DataType;
using Mode = PointwiseMode;

enum class Kind : uint8_t { layer, rms, adaptive, instance, batch };

struct Norm {
  Kind kind;
  Dims dims;
  Dims strides;
  Dims scale;

  Op forward() const {
    constexpr Op all[] = {Op::LAYERNORM, Op::RMSNORM, Op::ADALAYERNORM, Op::INSTANCENORM,
                          Op::BATCHNORM};
    return all[static_cast<size_t>(kind)];
  }
  Op backward() const {
    constexpr Op all[] = {Op::LAYERNORM_BACKWARD, Op::RMSNORM_BACKWARD, Op::ADALAYERNORM_BACKWARD,
                          Op::INSTANCENORM_BACKWARD, Op::BATCHNORM_BACKWARD};
    return all[static_cast<size_t>(kind)];
  }
  Dims statistics() const {
    Dims kept = kind >= Kind::instance ? scale : dims;
    for (size_t axis = 0; axis < dims.size() && kind < Kind::instance; ++axis) {
      if (scale[axis] != 1) kept[axis] = 1;
    }
    if (kind == Kind::adaptive || kind == Kind::instance) kept[0] = dims[0];
    return kept;
  }
  TensorPtr input(GraphBuilder& g) const { return g.input(dims, strides); }
};

/// It returns Y. All else is an output.
TensorPtr add_forward(GraphBuilder& g, const Norm& norm, const TensorPtr& x,
                      DataType wide = FLOAT) {
  Ports inputs{{"X", x}, {"SCALE", g.input(norm.scale)}, {"EPSILON", g.constant(1e-3)}};
  std::vector<std::string> ports{"Y", "INV_VARIANCE"};
  Attributes attributes{{"phase", named(NormPhase::TRAINING)}};
  if (norm.kind != Kind::rms) {
    inputs["BIAS"] = g.input(norm.scale);
    ports.emplace_back("MEAN");
  }
  if (norm.kind == Kind::batch) {
    attributes.clear();
    inputs["MOMENTUM"] = g.constant(0.1);
    for (const std::string statistic : {"_RUNNING_MEAN", "_RUNNING_VAR"}) {
      inputs["PREV" + statistic] = g.input(norm.scale, {}, wide);
      ports.push_back("NEXT" + statistic);
    }
  }
  const Ports outputs = g.add_all(norm.forward(), inputs, ports, attributes);
  for (const auto& [port, tensor] : outputs) {
    if (port != "Y") g.output(tensor, wide);
  }
  return outputs.at("Y");
}

enum class Statistics : uint8_t { given, computed };

/// It returns DX.
TensorPtr add_backward(GraphBuilder& g, const Norm& norm, const TensorPtr& dy, const TensorPtr& x,
                       Statistics statistics, DataType wide = FLOAT) {
  Ports inputs{{"DY", dy}, {"X", x}, {"SCALE", g.input(norm.scale)}};
  if (statistics == Statistics::computed && norm.kind != Kind::rms && norm.kind != Kind::batch) {
    inputs["EPSILON"] = g.constant(1e-3);
  } else {
    inputs["INV_VARIANCE"] = g.fill_between(g.input(norm.statistics(), {}, wide), 0.5, 2);
    if (norm.kind != Kind::rms) inputs["MEAN"] = g.input(norm.statistics(), {}, wide);
  }
  std::vector<std::string> ports{"DX", "DSCALE"};
  if (norm.kind != Kind::rms) ports.emplace_back("DBIAS");
  const Ports outputs = g.add_all(norm.backward(), inputs, ports);
  for (const auto& [port, tensor] : outputs) {
    if (port != "DX") g.output(tensor, wide, row_major_strides(norm.scale));
  }
  outputs.at("DX")->strides = norm.strides.empty() ? row_major_strides(norm.dims) : norm.strides;
  return outputs.at("DX");
}

/// Sums in float keep about six digits. A narrow output may also be one step of its type away.
::testing::AssertionResult agrees(GraphBuilder& g, std::vector<std::string> explained = {},
                                  double tolerance = 2e-5) {
  return g.agrees({std::move(explained), tolerance, false, "emulator"});
}

::testing::AssertionResult is_one_step(const GraphBuilder& g) {
  if (!is_emulated() || g.explanation.find("step 2") == std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << g.explanation;
}

TEST(GpuNorms, a_row_stays_in_registers_between_a_residual_sum_and_an_activation) {
  const Norm norm{Kind::layer, {3, 3, 200}, {}, {1, 1, 200}};
  GraphBuilder g(HALF);
  const TensorPtr x = g.output(g.pointwise(Mode::ADD, {norm.input(g), norm.input(g)}));
  g.output(g.pointwise(Mode::RELU_FWD, {add_forward(g, norm, x)}));
  EXPECT_TRUE(agrees(g, {"in registers", "runs of 8 within"}, 1e-3));
  EXPECT_TRUE(is_one_step(g));
}

TEST(GpuNorms, backward_sums_the_parameters_of_each_sample_with_its_neighbours_fused) {
  const Norm norm{Kind::adaptive, {2, 21, 36}, {}, {2, 1, 36}};
  GraphBuilder g;
  const TensorPtr dy = g.output(g.pointwise(Mode::RELU_BWD, {norm.input(g), norm.input(g)}));
  const TensorPtr dx = add_backward(g, norm, dy, norm.input(g), Statistics::computed);
  g.output(g.pointwise(Mode::ADD, {dx, norm.input(g)}));
  EXPECT_TRUE(agrees(g, {"in registers"}));
  EXPECT_TRUE(is_one_step(g));
}

TEST(GpuNorms, few_large_groups_are_cut_into_parts) {
  const Norm norm{Kind::batch, {3, 6, 41, 37}, {9102, 1, 222, 6}, {1, 6, 1, 1}};
  GraphBuilder g(BFLOAT16);
  g.output(add_forward(g, norm, norm.input(g)));
  g.output(add_backward(g, norm, norm.input(g), norm.input(g), Statistics::given));
  EXPECT_TRUE(agrees(g, {" parts", "runs of 2 across"}));
}

TEST(GpuNorms, a_large_mean_costs_no_precision) {
  for (const Norm& norm : {Norm{Kind::layer, {2, 150}, {}, {1, 150}},
                           Norm{Kind::instance, {1, 2, 9001}, {}, {1, 2, 1}}}) {
    GraphBuilder g;
    g.output(add_forward(g, norm, g.fill_between(norm.input(g), 1e5, 1e5 + 1)));
    EXPECT_TRUE(agrees(g, {norm.kind == Kind::layer ? "in registers" : " parts"}, 2e-6));
  }
}

TEST(GpuNorms, a_nan_spoils_only_its_own_row) {
  const Norm norm{Kind::rms, {3, 3}, {}, {1, 3}};
  GraphBuilder g;
  g.output(add_forward(g, norm, g.fill_with(norm.input(g), {1, NAN, 2, 3, 4, 6, 0, 0, 0})));
  EXPECT_TRUE(agrees(g));
}

TEST(GpuNorms, a_fused_index_is_that_of_its_own_axis) {
  const Norm norm{Kind::instance, {2, 3, 4, 5}, {}, {1, 3, 1, 1}};
  GraphBuilder g;
  const TensorPtr y = add_forward(g, norm, norm.input(g));
  g.output(g.pointwise(Mode::ADD, {y, g.pointwise(Mode::GEN_INDEX, {y}, {{"axis", int64_t{2}}})}));
  EXPECT_TRUE(agrees(g));
  EXPECT_TRUE(is_one_step(g));
}

void add_finalize(GraphBuilder& g, double count) {
  const Dims channels{1, 5, 1, 1};
  const Ports inputs{{"SUM", g.input(channels)},
                     {"SQ_SUM", g.fill_between(g.input(channels), 0, 3)},
                     {"SCALE", g.input(channels)},
                     {"BIAS", g.input(channels)},
                     {"EPSILON", g.constant(1e-3)},
                     {"ACCUM_COUNT", g.fill_with(g.input({1, 1, 1, 1}, {}, INT64), {count})},
                     {"PREV_RUNNING_MEAN", g.input(channels)},
                     {"PREV_RUNNING_VAR", g.input(channels)},
                     {"MOMENTUM", g.constant(0.25)}};
  for (const auto& [port, result] : g.add_all(Op::BN_FINALIZE, inputs,
                                              {"EQ_SCALE", "EQ_BIAS", "MEAN", "INV_VARIANCE",
                                               "NEXT_RUNNING_MEAN", "NEXT_RUNNING_VAR"})) {
    g.output(result);
  }
}

TEST(GpuNorms, bn_finalize_checks_its_count) {
  GraphBuilder g;
  add_finalize(g, 2);
  EXPECT_TRUE(agrees(g, {"bn_finalize"}));
  CROSSWARP_SKIP_UNLESS_EMULATED();
  GraphBuilder empty;
  add_finalize(empty, 0);
  const Outcome<Results> results = empty.run("emulator");
  ASSERT_FALSE(results);
  EXPECT_NE(results.error().message.find("at least 1"), std::string::npos);
}

void check_dbn_weight(const Norm& norm) {
  GraphBuilder g;
  const Ports inputs{{"DY", g.output(g.pointwise(Mode::RELU_BWD, {norm.input(g), norm.input(g)}))},
                     {"X", norm.input(g)},
                     {"SCALE", g.input(norm.scale)},
                     {"MEAN", g.input(norm.scale)},
                     {"INV_VARIANCE", g.input(norm.scale)}};
  for (const auto& [port, result] : g.add_all(
           Op::DBN_WEIGHT, inputs, {"DSCALE", "DBIAS", "EQ_SCALE_DY", "EQ_SCALE_X", "EQ_BIAS"})) {
    g.output(result);
  }
  EXPECT_TRUE(agrees(g));
  EXPECT_TRUE(is_one_step(g));
}

TEST(GpuNorms, dbn_weight_stores_the_gradient_that_leads_to_it) {
  check_dbn_weight({Kind::batch, {3, 5, 7}, {35, 1, 5}, {1, 5, 1}});
  if (is_thorough()) check_dbn_weight({Kind::batch, {3, 2, 4001}, {}, {1, 2, 1}});
}

/// Any kind, order of axes, gaps and type. One axis in three graphs is long.
void check_random_norm(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](uint64_t end) { return static_cast<int64_t>(random() % end); };
  Norm norm{static_cast<Kind>(seed % 5), Dims(3 + below(2))};
  const size_t rank = norm.dims.size();
  for (int64_t& dim : norm.dims) dim = below(3) == 0 ? 4 << below(2) : 1 + below(7);
  if (below(3) == 0) norm.dims[below(rank)] = 2 * (500 + below(2000));
  norm.scale = Dims(rank, 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (norm.kind >= Kind::instance ? axis == 1 : below(2) == 0) norm.scale[axis] = norm.dims[axis];
  }
  std::vector<size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 1; i < rank; ++i) std::swap(order[i], order[below(i + 1)]);
  norm.strides.resize(rank);
  int64_t stride = below(8) == 0 ? 2 : 1;
  for (const size_t axis : order) {
    norm.strides[axis] = stride;
    stride = stride * norm.dims[axis] + (below(5) == 0 ? 3 : 0);
  }
  constexpr DataType types[] = {FLOAT, HALF, BFLOAT16, DOUBLE, FLOAT, FP8_E4M3};
  const DataType type = types[below(std::size(types))];
  const DataType wide = type == DOUBLE ? DOUBLE : FLOAT;
  GraphBuilder g(type, wide, seed);
  const bool has_neighbours = below(2) == 0;
  TensorPtr given = norm.input(g);
  if (has_neighbours) given = g.pointwise(Mode::MUL, {given, g.input({norm.dims.back()})});
  TensorPtr result = seed % 2 == 0 ? add_forward(g, norm, given, wide)
                                   : add_backward(g, norm, given, norm.input(g),
                                                  static_cast<Statistics>(below(2)), wide);
  if (has_neighbours) result = g.pointwise(Mode::ADD, {result, norm.input(g)});
  g.output(result);
  for (Node& node : g.ir.nodes) node.compute_type = wide;
  EXPECT_TRUE(agrees(g, {}, type == DOUBLE ? 1e-11 : 1e-4))
      << "seed " << seed << ": " << to_text(norm.dims) << " by " << to_text(norm.scale);
}

TEST(GpuNorms, random_norms) {
  for (uint64_t seed = 0; seed < 10; ++seed) check_random_norm(seed);
}

TEST(GpuNorms, more_random_norms_on_each_target) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  uint64_t seed = 10;
  for (const auto& [arch, count] : {std::pair{"gfx942", 30}, {"gfx1100", 20}, {"sm_80", 6}}) {
    const ScopedArch target(arch);
    for (int i = 0; i < count; ++i) check_random_norm(seed++);
  }
}

TEST(GpuNorms, long_rows_and_many_rows) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  for (const Norm& norm :
       {Norm{Kind::layer, {2, 40000}, {}, {1, 40000}}, Norm{Kind::rms, {90, 6000}, {}, {1, 6000}},
        Norm{Kind::layer, {45001, 32}, {}, {1, 32}}}) {
    GraphBuilder g;
    g.output(add_forward(g, norm, norm.input(g)));
    g.output(add_backward(g, norm, norm.input(g), norm.input(g), Statistics::computed));
    EXPECT_TRUE(agrees(g));
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::gpu_norms
