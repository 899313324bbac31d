// A graph's life through cudnn_frontend.h.
#include <thread>

#include "frontend_support.h"

namespace frontend_tests::life {
namespace {

using Code = fe::error_code_t;
using Mode = fe::PointwiseMode_t;

/// y = relu(x·w - 5), with a constant.
struct Layer {
  Graph graph = graph_of();
  Tensor x = input(graph, "x", {1, 2, 2});
  Tensor w = input(graph, "w", {1, 2, 2});
  Tensor product = graph.matmul(x, w, fe::graph::Matmul_attributes().set_name("mm"));
  Tensor y = graph.pointwise(graph.pointwise(product, graph.tensor(5.0F), pointwise(Mode::SUB)),
                             pointwise(Mode::RELU_FWD));
  Floats x_data{1, 2, 3, 4};
  Floats w_data{1, 2, 1, 3};
  Floats y_data = Floats(4, NAN);
  const Floats expected{0, 3, 2, 13};

  Layer() { y->set_output(true); }
  UidPack pack() {
    return {{x->get_uid(), x_data.data()},
            {w->get_uid(), w_data.data()},
            {y->get_uid(), y_data.data()}};
  }
};

TEST(Frontend, each_step_runs_with_a_handle_and_a_pack_of_tensors) {
  cudnnHandle_t handle = nullptr;
  ASSERT_EQ(cudnnCreate(&handle), CUDNN_STATUS_SUCCESS);
  Layer layer;
  Graph& graph = layer.graph;
  ASSERT_TRUE(succeeded(graph.validate()));
  EXPECT_EQ(layer.product->get_name(), "mm::C");
  EXPECT_EQ(layer.y->get_stride(), (Dims{4, 2, 1}));
  EXPECT_EQ(layer.y->get_data_type(), DataType_t::FLOAT);
  ASSERT_TRUE(succeeded(graph.build_operation_graph(handle)));
  ASSERT_TRUE(succeeded(graph.create_execution_plans({fe::HeurMode_t::A})));
  ASSERT_TRUE(succeeded(graph.check_support(handle)));
  int64_t bytes = -1;
  EXPECT_TRUE(graph.get_workspace_size(bytes).is_bad());
  ASSERT_TRUE(succeeded(graph.build_plans(handle)));
  ASSERT_TRUE(succeeded(graph.get_workspace_size(bytes)));
  EXPECT_EQ(bytes, graph.get_workspace_size());
  ASSERT_TRUE(succeeded(graph.warmup(handle)));

  std::vector<char> workspace(bytes);
  const TensorPack pack{{layer.x, layer.x_data.data()},
                        {layer.w, layer.w_data.data()},
                        {layer.y, layer.y_data.data()},
                        {nullptr, nullptr}};
  ASSERT_TRUE(succeeded(graph.execute(handle, pack, workspace.data())));
  EXPECT_EQ(layer.y_data, layer.expected);
  EXPECT_FALSE(graph.backend_name().empty());
  for (const std::string& text : {graph.explain(), graph.to_dot(), graph.to_svg(), graph.print()}) {
    EXPECT_NE(text.find("mm"), std::string::npos) << text;
  }
  EXPECT_TRUE(failed(graph.populate_cuda_graph(handle, pack, nullptr, nullptr),
                     Code::GRAPH_NOT_SUPPORTED, "call execute"));

  ASSERT_EQ(cudnnDestroy(handle), CUDNN_STATUS_SUCCESS);
  EXPECT_TRUE(failed(graph.execute(handle, pack, nullptr), Code::HANDLE_ERROR, "cudnnCreate"));
  EXPECT_STREQ(cudnnGetErrorString(cudnnDestroy(handle)), "CUDNN_STATUS_BAD_PARAM");
}

TEST(Frontend, a_handle_keeps_its_stream_and_the_versions_agree) {
  cudnnHandle_t handle = nullptr;
  ASSERT_EQ(cudnnCreate(&handle), CUDNN_STATUS_SUCCESS);
  int anything = 0;
  auto* const given = reinterpret_cast<cudaStream_t>(&anything);
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudnnSetStream(handle, given), CUDNN_STATUS_SUCCESS);
  EXPECT_EQ(cudnnGetStream(handle, &stream), CUDNN_STATUS_SUCCESS);
  EXPECT_EQ(stream, given);
  EXPECT_EQ(cudnnDestroy(handle), CUDNN_STATUS_SUCCESS);
  EXPECT_EQ(cudnnSetStream(handle, given), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(cudnnCreate(nullptr), CUDNN_STATUS_BAD_PARAM);

  int minor = 0;
  EXPECT_EQ(cudnnGetProperty(1, &minor), CUDNN_STATUS_SUCCESS);
  EXPECT_EQ(minor, 19);
  EXPECT_EQ(cudnnGetVersion(), 91900U);
  EXPECT_EQ(fe::detail::get_backend_version_string(), "9.19.0");
  EXPECT_EQ(fe::detail::convert_version_to_str(8907), "8.9.7");
}

TEST(Frontend, every_plan_can_be_built_from_threads_run_and_tuned) {
  Layer layer;
  Graph& graph = layer.graph;
  ASSERT_TRUE(succeeded(graph.build_operation_graph()));
  int64_t engines = 0;
  ASSERT_TRUE(succeeded(graph.get_engine_count(engines)));
  for (int64_t engine = 0; engine < engines; ++engine) {
    std::vector<fe::Knob> knobs;
    ASSERT_TRUE(succeeded(graph.get_knobs_for_engine(engine, knobs)));
    std::unordered_map<fe::KnobType_t, int64_t> choices;
    for (const fe::Knob& knob : knobs) choices[knob.type] = knob.minValue;
    ASSERT_TRUE(succeeded(graph.create_execution_plan(engine, choices)));
  }
  ASSERT_GT(engines, 0);
  ASSERT_EQ(graph.get_execution_plan_count(), engines);
  std::vector<std::thread> builders(engines);
  for (int64_t i = 0; i < engines; ++i) {
    builders[i] =
        std::thread([&graph, i] { EXPECT_TRUE(succeeded(graph.build_plan_at_index(i))); });
  }
  for (std::thread& builder : builders) builder.join();

  std::vector<char> workspace(graph.get_autotune_workspace_size());
  ASSERT_TRUE(succeeded(graph.autotune(nullptr, layer.pack(), workspace.data())));
  for (int64_t i = 0; i < engines; ++i) {
    layer.y_data.assign(4, NAN);
    ASSERT_TRUE(succeeded(graph.execute_plan_at_index(nullptr, layer.pack(), workspace.data(), i)));
    EXPECT_EQ(layer.y_data, layer.expected);
  }
  EXPECT_TRUE(graph.execute_plan_at_index(nullptr, layer.pack(), nullptr, engines).is_bad());
}

TEST(Frontend, filters_remove_plans) {
  Layer layer;
  Graph& graph = layer.graph;
  ASSERT_TRUE(succeeded(graph.build_operation_graph()));
  ASSERT_TRUE(succeeded(graph.create_execution_plans({fe::HeurMode_t::A})));
  graph.deselect_numeric_notes({fe::NumericalNote_t::FFT})
      .deselect_behavior_notes({fe::BehaviorNote_t::CUBLASLT_DEPENDENCY})
      .deselect_workspace_greater_than(1 << 30);
  EXPECT_TRUE(succeeded(graph.check_support()));
  graph.select_numeric_notes({fe::NumericalNote_t::WINOGRAD});
  EXPECT_NE(graph.check_support().get_message().find("WINOGRAD"), std::string::npos);
}

TEST(Frontend, both_stored_forms_run_and_a_damaged_one_is_refused) {
  Layer layer;
  const auto built = std::make_shared<fe::DeviceProperties>();
  const auto device = std::make_shared<fe::DeviceProperties>();
  std::vector<uint8_t> bytes;
  EXPECT_TRUE(failed(built->serialize(bytes), Code::ATTRIBUTE_NOT_SET, "call build"));
  ASSERT_TRUE(succeeded(built->set_device_id(0).build()));
  ASSERT_TRUE(succeeded(built->serialize(bytes)));
  ASSERT_TRUE(succeeded(device->deserialize(bytes)));
  ASSERT_TRUE(succeeded(layer.graph.set_device_properties(device).build({fe::HeurMode_t::A})));
  ASSERT_TRUE(succeeded(layer.graph.serialize(bytes)));

  Graph from_plan;
  Graph from_json;
  ASSERT_TRUE(succeeded(from_plan.deserialize(nullptr, bytes)));
  ASSERT_TRUE(succeeded(from_json.deserialize(layer.graph.print())));
  ASSERT_TRUE(succeeded(from_json.build({fe::HeurMode_t::FALLBACK})));
  for (const Graph& graph : {from_plan, from_json}) {
    layer.y_data.assign(4, NAN);
    ASSERT_TRUE(succeeded(graph.execute(nullptr, layer.pack(), nullptr)));
    EXPECT_EQ(layer.y_data, layer.expected);
    Tensor_attributes found;
    ASSERT_TRUE(succeeded(graph.query_tensor_attributes_of_uid(layer.w->get_uid(), found)));
    EXPECT_EQ(found.get_name(), "w");
  }
  bytes.resize(bytes.size() / 2);
  EXPECT_TRUE(Graph().deserialize(nullptr, bytes).is_bad());
}

TEST(Frontend, overrides_give_a_dynamic_graph_other_shapes) {
  Layer layer;
  const auto cache = std::make_shared<fe::KernelCache>();
  layer.graph.set_dynamic_shape_enabled(true).set_kernel_cache(cache);
  ASSERT_TRUE(succeeded(layer.graph.build({fe::HeurMode_t::A})));
  EXPECT_TRUE(cache->is_finalized());
  const Dims uids{layer.x->get_uid(), layer.y->get_uid()};
  layer.y_data.assign(4, -1);
  ASSERT_TRUE(succeeded(layer.graph.execute(nullptr, layer.pack(), nullptr, uids,
                                            {{1, 1, 2}, {1, 1, 2}}, {{2, 2, 1}, {2, 2, 1}})));
  EXPECT_EQ(layer.y_data, (Floats{0, 3, -1, -1}));
  EXPECT_TRUE(failed(layer.graph.execute(nullptr, layer.pack(), nullptr, uids, {{1, 1, 2}}, {}),
                     Code::INVALID_VALUE, "2 uids, 1 shapes"));

  std::string json;
  fe::KernelCache copy;
  ASSERT_TRUE(succeeded(cache->to_json(json)));
  ASSERT_TRUE(succeeded(copy.from_json(json)));
  EXPECT_TRUE(copy.is_finalized());
}

TEST(Frontend, the_uid_of_an_unused_tensor_is_given_to_no_other) {
  Layer layer;
  const Tensor unused = input(layer.graph, "unused", {1});
  unused->set_uid(1);
  ASSERT_TRUE(succeeded(layer.graph.build({fe::HeurMode_t::A})));
  UidPack pack = layer.pack();
  EXPECT_EQ(pack.count(1), 0U);
  Tensor_attributes found;
  ASSERT_TRUE(succeeded(layer.graph.query_tensor_attributes_of_uid(1, found)));
  EXPECT_EQ(found.get_name(), "unused");

  pack.erase(layer.w->get_uid());
  EXPECT_TRUE(
      failed(layer.graph.execute(nullptr, pack, nullptr), Code::INVALID_VARIANT_PACK, "'w'"));
  unused->set_uid(layer.x->get_uid());
  EXPECT_TRUE(failed(layer.graph.build_operation_graph(), Code::INVALID_VALUE, "'unused'"));
}

TEST(Frontend, boolean_buffers_hold_eight_elements_in_a_byte) {
  Graph graph = graph_of();
  const Tensor x = input(graph, "x", {1, 10});
  const Tensor keep = input(graph, "keep", {1, 10}, DataType_t::BOOLEAN);
  const Tensor y = graph.pointwise(x, graph.tensor(0.0F), keep, pointwise(Mode::BINARY_SELECT));
  const Tensor is_odd =
      graph.pointwise(graph.pointwise(x, graph.tensor(2.0F), pointwise(Mode::MOD)),
                      graph.tensor(0.0F), pointwise(Mode::CMP_GT));
  y->set_output(true);
  is_odd->set_output(true).set_data_type(DataType_t::BOOLEAN);
  ASSERT_TRUE(succeeded(graph.build({fe::HeurMode_t::A})));

  Floats x_data{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  Floats y_data(10, NAN);
  std::vector<uint8_t> keep_bits{0b0100'1111, 0b10};
  std::vector<uint8_t> odd_bits{0xff, 0xff};
  const TensorPack pack{
      {x, x_data.data()}, {keep, keep_bits.data()}, {y, y_data.data()}, {is_odd, odd_bits.data()}};
  ASSERT_TRUE(succeeded(graph.execute(nullptr, pack, nullptr)));
  EXPECT_EQ(y_data, (Floats{1, 2, 3, 4, 0, 0, 7, 0, 0, 10}));
  EXPECT_EQ(odd_bits, (std::vector<uint8_t>{0b0101'0101, 0b1111'1101}));
}

TEST(Frontend, a_surplus_input_may_only_repeat_the_first) {
  Layer layer;
  layer.graph.pointwise(layer.x, layer.x, pointwise(Mode::IDENTITY))->set_output(true);
  EXPECT_TRUE(succeeded(layer.graph.validate()));
  layer.graph.pointwise(layer.x, layer.w, pointwise(Mode::IDENTITY))->set_output(true);
  EXPECT_TRUE(layer.graph.validate().is_bad());
}

TEST(Frontend, misuse_is_reported_by_validate) {
  Layer complex;
  complex.w->set_data_type(DataType_t::COMPLEX_FP32);
  EXPECT_TRUE(failed(complex.graph.build({fe::HeurMode_t::A}), Code::GRAPH_NOT_SUPPORTED, "'w'"));

  Layer shapeless;
  shapeless.w->set_dim({});
  EXPECT_TRUE(failed(shapeless.w->validate(), Code::ATTRIBUTE_NOT_SET, "set_dim"));
  EXPECT_TRUE(failed(shapeless.graph.validate(), Code::ATTRIBUTE_NOT_SET, "'w'"));

  Layer null;
  null.graph.concatenate({null.x, nullptr}, fe::graph::Concatenate_attributes().set_axis(0));
  EXPECT_TRUE(failed(null.graph.validate(), Code::ATTRIBUTE_NOT_SET, "null input"));

  Layer fraction;
  fraction.graph.resample(fraction.x, fe::graph::Resample_attributes().set_window(
                                          std::vector<cudnnFraction_t>{{1, 0}}));
  EXPECT_TRUE(failed(fraction.graph.validate(), Code::INVALID_VALUE, "denominator"));
}

/// Stands for CUDA's __half and __nv_bfloat16.
template <uint16_t OneBits>
struct ShortOne {
  uint16_t bits = OneBits;
  explicit ShortOne(float /*one*/) {}
  explicit operator float() const { return 1; }
};

TEST(Frontend, constants_take_their_values_types) {
  EXPECT_EQ(Tensor_attributes(ShortOne<0x3c00>(1)).get_data_type(), DataType_t::HALF);
  EXPECT_EQ(Tensor_attributes(ShortOne<0x3f80>(1)).get_data_type(), DataType_t::BFLOAT16);
  using Value = Tensor_attributes::pass_by_values_t;
  EXPECT_TRUE(Tensor_attributes(7).get_pass_by_value() == Value(7));
  EXPECT_TRUE(Tensor_attributes(INT64_MAX).get_pass_by_value() == Value(INT64_MAX));
  EXPECT_TRUE(Tensor_attributes(0.5F).get_pass_by_value() == Value(0.5F));
}

TEST(Frontend, the_layout_helpers_give_packed_strides) {
  using namespace fe::detail;
  EXPECT_EQ(generate_stride({2, 3, 4, 5}, generate_NHWC_stride_order(4)), (Dims{60, 1, 15, 3}));
  EXPECT_EQ(generate_stride({2, 3, 4}, generate_column_major_stride_order(3)), (Dims{12, 1, 3}));
  EXPECT_EQ(get_element_size_in_bits(DataType_t::FP4_E2M1), 4U);
  EXPECT_EQ(get_data_type_size(DataType_t::INT8x32), 32U);
}

}  // namespace
}  // namespace frontend_tests::life
