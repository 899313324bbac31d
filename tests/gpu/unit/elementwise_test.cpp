// Pointwise chains on a GPU: their arithmetic, and the layouts that they follow. A test puts many
// nodes on one input, as they then share a kernel.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "each_arch.h"

namespace crosswarp::graph::test::gpu_pointwise {
namespace {

using namespace each_arch;
using enum DataType;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr std::array every_type{FLOAT, DOUBLE,  HALF,     BFLOAT16, INT8,     UINT8,    INT32,
                                INT64, BOOLEAN, FP8_E4M3, FP8_E5M2, FP8_E8M0, FP4_E2M1, INT4};

/// Holds each element to its own size, where `agrees` holds it to the largest. Without a
/// tolerance, the bytes must be the same but for those of a NaN.
void expect_each_element(GraphBuilder& g, double tolerance = 0, double floor = 0) {
  const Outcome<Results> expected = g.run("reference");
  ASSERT_TRUE(expected) << expected.error().message;
  for (const std::string& name : archs()) {
    const ScopedArch arch(name);
    const Outcome<Results> actual = g.run("emulator");
    ASSERT_TRUE(actual) << actual.error().message;
    for (const Node& node : g.ir.nodes) {
      const TensorPtr& result = node.outputs.begin()->second;
      if (result->is_virtual) continue;
      SCOPED_TRACE(name + ": " + node.text("mode") + " to " + std::string(name_of(result->type)));
      if (!is_floating(result->type)) {
        EXPECT_EQ(actual->buffers.at(result.get()), expected->buffers.at(result.get()));
        continue;
      }
      const std::vector<double> want = expected->values(result);
      const std::vector<double> got = actual->values(result);
      for (size_t at = 0; at < want.size(); ++at) {
        if (want[at] == got[at] || (std::isnan(want[at]) && std::isnan(got[at]))) continue;
        if (std::abs(got[at] - want[at]) < tolerance * std::abs(want[at]) + floor) continue;
        ADD_FAILURE() << "element " << at << " is " << got[at] << ", not " << want[at];
        break;
      }
    }
  }
}

TensorPtr holding(GraphBuilder& g, DataType type, const std::vector<double>& values) {
  return g.fill_with(g.input({static_cast<int64_t>(values.size())}, {}, type), values);
}

/// Ties of every format in every binade, and what lies just beside them.
std::vector<double> hard_values() {
  std::vector<double> values{0,     nan,   HUGE_VAL, 1e300, 127.5,
                             254.5, 255.5, 464,      65520, 0x1p31 - 0.5};
  for (int exponent = -152; exponent <= 128; exponent += std::abs(exponent - 16) < 48 ? 1 : 4) {
    for (const int bits : {0, 1, 2, 3, 4, 8, 11, 24}) {
      for (const double nudge : {0.0, 0x1p-23, -0x1p-23, 0x1p-45, -0x1p-45}) {
        for (const double steps : {1, 3}) {
          values.push_back(std::ldexp(1 + std::ldexp(steps, -bits) + nudge, exponent));
        }
      }
    }
  }
  for (size_t at = values.size(); at-- > 0;) values.push_back(-values[at]);
  values.resize((values.size() + 7) / 8 * 8);
  return values;
}

TEST(GpuConversions, round_to_every_type_as_the_reference_does) {
  using enum PointwiseMode;
  GraphBuilder g;
  for (const DataType from : {FLOAT, DOUBLE, INT32}) {
    const TensorPtr x = holding(g, from, hard_values());
    for (const DataType to : every_type) g.output(g.pointwise(IDENTITY, {x}), to);
  }
  expect_each_element(g);
}

TEST(GpuConversions, read_every_type_exactly) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr one = holding(g, DOUBLE, std::vector<double>(hard_values().size(), 1));
  for (const DataType from : every_type) {
    g.output(g.pointwise(MUL, {holding(g, from, hard_values()), one}), DOUBLE);
  }
  expect_each_element(g);
}

/// Every pair of these values, as two inputs.
std::array<TensorPtr, 2> pairs_of(GraphBuilder& g, DataType type,
                                  const std::vector<double>& values) {
  std::vector<double> first;
  std::vector<double> second;
  for (const double value : values) {
    first.insert(first.end(), values.size(), value);
    second.insert(second.end(), values.begin(), values.end());
  }
  // With a stride of 2 each thread takes one element, which keeps the kernel small.
  const auto count = static_cast<int64_t>(first.size());
  return {g.fill_with(g.input({count}, {2}, type), first),
          g.fill_with(g.input({count}, {2}, type), second)};
}

void add_mode(GraphBuilder& g, PointwiseMode mode, const std::array<TensorPtr, 2>& x, DataType type,
              Attributes attributes = {}) {
  using enum PointwiseMode;
  constexpr std::array binary{ADD, SUB, MUL, DIV, ADD_SQUARE, MIN, MAX, POW, MOD};
  std::vector<TensorPtr> inputs{x[0]};
  if (std::ranges::count(binary, mode) > 0 || (mode >= CMP_EQ && mode <= LOGICAL_OR) ||
      name_of(mode).ends_with("_BWD")) {
    inputs.push_back(x[1]);
  }
  if (mode == BINARY_SELECT) inputs = {x[0], x[1], x[0]};
  if (mode == GEN_INDEX) attributes["axis"] = int64_t{0};
  g.output(g.pointwise(mode, inputs, std::move(attributes)), type, {2});
}

void expect_every_mode(DataType type, double tolerance, double floor) {
  using enum PointwiseMode;
  GraphBuilder g(type, type);
  g.ir.context.compute_type = type;
  const auto x = pairs_of(
      g, type, {0, 0.25, -0.25, 0.5, 1, -1.5, 3, -7, 9, -9, 1e-5, HUGE_VAL, -HUGE_VAL, nan});
  for (int mode = 1; !name_of(static_cast<PointwiseMode>(mode)).empty(); ++mode) {
    add_mode(g, static_cast<PointwiseMode>(mode), x, type);
  }
  for (const PointwiseMode mode :
       {RELU_FWD, RELU_BWD, ELU_FWD, ELU_BWD, SWISH_FWD, SWISH_BWD, SOFTPLUS_FWD, SOFTPLUS_BWD}) {
    add_mode(g, mode, x, type,
             {{"relu_lower_clip", -0.25},
              {"relu_upper_clip", 3.0},
              {"relu_lower_clip_slope", 0.125},
              {"elu_alpha", 0.5},
              {"swish_beta", 1.5},
              {"softplus_beta", 2.0}});
  }
  expect_each_element(g, tolerance, floor);
}

// An exponential magnifies the rounding of its argument, which here reaches 70.
TEST(GpuPointwise, computes_every_mode_in_float) { expect_every_mode(FLOAT, 1e-5, 1e-37); }

TEST(GpuPointwise, computes_every_mode_in_double) {
  CROSSWARP_SKIP_UNLESS_THOROUGH();
  expect_every_mode(DOUBLE, 1e-12, 1e-300);
}

TEST(GpuPointwise, keeps_integers_exact_and_saturates_them) {
  using enum PointwiseMode;
  for (const DataType type : {INT32, INT64}) {
    GraphBuilder g(type, type);
    g.ir.context.compute_type = type;
    const auto x = pairs_of(
        g, type, {0, 1, -1, 7, -3, 16777217, 3037000499, -0x1p62, 0x1p62 + 1024, 1e30, -1e30});
    for (const PointwiseMode mode : {ADD, SUB, MUL, DIV, MOD, ADD_SQUARE, NEG, ABS, MIN, MAX, FLOOR,
                                     CMP_EQ, CMP_LT, LOGICAL_AND, BINARY_SELECT}) {
      add_mode(g, mode, x, type);
    }
    expect_each_element(g);
  }
}

TEST(GpuPointwise, takes_the_end_of_a_long_row_one_by_one) {
  using enum PointwiseMode;
  GraphBuilder g(BFLOAT16);
  const TensorPtr sum = g.pointwise(ADD, {g.input({2, 3, 343}), g.input({2, 1, 1}, {}, FLOAT)});
  g.output(g.pointwise(MUL, {sum, g.constant(1.5)}));
  expect_agreement(g, {"pointwise fuses", "runs of 8"});
}

TEST(GpuPointwise, transposes_inputs_and_outputs_through_tiles) {
  using enum PointwiseMode;
  GraphBuilder g(HALF);
  const Dims dims{2, 70, 4, 9};
  const Dims channels_last{2520, 1, 630, 70};
  const TensorPtr sum = g.pointwise(ADD, {g.input(dims), g.input(dims, channels_last)});
  g.output(sum);
  g.output(g.pointwise(NEG, {sum}), FP4_E2M1, channels_last);
  expect_agreement(g, {"transposed in tiles"});
}

TEST(GpuPointwise, follows_vectors_and_packs_nibbles_that_start_mid_byte) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr vectors = g.input({3, 2, 5}, {}, INT8x4);
  const TensorPtr sum = g.pointwise(ADD, {vectors, g.input({3, 8, 5}, {45, 1, 9}, INT4)});
  g.output(sum, INT8x4, {1, 3, 6});
  g.output(g.pointwise(NEG, {sum}), INT4, {45, 1, 9});
  expect_agreement(g, {"pointwise fuses"});
}

TEST(GpuPointwise, draws_the_references_random_numbers_inside_a_chain) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr x = g.input({3, 5, 8});
  const Ports seeds{{"Seed", holding(g, INT64, {-0x1p60})}, {"Offset", holding(g, INT32, {7})}};
  seeds.at("Offset")->is_pass_by_value = true;
  for (const auto kind : {Distribution::BERNOULLI, Distribution::UNIFORM, Distribution::NORMAL}) {
    const TensorPtr drawn =
        g.add(Op::RNG, seeds, "Y", {{"distribution", named(kind)}, {"bernoulli_probability", 0.3}});
    drawn->dims = x->dims;
    g.output(g.pointwise(ADD, {drawn, x}));
  }
  expect_agreement(g, {"step 1: pointwise fuses"});
  if (is_emulated()) {
    EXPECT_EQ(g.explanation.find("step 2"), std::string::npos);
  }
}

TEST(GpuPointwise, reads_an_array_that_is_passed_by_value) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr bias = g.input({12});
  bias->is_pass_by_value = true;
  g.output(g.pointwise(ADD, {g.input({5, 12}), bias}));
  expect_agreement(g, {"pointwise"});
}

TEST(GpuPointwise, refuses_to_write_a_result_that_is_passed_by_value) {
  GraphBuilder g;
  g.output(g.pointwise(PointwiseMode::NEG, {g.input({1})}))->is_pass_by_value = true;
  const Outcome<Results> results = g.run("emulator");
  ASSERT_FALSE(results);
  EXPECT_NE(results.error().message.find("a result is pass-by-value"), std::string::npos);
}

/// Negates floats in the caller's own memory.
void negate(const Dims& dims, const Dims& strides, float* from, float* to) {
  using enum PointwiseMode;
  GraphBuilder g;
  const TensorPtr x = g.input(dims, strides);
  const TensorPtr y = g.output(g.pointwise(NEG, {x}), FLOAT, row_major_strides(dims));
  x->uid = 1;
  y->uid = 2;
  const ScopedVariable backend("CROSSWARP_BACKEND", "emulator");
  Graph graph;
  graph.context() = g.ir.context;
  graph.add(g.ir.nodes[0]);
  const Outcome<> built = graph.build({Heuristic::A});
  ASSERT_TRUE(built) << built.error().message;
  const std::array buffers{Buffer{1, from}, Buffer{2, to}};
  const Outcome<> ran = graph.execute({buffers.data(), buffers.size()});
  ASSERT_TRUE(ran) << ran.error().message;
}

// In the emulator, CUDA source traps on a wide access that NVIDIA's hardware would refuse.
TEST(GpuPointwise, takes_buffers_that_are_aligned_only_to_an_element) {
  CROSSWARP_SKIP_UNLESS_EMULATED();
  const ScopedArch arch("sm_80");
  alignas(16) std::array<float, 9> x{0, 1, 2, 3, 4, 5, 6, 7, 8};
  alignas(16) std::array<float, 8> y{};
  negate({8}, {1}, &x[1], y.data());
  EXPECT_EQ(y, (std::array<float, 8>{-1, -2, -3, -4, -5, -6, -7, -8}));
}

TEST(GpuPointwise, reaches_past_what_32_bits_can_index) {
  CROSSWARP_SKIP_UNLESS_EMULATED();
  constexpr int64_t stride = int64_t{1} << 31;
  constexpr size_t bytes = (stride + 2) * sizeof(float);
  // Only the pages at its ends are ever touched.
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "there is no room for 8 GiB of addresses";
  auto* x = static_cast<float*>(memory);
  x[1] = 3;
  x[stride + 1] = 5;
  std::array<float, 4> y{1, 1, 1, 1};
  negate({2, 2}, {stride, 1}, x, y.data());
  EXPECT_EQ(y, (std::array<float, 4>{0, -3, 0, -5}));
  munmap(memory, bytes);
}

}  // namespace
}  // namespace crosswarp::graph::test::gpu_pointwise
