// A graph's plans: listing, filtering, running, tuning and storing them.
#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "graph/unit/graph_builder.h"

namespace crosswarp::graph::test::plans {
namespace {

using Floats = std::vector<float>;

template <class T>
std::string message_of(const Outcome<T>& outcome) {
  return outcome ? "" : outcome.error().message;
}

#define CROSSWARP_EXPECT_IN(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

Buffer buffer_of(int64_t uid, Floats& values) {
  return {uid, values.data(), std::ssize(values) * 4, DataType::FLOAT};
}

/// Makes graphs of FLOAT tensors.
struct Sketch {
  Sketch() { graph.context() = {"sketch", DataType::FLOAT, DataType::FLOAT, DataType::FLOAT}; }

  static TensorPtr input(std::string name, int64_t uid, const Dims& dims) {
    return std::make_shared<Tensor>(Tensor{
        .name = std::move(name), .dims = dims, .strides = row_major_strides(dims), .uid = uid});
  }

  TensorPtr add(Op op, Ports inputs, const char* port, Attributes attributes = {}) {
    auto result = std::make_shared<Tensor>(Tensor{.is_virtual = true});
    graph.add({.op = op,
               .inputs = std::move(inputs),
               .outputs = {{port, result}},
               .attributes = std::move(attributes)});
    return result;
  }

  TensorPtr apply(PointwiseMode mode, const TensorPtr& a, const TensorPtr& b = nullptr) {
    return add(Op::POINTWISE, {{"IN_0", a}, {"IN_1", b}}, "OUT_0", {{"mode", named(mode)}});
  }

  TensorPtr multiply(const TensorPtr& a, const TensorPtr& b) {
    return add(Op::MATMUL, {{"A", a}, {"B", b}}, "C");
  }

  static void keep(const TensorPtr& result, int64_t uid) {
    result->is_virtual = false;
    result->uid = uid;
  }

  const ScopedVariable unforced{"CROSSWARP_BACKEND", ""};
  Graph graph;
};

/// y (uid 3) = relu(a (uid 1) · b (uid 2)), where a has `rows` rows.
struct Layer : Sketch {
  explicit Layer(int64_t rows = 2) {
    keep(apply(PointwiseMode::RELU_FWD,
               multiply(input("a", 1, {1, rows, 2}), input("b", 2, {1, 2, 2}))),
         3);
  }

  Outcome<> run(const Graph& built, Execution execution = {}) {
    const std::vector buffers{buffer_of(1, a), buffer_of(2, b), buffer_of(3, y)};
    execution.buffers = buffers.data();
    execution.buffer_count = buffers.size();
    return built.execute(execution);
  }

  Floats a{1, 2, 3, -4};
  Floats b{1, 1, 0, 1};
  Floats y = Floats(4, -1);
  const Floats expected{1, 3, 3, 0};
};

TEST(GraphPlans, calls_out_of_order_name_the_missing_step) {
  Layer layer;
  CROSSWARP_EXPECT_IN(message_of(layer.graph.create_plans({Heuristic::A})),
                      "build_operation_graph");
  ASSERT_TRUE(layer.graph.build_operation_graph());
  CROSSWARP_EXPECT_IN(message_of(layer.graph.check_support()), "create_execution_plans");
  ASSERT_TRUE(layer.graph.create_plans({Heuristic::A}));
  CROSSWARP_EXPECT_IN(message_of(layer.run(layer.graph)), "build_plans");
  CROSSWARP_EXPECT_IN(last_error(), "build_plans");
  CROSSWARP_EXPECT_IN(message_of(layer.run(layer.graph, {.plan_index = 0})), "not built");
  CROSSWARP_EXPECT_IN(message_of(layer.graph.build_plan(99)), "no plan at index 99");
}

TEST(GraphPlans, every_plan_gives_the_answer_and_tuning_sorts_them) {
  Layer layer;
  ASSERT_TRUE(layer.graph.build({Heuristic::B, Heuristic::FALLBACK}, BuildPolicy::ALL));
  EXPECT_EQ(layer.graph.backend_name(), "cpu");
  CROSSWARP_EXPECT_IN(layer.graph.explain(), "fuses '0' (matmul), '1' (relu_fwd)");
  const int64_t count = layer.graph.plan_count();
  ASSERT_GE(count, 3);
  for (int64_t index = 0; index < count; ++index) {
    layer.y.assign(4, -1);
    ASSERT_TRUE(layer.run(layer.graph, {.plan_index = index}));
    EXPECT_EQ(layer.y, layer.expected);
  }
  const std::vector buffers{buffer_of(1, layer.a), buffer_of(2, layer.b), buffer_of(3, layer.y)};
  ASSERT_TRUE(layer.graph.autotune({buffers.data(), buffers.size()}));
  CROSSWARP_EXPECT_IN(layer.graph.explain(), " ms\n");
  EXPECT_EQ(layer.graph.plan_facts(count - 1)->name, "reference");
  EXPECT_TRUE(layer.graph.warm_up());
}

TEST(GraphPlans, with_no_plan_left_each_one_has_its_reason) {
  Layer layer;
  layer.graph.filter_plans({.barred_name_parts = {"onednn"}});
  ASSERT_TRUE(layer.graph.build({Heuristic::A, Heuristic::FALLBACK}));
  EXPECT_EQ(layer.graph.backend_name(), "reference");
  layer.graph.filter_plans({.max_workspace_bytes = 0});
  const Outcome<> support = layer.graph.check_support();
  ASSERT_FALSE(support);
  EXPECT_EQ(support.error().code, ErrorCode::GRAPH_NOT_SUPPORTED);
  CROSSWARP_EXPECT_IN(message_of(support), "its name has the deselected 'onednn'");
  CROSSWARP_EXPECT_IN(message_of(support), "reference: its workspace of 128 bytes is over");

  Layer noted;
  noted.graph.filter_plans({.required_numerical_notes = {NumericalNote::FFT}});
  CROSSWARP_EXPECT_IN(message_of(noted.graph.build({Heuristic::A})), "lacks the selected note FFT");
}

TEST(GraphPlans, a_forced_back_end_never_falls_back) {
  Layer layer;
  for (const auto& [name, message] :
       {std::pair{"hip", "forces the hip back end"}, std::pair{"../cpu", "which is no back end"}}) {
    const ScopedVariable forced("CROSSWARP_BACKEND", name);
    CROSSWARP_EXPECT_IN(message_of(layer.graph.build({Heuristic::FALLBACK})), message);
  }
  const ScopedVariable forced("CROSSWARP_BACKEND", "cpu");
  layer.graph.filter_plans({.barred_name_parts = {"onednn"}});
  EXPECT_FALSE(layer.graph.build({Heuristic::FALLBACK}));
}

TEST(GraphPlans, knobs_are_checked_and_reach_the_plan) {
  Sketch s;
  const TensorPtr x = s.input("x", 1, {1, 1, 300, 8});
  const TensorPtr o = s.add(Op::SDPA, {{"Q", x}, {"K", x}, {"V", x}}, "O");
  o->dims = x->dims;
  o->strides = x->strides;
  s.keep(o, 2);
  ASSERT_TRUE(s.graph.build_operation_graph());
  const Knob knob = s.graph.knobs_of_engine(0)->at(0);
  CROSSWARP_EXPECT_IN(message_of(s.graph.create_plan(0, {{knob.type, knob.max_value + 1}})),
                      "steps");
  CROSSWARP_EXPECT_IN(message_of(s.graph.create_plan(0, {{KnobType::EDGE, 0}})), "no knob EDGE");
  CROSSWARP_EXPECT_IN(message_of(s.graph.create_plan(*s.graph.engine_count(), {})), "no engine");
  ASSERT_TRUE(s.graph.create_plan(0, {{knob.type, knob.min_value}}));
  ASSERT_TRUE(s.graph.build_plans(BuildPolicy::ALL));
  Graph loaded;
  ASSERT_TRUE(loaded.deserialize(*s.graph.serialize()));
  CROSSWARP_EXPECT_IN(loaded.plan_facts()->name,
                      std::string(name_of(knob.type)) + '=' + std::to_string(knob.min_value));
}

TEST(GraphPlans, a_bad_buffer_is_named) {
  Layer layer;
  ASSERT_TRUE(layer.graph.build({Heuristic::A}));
  const auto run_with = [&](const Buffer& b) {
    const std::vector buffers{buffer_of(1, layer.a), b, buffer_of(3, layer.y)};
    return message_of(layer.graph.execute({buffers.data(), buffers.size()}));
  };
  auto* bytes = reinterpret_cast<char*>(layer.b.data());
  CROSSWARP_EXPECT_IN(run_with({2, bytes, 12}), "'b' (uid 2) has 12 bytes");
  CROSSWARP_EXPECT_IN(run_with({2, bytes, 16, DataType::INT32}), "'b' (uid 2) is INT32");
  CROSSWARP_EXPECT_IN(run_with({2, bytes + 1}), "'b' (uid 2) does not start");
  CROSSWARP_EXPECT_IN(run_with({7, bytes}), "'b' (uid 2) is missing");
  EXPECT_EQ(layer.y, Floats(4, -1));
}

TEST(GraphPlans, the_workspace_is_used_again_and_may_start_anywhere) {
  const auto chain_of = [](int length) {
    auto s = std::make_unique<Sketch>();
    const TensorPtr w = s->input("w", 1, {1, 16, 16});
    TensorPtr x = w;
    for (int link = 0; link < length; ++link) x = s->multiply(x, w);
    s->keep(x, 2);
    EXPECT_TRUE(s->graph.build({Heuristic::A}));
    return std::move(s->graph);
  };
  const Graph graph = chain_of(9);
  const int64_t size = graph.plan_facts()->workspace_bytes.value_or(0);
  EXPECT_EQ(size, chain_of(5).plan_facts()->workspace_bytes);

  Floats w(256, 1.0F / 16);
  Floats y(256);
  std::vector<char> workspace(size + 1, -1);
  const std::vector buffers{buffer_of(1, w), buffer_of(2, y)};
  ASSERT_TRUE(graph.execute({buffers.data(), 2, {0, &workspace[1], size}}));
  EXPECT_EQ(y, w);
  CROSSWARP_EXPECT_IN(message_of(graph.execute({buffers.data(), 2, {0, &workspace[1], size - 1}})),
                      "the workspace has");
}

TEST(GraphPlans, an_output_may_overwrite_an_input_that_later_steps_read) {
  Sketch s;
  const TensorPtr a = s.input("a", 1, {1, 2, 2});
  s.keep(s.multiply(a, a), 2);
  s.keep(s.apply(PointwiseMode::NEG, a), 3);
  ASSERT_TRUE(s.graph.build({Heuristic::A}));
  Floats x{1, 2, 3, 4};
  Floats negated(4);
  const std::vector buffers{buffer_of(1, x), buffer_of(2, x), buffer_of(3, negated)};
  ASSERT_TRUE(s.graph.execute({buffers.data(), buffers.size()}));
  EXPECT_EQ(x, (Floats{7, 10, 15, 22}));
  EXPECT_EQ(negated, (Floats{-1, -2, -3, -4}));
}

TEST(GraphPlans, a_view_keeps_its_source_alive) {
  GraphBuilder g;
  const TensorPtr w = g.input({1, 8, 8});
  const auto times_w = [&](const TensorPtr& x) {
    return g.add(Op::MATMUL, {{"A", x}, {"B", w}}, "C");
  };
  const TensorPtr rows = g.add(Op::SLICE, {{"X", times_w(g.input({1, 8, 8}))}}, "Y",
                               {{"starts", Dims{0, 3, 0}}, {"stops", Dims{1, 7, 8}}});
  const TensorPtr later = times_w(times_w(times_w(w)));
  g.output(g.add(Op::MATMUL, {{"A", rows}, {"B", later}}, "C"));
  EXPECT_TRUE(g.agrees({.explained = {"view runs"}}));
}

TEST(GraphPlans, shapes_are_overridden_for_one_call) {
  Layer layer(1);
  const Execution taller{.overrides = {{1, {1, 2, 2}, {4, 2, 1}}}};
  ASSERT_TRUE(layer.graph.build({Heuristic::A}));
  CROSSWARP_EXPECT_IN(message_of(layer.run(layer.graph, taller)), "is_dynamic_shape_enabled");
  layer.graph.context().has_dynamic_shapes = true;
  ASSERT_TRUE(layer.graph.build({Heuristic::A}));
  ASSERT_TRUE(layer.run(layer.graph, taller));
  EXPECT_EQ(layer.y, layer.expected);
  layer.y.assign(4, -1);
  ASSERT_TRUE(layer.run(layer.graph));
  EXPECT_EQ(layer.y, (Floats{1, 3, -1, -1}));
  CROSSWARP_EXPECT_IN(
      message_of(layer.run(layer.graph, {.overrides = {{1, {1, 3, 2}, {6, 2, 1}}}})),
      "'a' (uid 1) has 16 bytes");
  CROSSWARP_EXPECT_IN(
      message_of(layer.run(layer.graph, {.overrides = {{1, {1, 1, 3}, {3, 3, 1}}}})),
      "with the overridden shapes");
}

TEST(GraphPlans, threads_share_one_graph) {
  Layer shared;
  ASSERT_TRUE(shared.graph.build({Heuristic::A}));
  Layer first;
  Layer second;
  for (float& value : second.a) value *= 2;
  const auto repeat = [&](Layer& layer) {
    for (int call = 0; call < 50; ++call) EXPECT_TRUE(layer.run(shared.graph));
  };
  std::thread other(repeat, std::ref(second));
  repeat(first);
  other.join();
  EXPECT_EQ(first.y, first.expected);
  EXPECT_EQ(second.y, (Floats{2, 6, 6, 0}));
}

TEST(GraphStorage, any_damage_is_refused_and_leaves_the_graph_as_it_was) {
  Layer layer;
  ASSERT_TRUE(layer.graph.build({Heuristic::A}));
  const std::string stored = *layer.graph.serialize();
  Graph loaded;
  ASSERT_TRUE(loaded.deserialize(stored));
  EXPECT_EQ(loaded.plan_facts()->workspace_bytes, layer.graph.plan_facts()->workspace_bytes);
  std::mt19937 random(1);
  for (size_t trial = 0; trial < 200; ++trial) {
    const size_t at = trial < 40 ? trial : random() % stored.size();
    std::string damaged = stored;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (random() % 8)));
    EXPECT_FALSE(loaded.deserialize(damaged)) << at;
    EXPECT_FALSE(loaded.deserialize(stored.substr(0, at))) << at;
  }
  CROSSWARP_EXPECT_IN(message_of(loaded.deserialize("crosswarp-graph 2 0\n")), "Upgrade");
  ASSERT_TRUE(layer.run(loaded));
  EXPECT_EQ(layer.y, layer.expected);

  const ScopedVariable forced("CROSSWARP_BACKEND", "reference");
  ASSERT_TRUE(loaded.deserialize(stored));
  EXPECT_EQ(loaded.backend_name(), "reference");
}

TEST(GraphStorage, a_cache_carries_a_choice_to_other_shapes) {
  const auto cache = std::make_shared<KernelCache>();
  Layer tuned(7);
  tuned.graph.set_kernel_cache(cache);
  ASSERT_TRUE(tuned.graph.build_operation_graph());
  ASSERT_TRUE(tuned.graph.create_plan(1, {}));
  ASSERT_TRUE(tuned.graph.build_plans(BuildPolicy::HEURISTICS_CHOICE));

  const auto loaded = std::make_shared<KernelCache>();
  for (const std::string& bad :
       {std::string("{"), std::string(R"({"schema":2,"plans":[]})"),
        std::string(R"({"schema":1,"plans":[3]})"), std::string(9999, '[')}) {
    CROSSWARP_EXPECT_IN(message_of(loaded->deserialize(bad)), "cannot load the kernel cache");
  }
  ASSERT_TRUE(loaded->deserialize("\xef\xbb\xbf" + cache->serialize() + "\r\n"));
  EXPECT_FALSE(loaded->deserialize(cache->serialize()));
  for (int copy = 0; copy < 2; ++copy) {
    Layer layer;
    layer.graph.set_kernel_cache(loaded);
    ASSERT_TRUE(layer.graph.build({Heuristic::A}));
    EXPECT_EQ(layer.graph.key(), tuned.graph.key());
    CROSSWARP_EXPECT_IN(layer.graph.plan_facts()->name, "/unfused");
    CROSSWARP_EXPECT_IN(layer.graph.to_dot(), "digraph");
    ASSERT_TRUE(layer.run(layer.graph));
    EXPECT_EQ(layer.y, layer.expected);
  }
  EXPECT_EQ(loaded->size(), 1);
}

}  // namespace
}  // namespace crosswarp::graph::test::plans
