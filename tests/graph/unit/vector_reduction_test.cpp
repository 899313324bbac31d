// Reductions, pooling and copies.
#include <cmath>

#include "each_isa.h"

namespace crosswarp::graph::test::vector_reduction {
namespace {

using enum DataType;
using Reductions = EachIsa;
INSTANTIATE_TEST_SUITE_P(Vector, Reductions, EachIsa::all(), EachIsa::name);

void add_reduction(GraphBuilder& g, ReductionMode mode, const TensorPtr& x, const Dims& dims) {
  g.output(g.add(Op::REDUCTION, {{"X", x}}, "Y", {{"mode", named(mode)}}), FLOAT)->dims = dims;
}

TEST_P(Reductions, each_mode_reduces_any_axes) {
  using enum ReductionMode;
  for (const bool has_specials : {false, true}) {
    GraphBuilder g(BFLOAT16);
    const TensorPtr x = g.fill_between(g.input({3, 4, 37}, {200, 40, 1}), -2, 2);
    if (has_specials) g.fill_with(x, {1, 0, -2, 0.5, 1, -1, 2, HUGE_VAL, 1, 1, 0.5, NAN});
    for (const ReductionMode mode : {ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2, MUL_NO_ZEROS}) {
      for (const Dims& dims : {Dims{3, 4, 1}, Dims{1, 4, 37}, Dims{1, 4, 1}}) {
        add_reduction(g, mode, x, dims);
      }
    }
    EXPECT_TRUE(
        g.agrees({.explained = {"step 27: reduction"}, .tolerance = 1e-6, .every_plan = false}));
  }
}

TEST_P(Reductions, genstats_fuses_the_nodes_before_it) {
  const Dims dims{2, 19, 3, 5};
  for (const Dims& strides : {row_major_strides(dims), strides_in_order(dims, {1, 3, 2, 0})}) {
    GraphBuilder g(HALF);
    const TensorPtr x =
        g.output(g.pointwise(PointwiseMode::MUL, {g.input(dims, strides), g.input({1, 19, 1, 1})}));
    for (const auto& [port, sum] : g.add_all(Op::GENSTATS, {{"X", x}}, {"SUM", "SQ_SUM"})) {
      g.output(sum, FLOAT);
    }
    EXPECT_TRUE(runs_as_one(g, "reduction", 1e-6));
  }
}

TEST(VectorReductions, a_long_sum_loses_nothing_and_threads_join_their_parts) {
  GraphBuilder g;
  const TensorPtr x = g.fill_between(g.input({300, 200}), 1000, 1001);
  add_reduction(g, ReductionMode::ADD, x, {1, 1});
  add_reduction(g, ReductionMode::MIN, x, {1, 200});
  add_reduction(g, ReductionMode::AVG, x, {300, 1});
  EXPECT_TRUE(
      g.agrees({.explained = {"step 3: reduction"}, .tolerance = 1e-7, .every_plan = false}));
}

TEST_P(Reductions, maxima_of_whole_vectors_of_channels_keep_padding_and_nan) {
  GraphBuilder g;
  const Dims dims{1, 272, 3, 4};
  const TensorPtr x =
      g.fill_with(g.input(dims, strides_in_order(dims, {1, 3, 2, 0})),
                  {-3, -1, -2, 5, -7, -4, -6, -9, 2, -8, -5, -1, -3, -2, -4, -6, NAN});
  for (const PaddingMode padding : {PaddingMode::ZERO_PAD, PaddingMode::NEG_INF_PAD}) {
    g.output(g.add(Op::RESAMPLE, {{"X", x}}, "Y",
                   {{"mode", named(ResampleMode::MAXPOOL)},
                    {"padding_mode", named(padding)},
                    {"window", Dims{2, 3}},
                    {"stride", Dims{1, 2}},
                    {"pre_padding", Dims{1, 3}},
                    {"post_padding", Dims{0, 1}}}));
  }
  EXPECT_TRUE(g.agrees({.explained = {"step 2: pooling"}, .tolerance = 0, .every_plan = false}));
}

TEST_P(Reductions, a_lone_transposition_turns_squares_and_may_convert) {
  for (const DataType type : {DataType::FLOAT, DataType::BFLOAT16}) {
    GraphBuilder g;
    const Dims dims{2, 19, 3, 23};
    g.output(g.pointwise(PointwiseMode::IDENTITY, {g.input(dims)}), type,
             strides_in_order(dims, {1, 3, 2, 0}));
    EXPECT_TRUE(
        g.agrees({.explained = {"transposes squares"}, .tolerance = 0, .every_plan = false}));
  }
}

TEST_P(Reductions, pooling_pads_as_the_reference_does) {
  using enum ResampleMode;
  GraphBuilder g;
  const Dims dims{2, 9, 4, 21};
  for (const Dims& strides : {row_major_strides(dims), strides_in_order(dims, {1, 3, 2, 0})}) {
    const TensorPtr x = g.input(dims, strides);
    for (const ResampleMode mode : {MAXPOOL, AVGPOOL_INCLUDE_PADDING, AVGPOOL_EXCLUDE_PADDING}) {
      for (const PaddingMode padding : {PaddingMode::ZERO_PAD, PaddingMode::NEG_INF_PAD}) {
        g.output(g.add(Op::RESAMPLE, {{"X", x}}, "Y",
                       {{"mode", named(mode)},
                        {"padding_mode", named(padding)},
                        {"window", Dims{2, 3}},
                        {"stride", Dims{3, 2}},
                        {"pre_padding", Dims{1, 3}},
                        {"post_padding", Dims{0, 1}}}));
      }
    }
  }
  EXPECT_TRUE(
      g.agrees({.explained = {"step 12: pooling", "along the channels", "along the last axis"},
                .tolerance = 1e-7,
                .every_plan = false}));
}

TEST(VectorCopies, every_bit_of_each_element_arrives) {
  for (const DataType type : {INT8, BFLOAT16, INT32, DOUBLE}) {
    GraphBuilder g(type);
    const TensorPtr x = g.fill_between(g.input({3, 2, 70}), -1e9, 1e9);
    if (type == INT8) g.fill_between(x, -128, 127);
    const Ports parts{
        {"IN_0", x}, {"IN_1", g.input({3, 5, 70}, {1, 3, 15})}, {"IN_2", g.input({3, 1, 70})}};
    g.output(g.add(Op::CONCATENATE, parts, "Y", {{"axis", int64_t{1}}}));
    g.output(
        g.add(Op::SLICE, {{"X", x}}, "Y", {{"starts", Dims{1, 1, 3}}, {"stops", Dims{3, 2, 69}}}),
        type, {1, 2, 2});
    g.output(g.add(Op::RESHAPE, {{"X", x}}, "Y"), type, {1, 70})->dims = {70, 6};
    EXPECT_TRUE(
        g.agrees({.explained = {"step 1: copy", "step 2: copy", "step 3: copy"}, .tolerance = 0}));
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::vector_reduction
