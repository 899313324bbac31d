// The CPU engines of the fused operations against the reference, on each instruction set.
// test_graph_fused.py holds both to independent formulas.
#include <gtest/gtest.h>

#include <functional>

#include "graph_builder.h"

namespace crosswarp::graph::test::fused_operations {
namespace {

using enum DataType;

void expect_agreement(GraphBuilder& g, const std::string& engine,
                      std::optional<double> tolerance = std::nullopt) {
  for (const char* isa : {"amx", "avx512_bf16", "avx2", "baseline"}) {
    const ScopedVariable cap("CROSSWARP_CPU_ISA", isa);
    EXPECT_TRUE(g.agrees({{": " + engine}, tolerance, false})) << isa;
  }
}

void expect_refusal(GraphBuilder& g, const std::string& part) {
  for (const char* backend : {"cpu", "reference"}) {
    const Outcome<Results> results = g.run(backend);
    ASSERT_FALSE(results) << part;
    EXPECT_NE(results.error().message.find(part), std::string::npos) << results.error().message;
  }
}

TensorPtr integers(GraphBuilder& g, const char* name, const Dims& dims,
                   std::vector<double> values) {
  const TensorPtr tensor = g.fill_with(g.input(dims, {}, INT32), std::move(values));
  tensor->name = name;
  return tensor;
}

TensorPtr tiled(TensorPtr scales) {
  scales->reordering = Reordering::F8_128x4;
  return scales;
}

TEST(FusedOperations, swiglu_takes_any_block_and_layout) {
  for (const int64_t block : {32, 5, 1}) {
    for (const Dims& strides : {Dims{}, Dims{2000, 1, 4}}) {
      GraphBuilder g(BFLOAT16);
      const TensorPtr x = g.fill_between(g.input({2, 3, 6 * block}, strides), -9, 9);
      g.output(g.add(Op::SWIGLU, {{"X", x}}, "Y", {{"block_columns", block}}), FLOAT, strides);
      expect_agreement(g, "swiglu", 1e-6);
    }
  }
}

TEST(FusedOperations, dequantizes_along_and_across_blocks) {
  struct Case {
    Dims dims, strides, block, scale_dims;
    DataType type, scale_type;
  };
  for (const Case& c : {
           Case{{2, 3, 1100}, {}, {1, 16}, {2, 128, 72}, FP4_E2M1, FP8_E4M3},
           Case{{2, 70, 9}, {630, 9, 1}, {32, 1}, {2, 3, 9}, FP8_E5M2, FP8_E8M0},
           Case{{2, 10, 21}, {210, 1, 10}, {4, 5}, {2, 3, 5}, INT4, FLOAT},
       }) {
    GraphBuilder g;
    const TensorPtr scales = g.fill_between(g.input(c.scale_dims, {}, c.scale_type), 0.1, 4);
    g.output(g.add(Op::BLOCK_SCALE_DEQUANTIZE,
                   {{"X", g.input(c.dims, c.strides, c.type)},
                    {"scale", c.scale_type == FLOAT ? scales : tiled(scales)}},
                   "Y", {{"block_size", c.block}}));
    expect_agreement(g, "block_dequantize", 1e-7);
  }
}

TEST(FusedOperations, quantizes_to_the_same_bits_as_the_reference) {
  for (const auto& [type, scale_type] :
       {std::pair{FP8_E4M3, FP8_E8M0}, {FP4_E2M1, FP8_E4M3}, {FP8_E5M2, FLOAT}}) {
    for (const int64_t axis : {1, 2}) {
      for (const Op op : {Op::BLOCK_SCALE_QUANTIZE, Op::FUSED_QUANTIZE}) {
        GraphBuilder g;
        Ports inputs{{"X", g.fill_between(g.input({1, 19, 37}), -50, 50)}};
        Attributes attributes{{"block_size", int64_t{16}}};
        if (op == Op::FUSED_QUANTIZE) inputs["Norm_const"] = g.constant(0.75);
        if (op != Op::FUSED_QUANTIZE) attributes["axis"] = axis;
        Ports results = g.add_all(op, inputs, {"Y", "scale"}, attributes);
        g.output(results["Y"], type,
                 op == Op::FUSED_QUANTIZE && axis == 1 ? Dims{703, 1, 19} : Dims{});
        g.output(scale_type == FLOAT ? results["scale"] : tiled(results["scale"]), scale_type);
        const Outcome<Results> expected = g.run("reference");
        const Outcome<Results> actual = g.run("cpu");
        ASSERT_TRUE(expected && actual);
        EXPECT_EQ(actual->values(results["Y"]), expected->values(results["Y"]));
        expect_agreement(g, "block_quantize", 1e-7);
      }
    }
  }
}

/// Three tiles of 64 rows, of which the last is short, and three experts, of which one is idle.
Ports add_grouped_gemm(GraphBuilder& g, DataType type, std::vector<double> experts, double count,
                       std::vector<double> group_offsets = {}) {
  const auto scales = [&](const Dims& dims) {
    return tiled(g.fill_between(g.input(dims, {}, FP8_E8M0), 0.5, 4));
  };
  Ports inputs{{"A", g.input({1, 150, 40}, {}, type)},
               {"B", g.input({3, 64, 40}, {}, type)},
               {"Scale_A", scales({1, 150, 3})},
               {"Scale_B", scales({3, 64, 3})},
               {"Tile_experts", integers(g, "experts", {3}, std::move(experts))},
               {"Tile_count", integers(g, "count", {1}, {count})},
               {"Alpha", g.input({3}, {}, FLOAT)},
               {"Prob", g.input({150, 1, 1}, {2, 1, 1}, FLOAT)},
               {"Norm_const", g.constant(1)}};
  if (!group_offsets.empty()) {
    inputs["Group_offsets"] = integers(g, "groups", {4}, std::move(group_offsets));
  }
  Ports results = g.add_all(Op::GROUPED_GEMM_SWIGLU, inputs,
                            {"C", "D", "Amax", "Scale_row", "D_col", "Scale_col"},
                            {{"block_size", int64_t{16}}, {"tile_rows", int64_t{64}}});
  for (const auto& [port, result] : results) {
    if (port.starts_with("Scale")) g.output(tiled(result), FP8_E8M0);
    if (!port.starts_with("Scale")) g.output(result, FLOAT);
  }
  return results;
}

TEST(FusedOperations, grouped_gemm_follows_the_tiles_in_use) {
  GraphBuilder narrow;
  add_grouped_gemm(narrow, FP8_E4M3, {2, 0, 0}, 3);
  expect_agreement(narrow, "grouped_gemm", 1e-5);
  GraphBuilder wide;
  add_grouped_gemm(wide, HALF, {0, 2, -7}, 2, {0, 64, 64, 128});
  expect_agreement(wide, "grouped_gemm", 1e-5);
}

TEST(FusedOperations, grouped_gemm_refuses_bad_tiles) {
  struct Case {
    std::vector<double> experts;
    double count;
    std::vector<double> groups;
    const char* part;
  };
  for (const Case& c : {
           Case{{0, 3, 0}, 2, {}, "'experts' holds 3 at [1]"},
           Case{{-1, 0, 0}, 1, {}, "'experts' holds -1 at [0]"},
           Case{{0, 0, 0}, 4, {}, "'count' holds 4"},
           Case{{0, 0, 0}, -1, {}, "'count' holds -1"},
           Case{{0, 1, 0}, 2, {0, 64, 192, 192}, "'groups' holds 192 at [2]"},
           Case{{0, 1, 0}, 2, {0, 32, 128, 128}, "multiple of 64"},
           Case{{0, 1, 0}, 2, {0, 128, 128, 128}, "'groups' does not give"},
       }) {
    GraphBuilder g;
    add_grouped_gemm(g, FP8_E4M3, c.experts, c.count, c.groups);
    expect_refusal(g, c.part);
  }
}

/// Three packed sequences, of which one has no keys, and rows to spare at both ends.
Ports packed_inputs(GraphBuilder& g, std::vector<double> queries = {1, 51, 54, 75},
                    std::vector<double> keys = {0, 70, 70, 110}) {
  return {{"Q", g.input({1, 6, 76, 8}, {1, 8, 48, 1})},
          {"K", g.input({1, 2, 111, 8})},
          {"Attn_scale", g.constant(-1.5)},
          {"Offsets_Q", integers(g, "queries", {4}, std::move(queries))},
          {"Offsets_KV", integers(g, "keys", {4}, std::move(keys))}};
}

void add_selection(GraphBuilder& g, int64_t block_size, std::vector<double> indices,
                   std::vector<double> counts) {
  Ports inputs = packed_inputs(g, {1, 51, 51, 75});
  inputs["V"] = g.input({1, 2, 111, 5});
  inputs["Block_indices"] = integers(g, "indices", {1, 2, 76, 3}, std::move(indices));
  inputs["Block_counts"] = integers(g, "counts", {1, 2, 76, 1}, std::move(counts));
  for (const auto& [port, result] : g.add_all(Op::NSA_SELECTION, inputs, {"O", "Sum_exp", "Max"},
                                              {{"block_size", block_size}})) {
    g.output(result, port == "O" ? NOT_SET : FLOAT);
  }
}

TEST(FusedOperations, selection_takes_short_repeated_and_unaligned_blocks) {
  for (const auto& [type, block_size] : {std::pair{FLOAT, 13}, {BFLOAT16, 16}}) {
    GraphBuilder g(type);
    add_selection(g, block_size, {2, 0, 1, 1, 1, 0, 2}, {3, 0, 1, 2, 3});
    expect_agreement(g, "sparse_attention");
  }
}

TEST(FusedOperations, selection_refuses_bad_blocks) {
  const auto refuses = [](double index, double count, const char* part) {
    GraphBuilder g;
    add_selection(g, 16, {0, index, 0}, {count});
    expect_refusal(g, part);
  };
  refuses(3, 2, "'indices' holds 3 at [0,0,51,1]");
  refuses(-1, 2, "'indices' holds -1");
  refuses(0, 4, "'counts' holds 4");
  refuses(0, -1, "'counts' holds -1");
}

void add_compression(GraphBuilder& g, Ports inputs) {
  Dims dims = inputs["K"]->dims;
  dims[3] = 33;
  inputs["V"] = g.input(dims);
  inputs["Scale_O"] = g.constant(3);
  Ports results = g.add_all(Op::NSA_COMPRESSION, inputs, {"O", "Stats"});
  g.output(results["O"]);
  g.output(results["Stats"], FLOAT);
}

TEST(FusedOperations, compression_masks_each_sequence_by_its_own_ratio) {
  for (const DataType type : {HALF, BFLOAT16}) {
    GraphBuilder g(type);
    add_compression(g, packed_inputs(g, {1, 51, 54, 75}, {0, 12, 12, 52}));
    expect_agreement(g, "sparse_attention");
  }
  GraphBuilder long_rows;
  add_compression(long_rows, {{"Q", long_rows.input({1, 1, 270, 2})},
                              {"K", long_rows.input({1, 1, 270, 2})},
                              {"Attn_scale", long_rows.constant(40)}});
  EXPECT_TRUE(long_rows.agrees({.every_plan = false}));
}

TEST(FusedOperations, offsets_must_rise_within_the_rows) {
  const auto refuses = [](std::vector<double> queries, std::vector<double> keys, const char* part) {
    GraphBuilder g;
    add_compression(g, packed_inputs(g, std::move(queries), std::move(keys)));
    expect_refusal(g, part);
  };
  refuses({0, 9, 8, 10}, {0, 1, 2, 3}, "'queries' holds 8 at [2]");
  refuses({-1, 1, 2, 3}, {0, 1, 2, 3}, "'queries' holds -1 at [0]");
  refuses({0, 1, 2, 3}, {0, 1, 2, 112}, "'keys' holds 112 at [3]");
}

TEST(FusedOperations, top_k_keeps_the_best_blocks) {
  for (const DataType type : {FLOAT, BFLOAT16}) {
    GraphBuilder g(type);
    Ports inputs = packed_inputs(g, {1, 51, 54, 75}, {0, 19, 19, 110});
    inputs["LSE"] = g.input({1, 6, 76, 1}, {}, FLOAT);
    Ports results = g.add_all(
        Op::NSA_TOP_K, inputs, {"Scores", "Indices"},
        {{"k", int64_t{10}}, {"block_size", int64_t{3}}, {"compress_stride", int64_t{1}}});
    g.output(results["Scores"], FLOAT);
    g.output(results["Indices"], INT32);
    expect_agreement(g, "top_k_blocks", 1e-5);
  }
}

TEST(FusedOperations, validation_names_the_port_at_fault) {
  struct Case {
    std::function<void(Node&)> damage;
    const char* part;
  };
  for (const Case& c : std::vector<Case>{
           {[](Node& node) { node.input("V")->dims[2] = 110; }, "V (tensor"},
           {[](Node& node) { node.input("K")->dims[1] = 4; }, "its heads must divide"},
           {[](Node& node) { node.input("Block_counts")->dims[2] = 75; }, "must be [1,2,76,1]"},
           {[](Node& node) { node.input("Block_indices")->type = FLOAT; }, "INT32 or INT64"},
           {[](Node& node) { node.input("Offsets_KV")->dims = {3}; }, "must be [4,1,...]"},
           {[](Node& node) { node.inputs.erase("Offsets_KV"); }, "go together"},
           {[](Node& node) { node.output("O")->dims = {1, 6, 76, 8}; }, "must be [1,6,76,5]"},
           {[](Node& node) { tiled(node.inputs["Q"]); }, "only block scales"},
           {[](Node& node) { node.attributes["block_size"] = int64_t{0}; }, "block_size is 0"},
       }) {
    GraphBuilder g;
    add_selection(g, 16, {0}, {1});
    c.damage(g.ir.nodes.back());
    const Outcome<> valid = g.validate();
    ASSERT_FALSE(valid) << c.part;
    EXPECT_NE(valid.error().message.find(c.part), std::string::npos) << valid.error().message;
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::fused_operations
