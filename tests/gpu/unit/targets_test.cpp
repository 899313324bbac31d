// Every engine's kernels compile for each GPU, with that GPU's own compiler. A quick run takes one
// AMD and one NVIDIA target for each graph, in turn. CROSSWARP_TEST_BUILD_FOR goes further.
#include <set>

#include "attention_builder.h"
#include "plugin.h"
#include "product_cases.h"

namespace crosswarp::graph::test::targets {
namespace {

using enum DataType;
using attention::Attention;

const std::array<std::string, 5> archs{"gfx942", "gfx90a", "gfx1100", "sm_80", "sm_90"};

struct Sample {
  std::string engine;
  std::string variant;  ///< What `explain()` says of it, if the engine has several.
  std::function<void(GraphBuilder&)> add;
  DataType type = BFLOAT16;
};

/// Its results are FLOAT, unless `types` says otherwise.
Ports add_node(GraphBuilder& g, Op op, const Ports& inputs, const std::vector<std::string>& ports,
               const Attributes& attributes = {},
               const std::map<std::string, DataType>& types = {}) {
  Ports results = g.add_all(op, inputs, ports, attributes);
  for (const auto& [port, result] : results) {
    g.output(result, types.contains(port) ? types.at(port) : FLOAT);
  }
  return results;
}

TensorPtr integers(GraphBuilder& g, const Dims& dims) { return g.input(dims, {}, INT32); }

void add_sum(GraphBuilder& g, const Dims& from, const Dims& to) {
  add_node(g, Op::REDUCTION, {{"X", g.input(from)}}, {"Y"}, {{"mode", named(ReductionMode::ADD)}})
      .at("Y")
      ->dims = to;
}

void add_norm(GraphBuilder& g, const Dims& dims) {
  add_node(g, Op::RMSNORM,
           {{"X", g.input(dims)}, {"SCALE", g.input({1, dims[1]})}, {"EPSILON", g.constant(1e-3)}},
           {"Y", "INV_VARIANCE"}, {{"phase", named(NormPhase::TRAINING)}});
}

void add_norm_backward(GraphBuilder& g, const Dims& dims) {
  add_node(g, Op::RMSNORM_BACKWARD,
           {{"DY", g.input(dims)},
            {"X", g.input(dims)},
            {"SCALE", g.input({1, dims[1]})},
            {"INV_VARIANCE", g.input({dims[0], 1}, {}, FLOAT)}},
           {"DX", "DSCALE"});
}

void add_product(GraphBuilder& g, int64_t depth) {
  g.output(products::matmul(g, g.input({1, 32, depth}), g.input({1, depth, 32})));
}

void add_attention(GraphBuilder& g, attention::Sizes sizes, bool is_training) {
  Attention a(g.ir.context.io_type, sizes);
  a.has_strided_features = false;
  a.attributes["right_bound"] = int64_t{0};
  a.attributes["diagonal_alignment"] = named(DiagonalAlignment::BOTTOM_RIGHT);
  a.add_forward();
  if (is_training) a.add_backward();
  g.ir = a.g.ir;
}

Ports sparse_inputs(GraphBuilder& g, const Ports& more) {
  Ports inputs{{"Q", g.input({1, 2, 32, 16})},
               {"K", g.input({1, 1, 32, 16})},
               {"Attn_scale", g.constant(0.25)}};
  inputs.insert(more.begin(), more.end());
  return inputs;
}

void add_grouped_gemm(GraphBuilder& g) {
  const auto scales = [&](int64_t count) {
    const TensorPtr tensor = g.input({count, 64, 2}, {}, FP8_E8M0);
    tensor->reordering = Reordering::F8_128x4;
    return tensor;
  };
  add_node(
      g, Op::GROUPED_GEMM_SWIGLU,
      {{"A", g.input({1, 64, 32})},
       {"B", g.input({2, 64, 32})},
       {"Scale_A", scales(1)},
       {"Scale_B", scales(2)},
       {"Tile_experts", integers(g, {1})},
       {"Tile_count", integers(g, {1})},
       {"Alpha", g.input({2}, {}, FLOAT)}},
      {"C", "D", "Amax"},
      {{"block_size", int64_t{16}}, {"tile_rows", int64_t{64}}, {"block_columns", int64_t{32}}});
}

const std::vector<Sample>& samples() {
  using G = GraphBuilder;
  static const Attributes blocks{{"block_size", int64_t{16}}};
  static const std::vector<Sample> all{
      {"pointwise", "",
       [](G& g) {
         const TensorPtr sum =
             g.pointwise(PointwiseMode::ADD, {g.input({64, 64}), g.input({64, 64}, {1, 64})});
         g.output(g.pointwise(PointwiseMode::GELU_FWD, {sum}), FP8_E4M3);
       }},
      {"copy", "",
       [](G& g) {
         add_node(g, Op::CONCATENATE, {{"IN_0", g.input({4, 3})}, {"IN_1", g.input({4, 8})}}, {"Y"},
                  {{"axis", int64_t{1}}}, {{"Y", INT4}});
       },
       INT4},
      {"reduction", "rows", [](G& g) { add_sum(g, {3, 9000}, {1, 1}); }},
      {"reduction", "columns", [](G& g) { add_sum(g, {3000, 24}, {1, 24}); }},
      {"resample", "",
       [](G& g) {
         add_node(g, Op::RESAMPLE, {{"X", g.input({1, 2, 6, 6})}}, {"Y", "Index"},
                  {{"mode", named(ResampleMode::MAXPOOL)},
                   {"padding_mode", named(PaddingMode::NEG_INF_PAD)},
                   {"window", Dims{2, 2}},
                   {"stride", Dims{2, 2}},
                   {"pre_padding", Dims{0, 0}},
                   {"post_padding", Dims{0, 0}}},
                  {{"Index", INT8}});
       }},
      {"quantize", "",
       [](G& g) {
         add_node(g, Op::BLOCK_SCALE_QUANTIZE, {{"X", g.input({1, 4, 32})}}, {"Y", "scale"}, blocks,
                  {{"Y", FP4_E2M1}, {"scale", FP8_E4M3}});
       }},
      {"norm", "in registers", [](G& g) { add_norm(g, {8, 256}); }},
      {"norm", "parts", [](G& g) { add_norm(g, {2, 200000}); }},
      {"norm_backward", "in registers", [](G& g) { add_norm_backward(g, {64, 256}); }},
      {"norm_backward", "parts", [](G& g) { add_norm_backward(g, {2, 200000}); }},
      {"bn_finalize", "",
       [](G& g) {
         Ports inputs{{"EPSILON", g.constant(1e-3)}, {"ACCUM_COUNT", integers(g, {1, 1, 1, 1})}};
         for (const char* port : {"SUM", "SQ_SUM", "SCALE", "BIAS"}) {
           inputs[port] = g.input({1, 5, 1, 1});
         }
         add_node(g, Op::BN_FINALIZE, inputs, {"EQ_SCALE", "EQ_BIAS", "MEAN", "INV_VARIANCE"});
       },
       FLOAT},
      {"matmul", "", [](G& g) { add_product(g, 8192); }, HALF},
      {"matmul", "", [](G& g) { add_product(g, 64); }, FLOAT},
      {"matmul", "", [](G& g) { add_product(g, 64); }, DOUBLE},
      {"grouped_matmul", "",
       [](G& g) {
         add_node(g, Op::MOE_GROUPED_MATMUL,
                  {{"Token", g.input({1, 32, 32})},
                   {"Weight", g.input({2, 32, 32})},
                   {"FirstTokenOffset", integers(g, {2, 1, 1})},
                   {"TokenIndex", integers(g, {1, 32, 1})},
                   {"TokenKs", integers(g, {1, 32, 1})}},
                  {"Output"}, {{"mode", named(MoeMode::SCATTER)}, {"top_k", int64_t{2}}});
       }},
      {"convolution", "",
       [](G& g) {
         products::Convolution{Op::CONV_DGRAD, {1, 16, 6, 6}, {16, 16, 3, 3}, {1, 1},
                               {1, 1},         {2, 2},        {1, 1}}
             .add_to(g);
       }},
      {"flash_attention", "dK", [](G& g) { add_attention(g, {1, 1, 1, 1, 16, 16, 16, 16}, true); }},
      {"flash_attention", "splits",
       [](G& g) { add_attention(g, {1, 2, 1, 1, 1, 1024, 16, 16}, false); }, HALF},
      {"plain_attention", "", [](G& g) { add_attention(g, {1, 1, 1, 1, 4, 4, 3, 3}, true); },
       DOUBLE},
      {"swiglu", "",
       [](G& g) {
         add_node(g, Op::SWIGLU, {{"X", g.input({1, 4, 64})}}, {"Y"},
                  {{"block_columns", int64_t{32}}});
       }},
      {"fused_quantize", "",
       [](G& g) {
         add_node(g, Op::FUSED_QUANTIZE,
                  {{"X", g.input({1, 4, 32})}, {"Norm_const", g.constant(1)}}, {"Y", "scale"},
                  blocks, {{"Y", FP8_E4M3}});
       }},
      {"grouped_gemm", "", add_grouped_gemm, FP8_E4M3},
      {"sparse_attention", "nsa_selection",
       [](G& g) {
         const Ports inputs = sparse_inputs(g, {{"V", g.input({1, 1, 32, 16})},
                                                {"Block_indices", integers(g, {1, 1, 32, 2})},
                                                {"Block_counts", integers(g, {1, 1, 32, 1})}});
         add_node(g, Op::NSA_SELECTION, inputs, {"O", "Sum_exp", "Max"}, blocks);
       }},
      {"sparse_attention", "nsa_compression",
       [](G& g) {
         add_node(g, Op::NSA_COMPRESSION, sparse_inputs(g, {{"V", g.input({1, 1, 32, 16})}}),
                  {"O", "Stats"});
       }},
      {"top_k_blocks", "", [](G& g) {
         add_node(g, Op::NSA_TOP_K, sparse_inputs(g, {{"LSE", g.input({1, 2, 32, 1}, {}, FLOAT)}}),
                  {"Scores", "Indices"},
                  {{"k", int64_t{4}}, {"block_size", int64_t{2}}, {"compress_stride", int64_t{1}}},
                  {{"Indices", INT32}});
       }}};
  return all;
}

using Case = std::tuple<size_t, size_t>;

class Targets : public ::testing::TestWithParam<Case> {};

TEST_P(Targets, compiles) {
  const auto [index, place] = GetParam();
  if (place != index % 3 && place != 3 + index % 2) {
    CROSSWARP_SKIP_UNLESS_THOROUGH();
  }
  CROSSWARP_SKIP_UNLESS_EMULATED();
  const std::string name = archs[place].starts_with("gfx") ? "hip" : "nvrtc";
  const ScopedArch arch(archs[place]);
  if (const auto gpu = open_gpu(name); !gpu) GTEST_SKIP() << gpu.error().message;

  const Sample& sample = samples()[index];
  GraphBuilder g(sample.type);
  sample.add(g);
  const ScopedVariable backend("CROSSWARP_BACKEND", name);
  Graph graph;
  graph.context() = g.ir.context;
  for (const Node& node : g.ir.nodes) graph.add(node);
  const Outcome<> built = graph.build({Heuristic::A});
  ASSERT_TRUE(built) << built.error().message;
  // An engine whose kernel did not compile would have left its nodes to another.
  for (const std::string& part : {"1: " + sample.engine + " ", sample.variant, {" registers, "}}) {
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, graph.explain());
  }
  EXPECT_PRED_FORMAT2(::testing::IsNotSubstring, "refused the kernel", graph.explain());
}

INSTANTIATE_TEST_SUITE_P(Each, Targets,
                         ::testing::Combine(::testing::Range<size_t>(0, samples().size()),
                                            ::testing::Range<size_t>(0, archs.size())),
                         [](const auto& each) {
                           const size_t index = std::get<0>(each.param);
                           return samples()[index].engine + "_" + std::to_string(index) + "_" +
                                  archs[std::get<1>(each.param)];
                         });

TEST(EveryEngine, has_a_sample) {
  CROSSWARP_SKIP_UNLESS_EMULATED();
  std::set<std::string> sampled{"hipblaslt"};  // It generates nothing.
  for (const Sample& sample : samples()) sampled.insert(sample.engine);
  for (const Engine* engine : (*open_backend("emulator"))->engines) {
    EXPECT_TRUE(sampled.contains(engine->name())) << engine->name();
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::targets
