// Expected dims and strides follow the cuDNN frontend's rules, and were worked out from them.
#include <algorithm>
#include <cmath>

#include "graph/formats/ir_json.h"
#include "graph_builder.h"

namespace crosswarp::graph::test {
namespace validation {
namespace {

using enum ErrorCode;
using Shapes = std::map<std::string, Dims>;

/// One node. Its inputs are row-major; an output with empty dims is left to inference.
struct Sample {
  Op op;
  Shapes inputs;
  Shapes outputs;
  Attributes attributes;
};

GraphBuilder graph_of(const Sample& sample) {
  GraphBuilder g(DataType::HALF);
  Ports inputs;
  for (const auto& [port, dims] : sample.inputs) {
    const bool is_index = port.starts_with("SEQ") || port.starts_with("Page") ||
                          port.ends_with("Offset") || port.ends_with("Index") || port == "Seed";
    inputs[port] = g.input(dims, {}, is_index ? DataType::INT32 : DataType::NOT_SET);
    inputs[port]->name = "my_" + port;
  }
  std::vector<std::string> outputs;
  for (const auto& [port, dims] : sample.outputs) outputs.push_back(port);
  for (const auto& [port, tensor] : g.add_all(sample.op, inputs, outputs, sample.attributes)) {
    g.output(tensor)->dims = sample.outputs.at(port);
  }
  return g;
}

Attribute word(const char* text) { return std::string(text); }
Attribute number(int64_t value) { return value; }

/// The sample with other or further inputs, outputs and attributes.
Sample with(Sample sample, const Shapes& inputs, const Shapes& outputs = {},
            const Attributes& attributes = {}) {
  for (const auto& [port, dims] : inputs) sample.inputs[port] = dims;
  for (const auto& [port, dims] : outputs) sample.outputs[port] = dims;
  for (const auto& [name, value] : attributes) sample.attributes[name] = value;
  return sample;
}

/// A valid node of each kind.
struct Samples {
  Attributes window{{"pre_padding", Dims{1, 0}},
                    {"post_padding", Dims{1, 2}},
                    {"stride", Dims{2, 1}},
                    {"dilation", Dims{1, 2}}};
  Sample add{
      Op::POINTWISE, {{"IN_0", {3}}, {"IN_1", {2, 3}}}, {{"OUT_0", {}}}, {{"mode", word("ADD")}}};
  Sample sum{Op::REDUCTION, {{"X", {2, 3, 4}}}, {{"Y", {2, 3, 1}}}, {{"mode", word("ADD")}}};
  Sample matmul{Op::MATMUL, {{"A", {1, 2, 3}}, {"B", {5, 3, 4}}}, {{"C", {}}}};
  Sample moe{Op::MOE_GROUPED_MATMUL,
             {{"Token", {1, 6, 3}}, {"Weight", {2, 3, 4}}, {"FirstTokenOffset", {4, 1, 1}}},
             {{"Output", {}}}};
  Sample conv{Op::CONV_FPROP, {{"X", {2, 4, 7, 8}}, {"W", {6, 2, 3, 3}}}, {{"Y", {}}}, window};
  Sample dgrad{
      Op::CONV_DGRAD, {{"DY", {2, 6, 4, 6}}, {"W", {6, 2, 3, 3}}}, {{"DX", {2, 4, 8, 8}}}, window};
  Sample wgrad{
      Op::CONV_WGRAD, {{"DY", {2, 6, 4, 6}}, {"X", {2, 4, 7, 8}}}, {{"DW", {6, 2, 3, 3}}}, window};
  Sample norm{Op::LAYERNORM,
              {{"X", {2, 3, 4}}, {"SCALE", {1, 1, 4}}, {"EPSILON", {1}}},
              {{"Y", {}}, {"INV_VARIANCE", {}}},
              {{"phase", word("TRAINING")}}};
  Sample norm_backward{
      Op::RMSNORM_BACKWARD,
      {{"X", {2, 3, 4}}, {"DY", {2, 3, 4}}, {"SCALE", {1, 1, 4}}, {"INV_VARIANCE", {2, 3, 1}}},
      {{"DX", {}}, {"DSCALE", {}}}};
  Sample reshape{Op::RESHAPE, {{"X", {2, 12}}}, {{"Y", {2, 3, 4}}}};
  Sample slice{Op::SLICE,
               {{"X", {4, 6}}},
               {{"Y", {}}},
               {{"starts", Dims{1, -2}}, {"stops", Dims{3, INT64_MAX}}}};
  Sample join{
      Op::CONCATENATE, {{"IN_0", {2, 3}}, {"IN_1", {2, 4}}}, {{"Y", {}}}, {{"axis", number(-1)}}};
  Sample pool{Op::RESAMPLE,
              {{"X", {1, 2, 9}}},
              {{"Y", {}}},
              {{"mode", word("MAXPOOL")},
               {"padding_mode", word("NEG_INF_PAD")},
               {"window", Dims{3}},
               {"stride", Dims{2}},
               {"pre_padding", Dims{1}},
               {"post_padding", Dims{0}}}};
  Sample quantize{Op::BLOCK_SCALE_QUANTIZE,
                  {{"X", {2, 40, 3}}},
                  {{"Y", {}}, {"scale", {}}},
                  {{"block_size", number(16)}, {"axis", number(1)}, {"transpose", true}}};
  Sample dequantize{Op::BLOCK_SCALE_DEQUANTIZE,
                    {{"X", {2, 40}}, {"scale", {2, 3}}},
                    {{"Y", {}}},
                    {{"block_size", Dims{16}}}};
  Sample sdpa{Op::SDPA,
              {{"Q", {2, 4, 5, 3}}, {"K", {2, 2, 7, 3}}, {"V", {2, 1, 7, 6}}},
              {{"O", {}}, {"Stats", {}}}};
  Sample padded = with(sdpa, {{"SEQ_LEN_Q", {2, 1, 1, 1}}, {"SEQ_LEN_KV", {2, 1, 1, 1}}}, {},
                       {{"padding_mask", true}});
  Sample paged = with(padded, {{"K", {9, 2, 4, 3}}, {"Page_table_K", {2, 1, 2, 1}}});
  Sample backward = with({Op::SDPA_BACKWARD, sdpa.inputs, {{"dQ", {}}, {"dK", {}}, {"dV", {}}}},
                         {{"O", {2, 4, 5, 6}}, {"dO", {2, 4, 5, 6}}, {"Stats", {2, 4, 5, 1}}});
};

Sample as(Op op, Sample sample) {
  sample.op = op;
  return sample;
}

void expect_layout(const Sample& sample, const char* port, const Dims& dims, const Dims& strides) {
  SCOPED_TRACE(std::string(name_of(sample.op)) + " " + port);
  GraphBuilder g = graph_of(sample);
  const Outcome<> valid = g.validate();
  ASSERT_TRUE(valid) << valid.error().message;
  EXPECT_EQ(g.ir.nodes[0].output(port)->dims, dims);
  EXPECT_EQ(g.ir.nodes[0].output(port)->strides, strides);
  const std::string once = to_json(g.ir);
  EXPECT_TRUE(g.validate() && to_json(g.ir) == once) << "a second validation changed the graph";
}

void expect_refusal(GraphBuilder g, ErrorCode code, std::string_view part) {
  const Outcome<> valid = g.validate();
  ASSERT_FALSE(valid) << "expected: " << part;
  EXPECT_EQ(name_of(valid.error().code), name_of(code)) << valid.error().message;
  EXPECT_NE(valid.error().message.find(part), std::string::npos) << valid.error().message;
}

void expect_refusal(const Sample& sample, ErrorCode code, std::string_view part) {
  expect_refusal(graph_of(sample), code, part);
  expect_refusal(graph_of(sample), code, "node 'n0'");
}

/// The sample's graph, with one tensor changed.
GraphBuilder changed(const Sample& sample, const char* port, void (*change)(Tensor&)) {
  GraphBuilder g = graph_of(sample);
  const Node& node = g.ir.nodes[0];
  change(node.input(port) ? *node.input(port) : *node.output(port));
  return g;
}

void make_ragged(Tensor& tensor) {
  tensor.ragged_offset = std::make_shared<Tensor>(Tensor{"starts", DataType::INT32, {3}, {1}});
}

}  // namespace

TEST(Inference, gives_each_output_its_dims_and_strides) {
  const Samples s;
  expect_layout(s.add, "OUT_0", {2, 3}, {3, 1});
  expect_layout(s.sum, "Y", {2, 3, 1}, {3, 1, 3});
  expect_layout(s.matmul, "C", {5, 2, 4}, {8, 4, 1});
  expect_layout(s.moe, "Output", {1, 6, 4}, {24, 4, 1});
  expect_layout(with(s.moe, {{"TokenIndex", {1, 9, 1}}}, {}, {{"mode", word("GATHER")}}), "Output",
                {1, 9, 4}, {36, 4, 1});
  expect_layout(s.conv, "Y", {2, 6, 4, 6}, {144, 1, 36, 6});
  expect_layout(s.dgrad, "DX", {2, 4, 8, 8}, {256, 1, 32, 4});
  expect_layout(s.wgrad, "DW", {6, 2, 3, 3}, {18, 1, 6, 2});
  expect_layout({Op::GENSTATS, {{"X", {2, 3, 4, 5}}}, {{"SUM", {}}, {"SQ_SUM", {}}}}, "SUM",
                {1, 3, 1, 1}, {3, 1, 3, 3});
  expect_layout(s.norm, "Y", {2, 3, 4}, {12, 4, 1});
  expect_layout(s.norm, "INV_VARIANCE", {2, 3, 1}, {3, 1, 1});
  expect_layout(with(s.norm, {{"SCALE", {}}}), "INV_VARIANCE", {2, 1, 1}, {1, 1, 1});
  expect_layout(as(Op::ADALAYERNORM, with(s.norm, {{"SCALE", {2, 1, 4}}})), "INV_VARIANCE",
                {2, 3, 1}, {3, 1, 1});
  expect_layout(as(Op::INSTANCENORM, with(s.norm, {{"SCALE", {1, 3, 1}}})), "INV_VARIANCE",
                {2, 3, 1}, {3, 1, 3});
  expect_layout(s.norm_backward, "DX", {2, 3, 4}, {12, 1, 3});
  expect_layout(s.norm_backward, "DSCALE", {1, 1, 4}, {4, 1, 1});
  expect_layout(s.reshape, "Y", {2, 3, 4}, {12, 1, 3});
  expect_layout(s.slice, "Y", {2, 2}, {6, 1});
  expect_layout(s.join, "Y", {2, 7}, {7, 1});
  expect_layout(s.pool, "Y", {1, 2, 4}, {8, 1, 2});
  expect_layout(s.quantize, "Y", {2, 40, 3}, {40, 1, 80});
  expect_layout(s.quantize, "scale", {2, 3, 3}, {3, 1, 6});
  expect_layout(s.dequantize, "Y", {2, 40}, {40, 1});
  expect_layout(s.sdpa, "Stats", {2, 4, 5, 1}, {20, 5, 1, 1});
  expect_layout(s.paged, "O", {2, 4, 5, 6}, {120, 30, 6, 1});
  expect_layout(s.backward, "dK", {2, 2, 7, 3}, {42, 21, 3, 1});
}

TEST(Inference, sorts_nodes_fills_in_types_and_marks_what_it_inferred) {
  GraphBuilder g(DataType::HALF, DataType::DOUBLE);
  const TensorPtr x = g.input({2, 3}, {1, 4});
  const TensorPtr middle = g.pointwise(PointwiseMode::NEG, {x});
  const TensorPtr y = g.output(g.pointwise(PointwiseMode::ABS, {middle}), {}, {5, 1});
  std::swap(g.ir.nodes[0], g.ir.nodes[1]);
  ASSERT_TRUE(g.validate());
  EXPECT_EQ(g.ir.nodes[0].name, "n0");
  EXPECT_EQ(middle->strides, (Dims{1, 4}));
  EXPECT_EQ(y->strides, (Dims{5, 1}));
  EXPECT_TRUE(x->type == DataType::HALF && middle->type == DataType::DOUBLE && y->type == x->type);
  EXPECT_TRUE(middle->has_inferred_strides && y->has_inferred_dims);
  EXPECT_FALSE(y->has_inferred_strides || x->has_inferred_dims);
}

TEST(Inference, packs_the_result_of_an_input_that_repeats_its_elements) {
  GraphBuilder g;
  const TensorPtr y = g.output(g.pointwise(PointwiseMode::NEG, {g.input({2, 3}, {0, 1})}));
  ASSERT_TRUE(g.validate());
  EXPECT_EQ(y->strides, (Dims{3, 1}));
}

TEST(Inference, counts_the_lanes_of_vectors) {
  GraphBuilder g(DataType::INT8x4);
  const TensorPtr x = g.fill_with(g.input({1, 2, 1, 3}), {1});
  const TensorPtr w = g.fill_with(g.input({4, 2, 1, 2}), {2});
  const TensorPtr y = g.output(g.add(Op::CONV_FPROP, {{"X", x}, {"W", w}}, "Y",
                                     {{"pre_padding", Dims{0, 0}},
                                      {"post_padding", Dims{0, 0}},
                                      {"stride", Dims{1, 1}},
                                      {"dilation", Dims{1, 1}}}));
  const Outcome<Results> results = g.run("cpu");
  ASSERT_TRUE(results) << results.error().message;
  EXPECT_EQ(y->dims, (Dims{1, 1, 1, 2}));
  EXPECT_EQ(results->values(y), std::vector<double>(8, 8 * 2 * 2));

  w->dims[0] = 3;
  y->dims.clear();
  expect_refusal(g, SHAPE_DEDUCTION_FAILED, "do not fill vectors of 4");
}

TEST(Validation, leaves_no_trace_when_it_fails) {
  GraphBuilder g;
  const TensorPtr x = g.input({2, 3});
  const TensorPtr negated = g.pointwise(PointwiseMode::NEG, {x});
  g.output(g.pointwise(PointwiseMode::ADD, {negated, g.input({2, 2})}));
  ASSERT_FALSE(g.validate());
  x->dims = {2, 2};
  EXPECT_TRUE(g.validate());
}

TEST(Validation, takes_a_long_chain_in_reverse_order) {
  GraphBuilder g;
  TensorPtr last = g.input({1});
  for (int i = 0; i < 1000; ++i) last = g.pointwise(PointwiseMode::NEG, {last});
  std::reverse(g.ir.nodes.begin(), g.ir.nodes.end());
  ASSERT_TRUE(g.validate());
  EXPECT_EQ(g.ir.nodes.back().output("OUT_0"), last.get());
}

TEST(Validation, refuses_dims_that_do_not_fit_each_other) {
  const Samples s;
  const std::pair<Sample, std::string_view> cases[]{
      {with(s.add, {{"IN_0", {2}}}),
       "IN_1 'my_IN_1' has dims [2,3], which do not broadcast with [2]"},
      {with(s.add, {}, {{"OUT_0", {1, 3}}}), "they must be [2,3]"},
      {with(s.add, {{"IN_1", {2, 1}}}), "set its strides"},
      {with(s.sum, {}, {{"Y", {2, 2, 1}}}), "Y 'n0::Y' has dims [2,2,1]"},
      {with(s.sum, {}, {{"Y", {1}}}), "they must be [2,3,4]"},
      {with(s.matmul, {{"B", {5, 2, 4}}}), "as many columns as B has rows"},
      {with(s.matmul, {{"A", {2, 2, 3}}}), "batch dims"},
      {with(s.matmul, {{"B", {3, 4}}}), "as many axes as A"},
      {with(s.matmul, {{"M_override", {4, 1, 1}}}), "one size for each batch"},
      {with(s.moe, {{"FirstTokenOffset", {3, 1, 1}}}), "[B*E,1,1]"},
      {with(s.conv, {{"W", {6, 3, 3, 3}}}), "must divide the image's channels"},
      {with(s.conv, {{"W", {5, 2, 3, 3}}}), "number of groups"},
      {with(s.conv, {{"W", {6, 2, 3, 6}}}), "larger than the padded image"},
      {with(s.conv, {}, {}, {{"stride", Dims{1}}}), "give it 2 entries"},
      {with(s.dgrad, {}, {{"DX", {2, 4, 9, 8}}}), "they must be [2,6,5,6]"},
      {with(s.norm, {{"SCALE", {4}}}), "SCALE 'my_SCALE' has dims [4]"},
      {with(s.norm, {{"BIAS", {1, 3, 4}}}), "those of SCALE"},
      {with(s.norm, {{"EPSILON", {2}}}), "it is a scalar"},
      {as(Op::INSTANCENORM, s.norm), "one element for each channel"},
      {with(s.norm_backward, {{"INV_VARIANCE", {2, 1, 1}}}), "they must be [2,3,1]"},
      {with(s.reshape, {}, {{"Y", {5, 5}}}), "as many elements"},
      {with(s.slice, {}, {}, {{"stops", Dims{5, 6}}}), "does not fit X 'my_X'"},
      {with(s.slice, {}, {}, {{"starts", Dims{INT64_MIN, 0}}}), "does not fit"},
      {with(s.join, {{"IN_1", {3, 4}}}), "except on the joined axis"},
      {with(s.pool, {}, {}, {{"window", Dims{11}}}), "shrink the window"},
      {with(s.dequantize, {{"scale", {2, 2}}}), "they must be [2,3]"},
      {with(s.sdpa, {{"K", {2, 3, 7, 3}}}), "has 3 heads"},
      {with(s.sdpa, {{"K", {2, 2, 7, 4}}}), "head size of Q"},
      {with(s.sdpa, {{"K", {1, 2, 7, 3}}}), "batch of Q"},
      {with(s.sdpa, {{"V", {2, 1, 8, 6}}}), "same sequence length"},
      {with(s.sdpa, {{"Bias", {1, 4, 5, 6}}}), "[2,4,5,7]"},
      {with(s.sdpa, {{"Block_mask", {2, 4, 2, 1}}}), "[2,4,1,1]"},
      {with(s.padded, {{"SEQ_LEN_Q", {1, 2, 1, 1}}}), "[2,1,1,1]"},
      {with(s.paged, {{"Page_table_K", {2, 1, 1, 1}}}), "K 'my_K' holds 4"},
      {with(s.backward, {{"Stats", {2, 4, 7, 1}}}), "[B,Hq,Sq,1]"},
  };
  for (const auto& [sample, part] : cases) expect_refusal(sample, SHAPE_DEDUCTION_FAILED, part);
  expect_refusal(changed(s.reshape, "X", [](Tensor& x) { x.strides = {13, 1}; }),
                 SHAPE_DEDUCTION_FAILED, "is no view of X");
}

TEST(Validation, names_what_is_missing) {
  const Samples s;
  const std::pair<Sample, std::string_view> cases[]{
      {{Op::MATMUL, {{"A", {2, 2}}}, {{"C", {}}}}, "the input B is missing"},
      {with(s.add, {}, {}, {{"mode", word("NOT_SET")}}), "mode is not set"},
      {with(s.add, {}, {}, {{"mode", word("BINARY_SELECT")}}), "needs IN_2"},
      {with(s.conv, {{"X", {}}}), "X 'my_X' has no dims"},
      {with(s.conv, {}, {}, {{"dilation", Dims{}}}), "dilation is []"},
      {with(s.dgrad, {}, {{"DX", {}}}), "set them on this output"},
      {with(s.moe, {}, {}, {{"mode", word("GATHER")}}), "GATHER needs TokenIndex"},
      {with(s.sdpa, {}, {}, {{"padding_mask", true}}), "needs SEQ_LEN_Q"},
      {with(s.padded, {}, {}, {{"padding_mask", false}}), "without the padding mask"},
      {with(s.sdpa, {}, {}, {{"dropout_probability", 0.5}}), "dropout needs Seed"},
      {with(s.sdpa, {}, {}, {{"dropout_probability", 1.0}}), "below 1"},
      {with(s.sdpa, {}, {}, {{"dropout_probability", std::nan("")}}), "below 1"},
      {with(s.sdpa, {{"Descale_Q", {1}}}), "Descale_Q needs Descale_K"},
  };
  for (const auto& [sample, part] : cases) expect_refusal(sample, ATTRIBUTE_NOT_SET, part);
  expect_refusal(changed(s.add, "IN_0", [](Tensor& x) { x.strides = {1, 1}; }), ATTRIBUTE_NOT_SET,
                 "one stride for each axis");
  expect_refusal(changed(s.add, "IN_0", [](Tensor& x) { x.is_virtual = true; }), ATTRIBUTE_NOT_SET,
                 "no node of this graph makes it");
  expect_refusal(changed(s.sdpa, "Q", make_ragged), ATTRIBUTE_NOT_SET, "'my_Q' needs SEQ_LEN_Q");
  GraphBuilder g = graph_of(s.add);
  g.ir.context.io_type = DataType::NOT_SET;
  expect_refusal(g, ATTRIBUTE_NOT_SET, "io_data_type");
  g.ir.context.compute_type = DataType::NOT_SET;
  expect_refusal(g, ATTRIBUTE_NOT_SET, "compute_data_type");
}

TEST(Validation, refuses_values_out_of_range) {
  const Samples s;
  constexpr int64_t huge = int64_t{1} << 40;
  const std::pair<Sample, std::string_view> cases[]{
      {with(s.add, {{"IN_0", {0}}}), "at least 1"},
      {with(s.add, {{"IN_0", Dims(9, 1)}}), "has 9 axes"},
      {with(s.add, {{"IN_0", {huge, huge}}}), "split the work"},
      {with(s.matmul, {{"A", {huge, 1}}, {"B", {1, huge}}}), "C 'n0::C' has dims"},
      {with(s.add, {{"IN_7", {1}}}), "no input 'IN_7'"},
      {with(s.join, {{"IN_3", {2, 1}}}), "no input 'IN_3'"},
      {with(s.add, {}, {}, {{"mode", word("NEG")}}), "pass only 1"},
      {with(s.add, {}, {}, {{"mode", word("PLUS")}}), "one of NOT_SET, ADD"},
      {with(s.add, {}, {}, {{"alpha", 1.0}}), "no attribute 'alpha'"},
      {with(s.conv, {}, {}, {{"stride", Dims{0, 1}}}), "stride is [0,1]"},
      {with(s.conv, {}, {}, {{"pre_padding", Dims{INT64_MAX, 1}}}), "from 0 to 2147483647"},
      {with(s.join, {}, {}, {{"axis", number(2)}}), "from -2 to 1"},
      {with(s.quantize, {}, {}, {{"block_size", number(0)}}), "block_size is 0"},
      {with(s.pool, {{"X", {1, 1, 5000}}}, {{"Index", {}}}, {{"window", Dims{5000}}}),
       "cannot number"},
      {with(s.sdpa, {}, {}, {{"left_bound", number(0)}}), "left_bound is 0"},
      {with(s.sdpa, {}, {}, {{"right_bound", number(-1)}}), "right_bound is -1"},
  };
  for (const auto& [sample, part] : cases) expect_refusal(sample, INVALID_VALUE, part);
  expect_refusal(changed(s.add, "IN_0", [](Tensor& x) { x.strides = {-1}; }), INVALID_VALUE,
                 "negative");
  expect_refusal(changed(s.add, "IN_0", [](Tensor& x) { x.strides = {INT64_MAX}; }), INVALID_VALUE,
                 "spans more than");
  expect_refusal(changed(s.add, "OUT_0", [](Tensor& y) { y.strides = {2, 1}; }), INVALID_VALUE,
                 "may overlap");
  expect_refusal(changed(s.padded, "SEQ_LEN_Q", [](Tensor& x) { x.type = DataType::FLOAT; }),
                 INVALID_VALUE, "set its data type to INT32");
}

TEST(Validation, refuses_a_graph_that_is_wired_wrongly) {
  const auto chain = [] {
    GraphBuilder g;
    g.output(g.pointwise(PointwiseMode::ABS, {g.pointwise(PointwiseMode::NEG, {g.input({2})})}));
    return g;
  };
  GraphBuilder g = chain();
  g.ir.nodes[0].inputs["IN_0"] = g.ir.nodes[1].outputs["OUT_0"];
  expect_refusal(g, INVALID_VALUE, "break the cycle");
  g = chain();
  g.ir.nodes[1].outputs = g.ir.nodes[0].outputs;
  expect_refusal(g, INVALID_VALUE, "also a result of node 'n0'");
  g = chain();
  g.ir.nodes[0].input("IN_0")->uid = g.ir.nodes[1].output("OUT_0")->uid = 4;
  expect_refusal(g, INVALID_VALUE, "'in0' and 'n1::OUT_0' both have the uid 4");
}

TEST(Validation, ignores_the_batch_stride_of_a_ragged_output) {
  const Samples s;
  EXPECT_TRUE(changed(s.padded, "O", [](Tensor& o) {
                o.strides = {24, 6, 24, 1};
                make_ragged(o);
              }).validate());
  expect_refusal(changed(s.padded, "O", [](Tensor& o) { o.strides = {24, 6, 24, 1}; }),
                 INVALID_VALUE, "may overlap");
  expect_refusal(changed(s.matmul, "A", make_ragged), GRAPH_NOT_SUPPORTED, "pad it");
}

TEST(Validation, keeps_a_score_callback_to_itself) {
  const auto attention = [](Op op, const Dims& other, bool leaks) {
    GraphBuilder g = graph_of(Samples{}.sdpa);
    const auto region = g.capture([&](const TensorPtr& scores) {
      if (op == Op::MATMUL) return g.add(op, {{"A", scores}, {"B", g.input(other)}}, "C");
      return g.pointwise(PointwiseMode::ADD, {scores, g.input(other)});
    });
    g.ir.nodes[0].score_mod = region;
    if (leaks) g.output(g.pointwise(PointwiseMode::NEG, {region->result}));
    return g;
  };
  GraphBuilder g = attention(Op::POINTWISE, {7}, false);
  ASSERT_TRUE(g.validate());
  EXPECT_EQ(g.ir.nodes[0].score_mod->result->dims, (Dims{2, 4, 5, 7}));
  expect_refusal(attention(Op::POINTWISE, {7}, true), INVALID_VALUE,
                 "only inside a score callback");
  expect_refusal(attention(Op::POINTWISE, {2, 1, 1, 1, 1}, false), SHAPE_DEDUCTION_FAILED,
                 "must broadcast to the scores'");
  expect_refusal(attention(Op::MATMUL, {1, 1, 7, 7}, false), GRAPH_NOT_SUPPORTED, "only pointwise");
}

}  // namespace validation
}  // namespace crosswarp::graph::test
