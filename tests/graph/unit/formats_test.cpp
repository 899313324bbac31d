#include <cmath>
#include <cstdio>
#include <limits>

#include "graph/formats/drawing.h"
#include "graph/formats/ir_json.h"
#include "graph_builder.h"
#include "stored_graphs.h"

namespace crosswarp::graph::test {
namespace formats {
namespace {

size_t count_of(std::string_view part, const std::string& text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

GraphBuilder biased_product() {
  GraphBuilder g;
  const TensorPtr a = g.input({2, 3});
  const TensorPtr product = g.add(Op::MATMUL, {{"A", a}, {"B", g.input({3, 3})}}, "C");
  const TensorPtr sum = g.pointwise(PointwiseMode::ADD, {product, g.constant(2)});
  g.output(g.pointwise(PointwiseMode::MUL, {sum, a}));
  return g;
}

std::string replaced(std::string text, std::string_view part, std::string_view replacement) {
  return text.replace(text.find(part), part.size(), replacement);
}

struct Rectangle {
  int x = 0, y = 0, width = 0, height = 0;
  bool is_frame = false;

  bool meets(const Rectangle& other) const {
    return x < other.x + other.width && other.x < x + width && y < other.y + other.height &&
           other.y < y + height;
  }
};

/// The first is the background.
std::vector<Rectangle> rectangles_in(const std::string& svg) {
  std::vector<Rectangle> found;
  for (size_t at = 0; (at = svg.find("<rect", at)) != std::string::npos; ++at) {
    const std::string line = svg.substr(at, svg.find('\n', at) - at);
    Rectangle& r = found.emplace_back();
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    EXPECT_EQ(std::sscanf(line.c_str(), R"(<rect x="%d" y="%d" width="%d" height="%d")", &r.x, &r.y,
                          &r.width, &r.height),
              4);
    r.is_frame = line.find("dasharray") != std::string::npos;
  }
  return found;
}

}  // namespace

TEST(GraphJson, keeps_every_kind_of_value) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Attributes attributes{{"flag", true},
                              {"integer", INT64_MIN},
                              {"whole", 2.0},
                              {"third", 1.0 / 3},
                              {"high", infinity},
                              {"low", -infinity},
                              {"text", std::string("nan")},
                              {"list", Dims{INT64_MAX, -1}}};
  GraphBuilder g(DataType::HALF);
  g.ir.context.sm_count = 7;
  const TensorPtr x = g.input({2, 3}, {1, 2});
  x->name = "a \"näme\"\n";
  x->uid = -5;
  x->ragged_offset = g.input({3}, {}, DataType::INT64);
  const TensorPtr seed = g.constant(0);
  seed->constant = INT64_MAX;
  g.add(Op::SDPA, {{"Q", x}, {"K", x}, {"Bias", g.constant(std::nan(""))}, {"Seed", seed}}, "O",
        attributes);
  const auto region = g.capture(
      [&](const TensorPtr& scores) { return g.pointwise(PointwiseMode::ADD, {scores, x}); });
  g.ir.nodes[0].score_mod = region;

  const Outcome<Ir> read = from_json(to_json(g.ir));
  ASSERT_TRUE(read) << read.error().message;
  const Node& node = read->nodes.at(0);
  EXPECT_EQ(read->context.io_type, DataType::HALF);
  EXPECT_EQ(read->context.sm_count, 7);
  EXPECT_TRUE(node.attributes == attributes);
  EXPECT_EQ(node.input("Q"), node.input("K"));
  EXPECT_EQ(node.input("Q")->name, x->name);
  EXPECT_EQ(node.input("Q")->uid, -5);
  EXPECT_EQ(node.input("Q")->strides, (Dims{1, 2}));
  EXPECT_EQ(node.input("Q")->ragged_offset->type, DataType::INT64);
  EXPECT_TRUE(node.input("Seed")->constant == seed->constant);
  EXPECT_TRUE(std::isnan(std::get<double>(node.input("Bias")->constant.value_or(0.0))));
  EXPECT_EQ(node.score_mod->nodes.at(0).input("IN_0"), node.score_mod->argument.get());
  EXPECT_EQ(node.score_mod->nodes.at(0).input("IN_1"), node.input("Q"));
  EXPECT_EQ(node.score_mod->nodes.at(0).output("OUT_0"), node.score_mod->result.get());
}

TEST(GraphJson, says_where_a_text_is_damaged) {
  const std::string good = to_json(biased_product().ir);
  const std::pair<std::string, std::string_view> cases[]{
      {"", "not JSON"},
      {good.substr(0, good.size() / 2), "cut short"},
      {"[1]", "the text must be an object"},
      {std::string(100'000, '['), "nested more than 32"},
      {replaced(good, R"("A": 0)", R"("A": 99)"), "nodes[0].inputs.A must be the position"},
      {replaced(good, R"("A": 0)", R"("A": -1)"), "nodes[0].inputs.A must be the position"},
      {replaced(good, "MATMUL", "MATMULL"), "nodes[0].tag must be one of POINTWISE"},
      {replaced(good, R"("dim": [)", R"("dim": [1.5,)"), "tensors[0].dim[0] must be a 64-bit"},
      {replaced(good, R"("dim": [)", R"("dim": [9223372036854775808,)"), "must be a 64-bit"},
      {replaced(good, R"("dim")", R"("ragged_offset": 0, "dim")"), "not ragged itself"},
  };
  for (const auto& [text, cause] : cases) {
    const Outcome<Ir> read = from_json(text);
    ASSERT_FALSE(read) << cause;
    EXPECT_EQ(read.error().code, ErrorCode::INVALID_VALUE);
    EXPECT_EQ(count_of(cause, read.error().message), 1) << read.error().message;
  }
  const Outcome<Ir> later =
      from_json(replaced(good, R"("crosswarp_format": 1)", R"("crosswarp_format": 2)"));
  ASSERT_FALSE(later);
  EXPECT_EQ(later.error().code, ErrorCode::UNSUPPORTED_GRAPH_FORMAT);
}

TEST(GraphJson, edited_graphs_are_refused_with_a_reason_or_run_safely) {
  std::map<Fate, int> fates;
  for (const uint64_t seed : test_seeds(8)) {
    const std::string json = stored_random_graph(seed);
    for (uint64_t round = 0; round < 6; ++round) {
      std::string edits(round < 4 ? 4 : 8, '\0');
      for (size_t i = 0; i < edits.size(); ++i) {
        edits[i] = static_cast<char>(random_key(seed, round) >> (8 * i));
      }
      const Verdict verdict = try_stored_graph(edited(json, edits));
      EXPECT_NE(verdict.fate, Fate::broke_a_promise) << "seed " << seed << ": " << verdict.message;
      ++fates[verdict.fate];
    }
  }
  for (const Fate fate : {Fate::unreadable, Fate::invalid, Fate::ran}) EXPECT_GT(fates[fate], 0);
}

TEST(GraphDrawing, dot_has_a_cluster_for_each_step_and_an_arrow_for_each_use) {
  GraphBuilder g = biased_product();
  ASSERT_TRUE(g.validate());
  const std::string dot = to_dot(g.ir, {{"first", {0, 1}}, {"second", {2}}});
  EXPECT_EQ(count_of(R"(label="first"; style="rounded,dashed"; n0; n1; })", dot), 1) << dot;
  EXPECT_EQ(count_of(R"(n0 -> n1 [label="IN_0 float [2,3]"])", dot), 1) << dot;
  EXPECT_EQ(count_of("subgraph", dot), 2);
  EXPECT_EQ(count_of("->", dot), 7);
}

TEST(GraphDrawing, names_stay_text) {
  GraphBuilder g = biased_product();
  g.ir.context.name = g.ir.nodes[0].name = "<b>\"&\\N\x01\xff\xef\xbf\xbf";
  g.ir.nodes[1].name = "a" + std::string(58, 'x') + "ééé";
  const std::vector<DrawnGroup> groups{{g.ir.context.name, {0}}};
  EXPECT_EQ(count_of("&#60;b&#62;&#34;&#38;\\N ÿ\uFFFD<", to_svg(g.ir, groups)), 3);
  EXPECT_EQ(count_of("<b>\\\"&amp;\\\\N ÿ\uFFFD\"", to_dot(g.ir, groups)), 3);
  EXPECT_EQ(count_of("x...<", to_svg(g.ir, groups)), 1);
}

TEST(GraphDrawing, boxes_lie_apart_and_a_frame_holds_only_its_own_nodes) {
  for (uint64_t seed = 0; seed < 16; seed += 2) {
    const Ir ir = *from_json(stored_random_graph(seed));
    std::vector<DrawnGroup> groups;
    for (size_t node = 0; node < ir.nodes.size(); ++node) {
      if (node % 3 == 0) groups.push_back({"step"});
      groups.back().nodes.push_back(node);
    }
    const std::vector<Rectangle> all = rectangles_in(to_svg(ir, groups));
    for (size_t i = 1; i < all.size(); ++i) {
      EXPECT_TRUE(all[i].x > 0 && all[i].x + all[i].width < all[0].width) << seed;
      EXPECT_TRUE(all[i].y > 0 && all[i].y + all[i].height < all[0].height) << seed;
      size_t met = 0;
      for (size_t j = i + 1; j < all.size(); ++j) met += all[i].meets(all[j]);
      EXPECT_EQ(met, all[i].is_frame ? groups.at(i - 1).nodes.size() : 0) << seed;
    }
  }
}

TEST(GraphDrawing, an_empty_graph_and_one_with_a_cycle_are_drawn) {
  EXPECT_EQ(rectangles_in(to_svg({}, {})).size(), 1);
  GraphBuilder g = biased_product();
  g.ir.nodes[0].inputs["B"] = g.ir.nodes[2].outputs["OUT_0"];
  EXPECT_EQ(count_of("marker-end", to_svg(g.ir, {})), 7);
}

}  // namespace formats
}  // namespace crosswarp::graph::test
