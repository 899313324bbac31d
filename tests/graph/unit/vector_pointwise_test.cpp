#include <cmath>

#include "each_isa.h"

namespace crosswarp::graph::test::vector_pointwise {
namespace {

using enum DataType;
using Mode = PointwiseMode;
using Pointwise = EachIsa;
INSTANTIATE_TEST_SUITE_P(Vector, Pointwise, EachIsa::all(), EachIsa::name);

const std::vector<double> edge_values = {0,    -0.0, 1,     -1,       2,         0.5,
                                         -2.5, 1e30, -1e30, 1e-30,    -1e-30,    1e-40,
                                         88.5, -104, 1e5,   HUGE_VAL, -HUGE_VAL, NAN};

/// Each element is within `relative` of the reference's, plus `absolute`. NaNs and infinities
/// match.
void expect_close(GraphBuilder& g, const std::vector<TensorPtr>& outputs, double relative,
                  double absolute) {
  const Outcome<Results> expected = g.run("reference");
  const Outcome<Results> actual = g.run("cpu");
  ASSERT_TRUE(expected) << expected.error().message;
  ASSERT_TRUE(actual) << actual.error().message;
  EXPECT_EQ(actual->explanation.find(": reference"), std::string::npos) << actual->explanation;
  for (const TensorPtr& output : outputs) {
    const std::vector<double> want = expected->values(output), got = actual->values(output);
    for (size_t i = 0; i < want.size(); ++i) {
      if (want[i] == got[i] || (std::isnan(want[i]) && std::isnan(got[i]))) continue;
      if (std::isfinite(want[i]) &&
          std::abs(got[i] - want[i]) <= relative * std::abs(want[i]) + absolute) {
        continue;
      }
      ADD_FAILURE() << output->name << " holds " << got[i] << " at " << i << ", not " << want[i]
                    << "; off by " << got[i] - want[i];
      break;
    }
  }
}

/// Edge values, then steps of about 3% from 1e-4 to 120, with both signs.
TensorPtr sweep_input(GraphBuilder& g) {
  std::vector<double> values = edge_values;
  for (int i = 0; i < 470; ++i) values.push_back((i % 2 ? 1e-4 : -1e-4) * std::pow(1.0303, i));
  return g.fill_with(g.input({std::ssize(values)}), values);
}

TensorPtr output_of(GraphBuilder& g, Mode mode, const std::vector<TensorPtr>& inputs,
                    const Attributes& attributes = {}, DataType type = NOT_SET) {
  TensorPtr output = g.output(g.pointwise(mode, inputs, attributes), type);
  output->name += name_of(mode);
  return output;
}

TEST_P(Pointwise, functions_are_within_a_few_ulp_everywhere) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr x = sweep_input(g);
  std::vector<TensorPtr> outputs;
  for (const Mode mode :
       {IDENTITY,    NEG,      ABS,      CEIL,        FLOOR,   SQRT,         RSQRT,
        RECIPROCAL,  EXP,      LOG,      ERF,         SIN,     COS,          TAN,
        LOGICAL_NOT, RELU_FWD, TANH_FWD, SIGMOID_FWD, ELU_FWD, SOFTPLUS_FWD, SWISH_FWD}) {
    outputs.push_back(output_of(g, mode, {x}));
  }
  outputs.push_back(output_of(g, ELU_FWD, {x}, {{"elu_alpha", 0.3}}));
  outputs.push_back(output_of(g, SWISH_FWD, {x}, {{"swish_beta", -2.0}}));
  outputs.push_back(output_of(g, SOFTPLUS_FWD, {x}, {{"softplus_beta", 4.0}}));
  outputs.push_back(output_of(
      g, RELU_FWD, {x},
      {{"relu_lower_clip", -1.0}, {"relu_upper_clip", 6.0}, {"relu_lower_clip_slope", 0.1}}));
  expect_close(g, outputs, 6e-7, 1e-42);
}

TEST_P(Pointwise, gelu_keeps_its_left_tail) {
  GraphBuilder g;
  const TensorPtr x = sweep_input(g);
  // There the result is e to a power near -87, which a float holds to 4e-6.
  expect_close(g,
               {output_of(g, Mode::GELU_FWD, {x}), output_of(g, Mode::GELU_APPROX_TANH_FWD, {x})},
               3e-5, 1e-42);
}

TEST_P(Pointwise, gradients_match_the_reference) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr x = sweep_input(g);
  const TensorPtr loss = g.input(x->dims);
  std::vector<TensorPtr> outputs;
  for (const Mode mode : {RELU_BWD, TANH_BWD, SIGMOID_BWD, ELU_BWD, GELU_BWD, GELU_APPROX_TANH_BWD,
                          SOFTPLUS_BWD, SWISH_BWD}) {
    outputs.push_back(output_of(g, mode, {loss, x}));
  }
  // The float nearest to 1e-30 lies above this clip.
  outputs.push_back(output_of(
      g, RELU_BWD, {loss, x},
      {{"relu_lower_clip", 1e-30}, {"relu_upper_clip", 2.0}, {"relu_lower_clip_slope", 0.1}}));
  // Some of these cross zero, where two terms near 1/4 cancel.
  expect_close(g, outputs, 1e-6, 1e-7);
}

TEST_P(Pointwise, binary_modes_treat_each_pair_of_edge_values_as_the_reference_does) {
  using enum PointwiseMode;
  GraphBuilder g;
  const int64_t count = std::ssize(edge_values);
  const TensorPtr a = g.fill_with(g.input({count, 1}), edge_values);
  const TensorPtr b = g.fill_with(g.input({count, count}), edge_values);
  std::vector<TensorPtr> outputs{output_of(g, BINARY_SELECT, {a, b, b})};
  for (const Mode mode : {ADD, SUB, MUL, DIV, MIN, MAX, POW, MOD, CMP_EQ, CMP_NEQ, CMP_GT, CMP_GE,
                          CMP_LT, CMP_LE, LOGICAL_AND, LOGICAL_OR}) {
    outputs.push_back(output_of(g, mode, {a, b}));
  }
  expect_close(g, outputs, 2e-7, 2e-45);
}

TEST_P(Pointwise, narrow_types_are_read_and_rounded_exactly) {
  GraphBuilder g;
  // Every 64th of a binade holds each tie of the 8-bit types.
  std::vector<double> values = edge_values;
  for (const int exponent : {-18, -16, -15, -10, -8, -7, -1, 0, 2, 6, 7, 8, 15}) {
    for (int i = 64; i < 128; ++i) values.push_back(std::ldexp(i % 3 ? i : -i, exponent - 6));
  }
  for (const double tie : {1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11, 1 + 0x3p-11, 65520.0, 0x3p-25}) {
    values.push_back(tie);
  }
  const Dims dims{std::ssize(values)};
  const TensorPtr x = g.fill_with(g.input(dims), values);
  // Times this, 1.0625 - 2^-23 lies just above a tie of E4M3, but as a float it is that tie.
  const TensorPtr factor = g.constant(1 + 0x1p-23);
  const TensorPtr near_tie = g.fill_with(g.input(dims), {1.0625 - 0x1p-23, 2.5 - 0x1p-22, 0.3});
  std::vector<TensorPtr> outputs;
  for (const DataType type : {HALF, BFLOAT16, FP8_E4M3, FP8_E5M2, INT8, UINT8, BOOLEAN}) {
    outputs.push_back(output_of(g, Mode::IDENTITY, {x}, {}, type));
    outputs.push_back(output_of(g, Mode::NEG, {outputs.back()}));
    if (size_in_bits(type) == 8 && type != BOOLEAN) {
      outputs.push_back(output_of(g, Mode::MUL, {near_tie, factor}, {}, type));
    }
  }
  for (const DataType type :
       {HALF, BFLOAT16, FP8_E4M3, FP8_E5M2, FP8_E8M0, FP4_E2M1, INT8, UINT8, INT4, INT32}) {
    for (const int64_t stride : {1, 3}) {
      const TensorPtr input = g.fill_with(g.input(dims, {stride}, type), values);
      outputs.push_back(output_of(g, Mode::IDENTITY, {input}));
    }
  }
  expect_close(g, outputs, 0, 0);
}

TEST_P(Pointwise, a_dag_with_broadcasts_and_mixed_layouts_is_one_step) {
  for (const DataType type : {FLOAT, BFLOAT16}) {
    for (const Dims& dims : {Dims{1, 1, 1, 1}, Dims{2, 3, 5, 7}, Dims{2, 32, 2, 16}}) {
      GraphBuilder g(type);
      const TensorPtr x = g.input(dims, strides_in_order(dims, {1, 3, 2, 0}));
      const TensorPtr biased = g.pointwise(Mode::ADD, {x, g.input({1, dims[1], 1, 1})});
      const TensorPtr gated =
          g.pointwise(Mode::MUL, {g.pointwise(Mode::SWISH_FWD, {biased}),
                                  g.input(dims, strides_in_order(dims, {3, 2, 1, 0}, 2))});
      g.output(g.pointwise(Mode::ADD_SQUARE, {gated, g.input({dims[3]})}), HALF,
               row_major_strides(dims));
      g.output(g.pointwise(Mode::SUB, {g.pointwise(Mode::MAX, {biased, gated}), g.constant(3)}),
               type, strides_in_order(dims, {0, 2, 1, 3}, 3));
      EXPECT_TRUE(runs_as_one(g, "pointwise"));
    }
  }
}

TEST_P(Pointwise, a_mask_from_indices_is_fused) {
  GraphBuilder g;
  const TensorPtr x = g.input({2, 9, 21});
  const auto typed = [](const TensorPtr& tensor, DataType type) {
    tensor->type = type;
    return tensor;
  };
  const TensorPtr row = typed(g.pointwise(Mode::GEN_INDEX, {x}, {{"axis", int64_t{1}}}), INT32);
  const TensorPtr column = typed(g.pointwise(Mode::GEN_INDEX, {x}, {{"axis", int64_t{2}}}), INT32);
  const TensorPtr distance = g.output(g.pointwise(Mode::SUB, {row, column}), INT32);
  const TensorPtr mask = typed(g.pointwise(Mode::CMP_GE, {distance, g.constant(0)}), BOOLEAN);
  g.output(g.pointwise(Mode::BINARY_SELECT, {x, g.constant(-HUGE_VAL), mask}));
  EXPECT_TRUE(runs_as_one(g, "pointwise", 0));
}

TEST_P(Pointwise, streamed_results_arrive_at_any_alignment) {
  GraphBuilder g;
  const TensorPtr x = g.input({16, 259});
  for (const DataType type : {FLOAT, HALF, BFLOAT16, INT8}) {
    g.output(g.pointwise(Mode::NEG, {x}), type, {261, 1});
  }
  EXPECT_TRUE(runs_as_one(g, "pointwise", 0));
}

TEST(VectorPointwise, threads_share_a_large_tensor) {
  GraphBuilder g;
  const TensorPtr x = g.input({3, 41, 256});
  g.output(g.pointwise(Mode::TANH_FWD, {g.pointwise(Mode::MUL, {x, g.input({3, 1, 256})})}));
  EXPECT_TRUE(runs_as_one(g, "pointwise", 1e-6));
}

TEST(VectorPointwise, a_long_chain_with_many_inputs_is_cut_into_steps) {
  GraphBuilder g(HALF, HALF);
  TensorPtr x = g.input({1, 3, 70});
  const auto channel = [&] { return g.input({1, 3, 1}); };
  for (int i = 0; i < 40; ++i) {
    x = g.output(g.add(Op::BATCHNORM_INFERENCE,
                       {{"X", x},
                        {"MEAN", channel()},
                        {"INV_VARIANCE", channel()},
                        {"SCALE", channel()},
                        {"BIAS", channel()}},
                       "Y"));
  }
  EXPECT_TRUE(g.agrees({.explained = {"step 2: pointwise"}, .every_plan = false}));
}

TEST(VectorPointwise, integers_that_floats_would_round_are_declined) {
  GraphBuilder g(INT32);
  const TensorPtr x = g.fill_with(g.input({4}), {(1 << 24) + 1});
  g.output(g.pointwise(Mode::ADD, {x, x}));
  EXPECT_TRUE(g.agrees({.explained = {"is INT32, which floats cannot hold"}, .tolerance = 0}));
}

}  // namespace
}  // namespace crosswarp::graph::test::vector_pointwise
