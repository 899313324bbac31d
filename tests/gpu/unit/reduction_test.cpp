// The other engines of backends/gpu/elementwise: reductions, copies, resampling and block scales.
#include <cmath>

#include "each_arch.h"

namespace crosswarp::graph::test::gpu_reductions {
namespace {

using namespace each_arch;
using enum DataType;

TensorPtr reduce(GraphBuilder& g, ReductionMode mode, const TensorPtr& x, Dims dims) {
  TensorPtr y = g.add(Op::REDUCTION, {{"X", x}}, "Y", {{"mode", named(mode)}});
  y->dims = std::move(dims);
  return y;
}

TEST(GpuReduction, stores_what_leads_up_to_it_and_runs_what_follows) {
  GraphBuilder g(HALF);
  const TensorPtr sum = g.pointwise(PointwiseMode::ADD, {g.input({5, 3, 40}), g.input({40})});
  const TensorPtr norms = reduce(g, ReductionMode::NORM2, g.output(sum), {5, 1, 1});
  g.output(g.pointwise(PointwiseMode::MUL, {norms, g.input({5, 1, 1})}));
  expect_agreement(g, {"reduction fuses 'n0' (add), 'n1'", "'n2' (mul)", "rows"});
}

TEST(GpuReduction, splits_a_whole_tensor_among_blocks) {
  GraphBuilder g;
  g.output(reduce(g, ReductionMode::ADD, g.fill_between(g.input({3, 3001}), 0, 1), {1, 1}));
  expect_agreement(g, {"splits"}, 1e-6);
}

TEST(GpuReduction, splits_the_columns_of_genstats) {
  GraphBuilder g(BFLOAT16);
  const TensorPtr x = g.input({3, 24, 41, 23}, {22632, 1, 552, 24});
  for (const auto& [port, sums] : g.add_all(Op::GENSTATS, {{"X", x}}, {"SUM", "SQ_SUM"})) {
    g.output(sums, FLOAT);
  }
  expect_agreement(g, {"columns", "splits"}, 1e-5);
}

TEST(GpuReduction, passes_on_nan_and_infinity_in_every_mode) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  for (int mode = 1; !name_of(static_cast<ReductionMode>(mode)).empty(); ++mode) {
    GraphBuilder g;
    const TensorPtr x =
        g.fill_with(g.input({4, 3}), {1, NAN, 2, -HUGE_VAL, 0.5, 3, -2, 0, -4, -1, -3, -5});
    g.output(reduce(g, static_cast<ReductionMode>(mode), x, {4, 1}));
    expect_agreement(g, {"reduction"});
  }
}

TEST(GpuReduction, sums_int64_exactly_though_a_part_overflows) {
  GraphBuilder g(INT64);
  const TensorPtr x = g.fill_with(g.input({2, 5}), {0x1p62, 0x1p62, 0x1p62, -0x1p63, 1,  //
                                                    0x1p62, 0x1p62, 0x1p62, 0, 1});
  const TensorPtr sums = g.output(reduce(g, ReductionMode::ADD, x, {2, 1}));
  const Outcome<Results> results = g.run("emulator");
  ASSERT_TRUE(results) << results.error().message;
  const uint8_t* data = results->buffers.at(sums.get()).data();
  EXPECT_EQ(load_integer(INT64, data, 0), (int64_t{1} << 62) + 1);
  EXPECT_EQ(load_integer(INT64, data, sums->strides[0]), INT64_MAX);
}

TEST(GpuReduction, agrees_with_every_block_size_that_it_suggests) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  GraphBuilder g;
  const TensorPtr x = g.pointwise(PointwiseMode::EXP, {g.input({90, 1100})});
  g.output(reduce(g, ReductionMode::AVG, x, {90, 1}));
  g.output(reduce(g, ReductionMode::MIN, x, {1, 1100}));
  EXPECT_TRUE(g.agrees({.backend = "emulator"}));
}

TEST(GpuCopy, joins_nibbles_in_the_middle_of_a_byte) {
  GraphBuilder g(INT4);
  const Ports parts{{"IN_0", g.input({4, 3})}, {"IN_1", g.input({4, 8}, {1, 4})}};
  g.output(g.add(Op::CONCATENATE, parts, "Y", {{"axis", int64_t{1}}}));
  expect_agreement(g, {"copy"}, 0);
}

Attributes window_of(ResampleMode mode, PaddingMode padding, int64_t window, int64_t stride,
                     int64_t pre, int64_t post) {
  return {{"mode", named(mode)},         {"padding_mode", named(padding)},
          {"window", Dims(2, window)},   {"stride", Dims(2, stride)},
          {"pre_padding", Dims(2, pre)}, {"post_padding", Dims(2, post)}};
}

TEST(GpuResample, finds_the_first_largest_or_the_first_nan) {
  GraphBuilder g(HALF);
  const TensorPtr x =
      g.fill_with(g.input({2, 8, 5, 6}, {240, 1, 48, 8}),
                  {1, -2, 1, 0.5, -HUGE_VAL, 3, 3, -1, 0, 2, 1, -4, 2, 1, 0, 1, NAN});
  const Ports results =
      g.add_all(Op::RESAMPLE, {{"X", x}}, {"Y", "Index"},
                window_of(ResampleMode::MAXPOOL, PaddingMode::NEG_INF_PAD, 3, 2, 1, 1));
  g.output(g.pointwise(PointwiseMode::NEG, {results.at("Y")}));
  g.output(results.at("Index"), INT8);
  expect_agreement(g, {"resample fuses", "runs of 8"}, 0);
}

TEST(GpuResample, enlarges_by_fractions) {
  for (const auto mode : {ResampleMode::BILINEAR, ResampleMode::NEAREST}) {
    GraphBuilder g;
    Attributes attributes = window_of(mode, PaddingMode::EDGE_VAL_PAD, 6, 2, 2, 3);
    attributes["denominator"] = int64_t{3};
    g.output(g.add(Op::RESAMPLE, {{"X", g.input({1, 2, 4, 5})}}, "Y", attributes));
    expect_agreement(g, {"resample"}, 1e-6);
  }
}

TEST(GpuBlockScales, quantize_to_the_references_bits_along_either_axis) {
  struct Case {
    DataType type, scale_type;
    int64_t axis;
    Dims scale_dims;
  };
  for (const Case& c :
       {Case{FP4_E2M1, FP8_E4M3, 2, {2, 128, 4}}, Case{FP8_E4M3, FP8_E8M0, 1, {}}}) {
    GraphBuilder g(BFLOAT16);
    const TensorPtr x = g.fill_between(g.input({2, 19, 40}), -50, 50);
    const Ports results = g.add_all(Op::BLOCK_SCALE_QUANTIZE, {{"X", x}}, {"Y", "scale"},
                                    {{"block_size", int64_t{16}}, {"axis", c.axis}});
    g.output(results.at("Y"), c.type);
    g.output(results.at("scale"), c.scale_type)->dims = c.scale_dims;
    results.at("scale")->reordering = Reordering::F8_128x4;
    expect_agreement(g, {"quantize"}, 0);
    const Outcome<Results> expected = g.run("reference");
    const Outcome<Results> actual = g.run("emulator");
    ASSERT_TRUE(expected && actual);
    EXPECT_EQ(actual->buffers, expected->buffers);
  }
}

TEST(GpuBlockScales, dequantize_with_tiled_scales_inside_a_chain) {
  GraphBuilder g;
  const TensorPtr scales = g.fill_between(g.input({2, 256, 8}, {}, FP8_E4M3), 0.1, 4);
  scales->reordering = Reordering::F8_128x4;
  const TensorPtr y = g.add(Op::BLOCK_SCALE_DEQUANTIZE,
                            {{"X", g.input({2, 131, 88}, {}, FP4_E2M1)}, {"scale", scales}}, "Y",
                            {{"block_size", Dims{1, 16}}});
  g.output(g.pointwise(PointwiseMode::ABS, {y}));
  expect_agreement(g, {"pointwise fuses"}, 0);
}

}  // namespace
}  // namespace crosswarp::graph::test::gpu_reductions
