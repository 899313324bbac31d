// What is refused when a graph runs: indices, lengths, page numbers and offsets out of range.
#include "graph/unit/graph_builder.h"

namespace crosswarp::graph::reference_test {

using test::GraphBuilder;
using Entries = std::vector<double>;

/// A change to one list of a sound graph, and a part of the error that it must cause.
struct Fault {
  std::string port;
  Entries entries;
  std::string cause;
};

TensorPtr list(GraphBuilder& g, const std::string& name, Dims dims, const Entries& entries,
               const Fault& fault) {
  const TensorPtr tensor = g.input(std::move(dims), {}, DataType::INT32);
  tensor->name = name;
  return g.fill_with(tensor, fault.port == name ? fault.entries : entries);
}

void expect_refusals(void (*build)(GraphBuilder&, const Fault&), const std::vector<Fault>& faults) {
  for (const char* backend : {"reference", "cpu"}) {
    GraphBuilder sound;
    build(sound, {});
    const auto passed = sound.run(backend);
    EXPECT_TRUE(passed) << passed.error().message;
    for (const Fault& fault : faults) {
      GraphBuilder g;
      build(g, fault);
      const auto outcome = g.run(backend);
      ASSERT_FALSE(outcome) << backend << " accepts " << fault.port << ": " << fault.cause;
      const std::string& message = outcome.error().message;
      EXPECT_EQ(outcome.error().code, ErrorCode::INVALID_VARIANT_PACK) << message;
      EXPECT_NE(message.find("'" + fault.port + "'"), std::string::npos) << message;
      EXPECT_NE(message.find(fault.cause), std::string::npos) << message;
    }
  }
}

TEST(GraphReference, matmul_sizes_must_fit_the_matrices) {
  const auto build = [](GraphBuilder& g, const Fault& fault) {
    Ports inputs{{"A", g.input({2, 3, 4})}, {"B", g.input({2, 4, 5})}};
    inputs["M_override"] = list(g, "m", {2, 1, 1}, {3, 0}, fault);
    inputs["N_override"] = list(g, "n", {2, 1, 1}, {0, 5}, fault);
    inputs["K_override"] = list(g, "k", {1, 1, 1}, {4}, fault);
    g.output(g.add(Op::MATMUL, inputs, "C"));
  };
  expect_refusals(build, {{"m", {3, 4}, "0 to 3"}, {"n", {-1, 5}, "-1"}, {"k", {5}, "0 to 4"}});
}

template <MoeMode mode>
void build_experts(GraphBuilder& g, const Fault& fault) {
  Ports inputs{{"Token", g.input({1, 5, 3})}, {"Weight", g.input({2, 3, 2})}};
  inputs["FirstTokenOffset"] = list(g, "starts", {2, 1, 1}, {0, 5}, fault);
  inputs["TokenIndex"] = list(g, "tokens", {1, 5, 1}, {0, 0, 1, 1, 2}, fault);
  if (mode == MoeMode::SCATTER) inputs["TokenKs"] = list(g, "ks", {1, 5, 1}, {0, 1}, fault);
  g.output(g.add(Op::MOE_GROUPED_MATMUL, inputs, "Output",
                 {{"mode", test::named(mode)}, {"top_k", int64_t{2}}}));
}

TEST(GraphReference, groups_and_routes_of_experts_must_lie_within_the_rows) {
  expect_refusals(build_experts<MoeMode::GATHER>, {{"starts", {0, 6}, "0 to 5"},
                                                   {"starts", {-1, 2}, "-1"},
                                                   {"starts", {3, 2}, "never fall"},
                                                   {"tokens", {0, 5}, "0 to 4"}});
  expect_refusals(build_experts<MoeMode::SCATTER>,
                  {{"tokens", {3}, "0 to 2"}, {"ks", {2}, "0 to 1"}, {"ks", {1}, "below 5"}});
}

TEST(GraphReference, bn_finalize_needs_a_count) {
  const auto build = [](GraphBuilder& g, const Fault& fault) {
    Ports inputs{{"EPSILON", g.constant(1)}};
    for (const char* port : {"SUM", "SQ_SUM", "SCALE", "BIAS"}) inputs[port] = g.input({1, 3});
    inputs["ACCUM_COUNT"] = list(g, "count", {1, 1}, {1}, fault);
    const Ports results =
        g.add_all(Op::BN_FINALIZE, inputs, {"EQ_SCALE", "EQ_BIAS", "MEAN", "INV_VARIANCE"});
    for (const auto& [port, result] : results) g.output(result);
  };
  expect_refusals(build, {{"count", {0}, "at least 1"}});
}

TEST(GraphReference, attention_checks_lengths_offsets_and_the_pages_in_use) {
  const auto build = [](GraphBuilder& g, const Fault& fault) {
    Ports inputs{
        {"Q", g.input({2, 1, 3, 4})}, {"K", g.input({3, 1, 2, 4})}, {"V", g.input({2, 1, 4, 4})}};
    inputs["Q"]->ragged_offset = list(g, "starts", {3, 1, 1, 1}, {0, 16, 24}, fault);
    inputs["SEQ_LEN_Q"] = list(g, "queries", {2, 1, 1, 1}, {3, 2}, fault);
    inputs["SEQ_LEN_KV"] = list(g, "keys", {2, 1, 1, 1}, {4, 2}, fault);
    inputs["Page_table_K"] = list(g, "pages", {2, 1, 2, 1}, {2, 0, 1, -1}, fault);
    g.output(g.add(Op::SDPA, inputs, "O", {{"padding_mask", true}}));
  };
  expect_refusals(build, {{"queries", {4, 2}, "0 to 3"},
                          {"queries", {3, -1}, "-1"},
                          {"keys", {4, 5}, "0 to 4"},
                          {"pages", {2, 3, 1, 0}, "0 to 2"},
                          {"pages", {2, 0, -1, 0}, "-1"},
                          {"starts", {0, 17, 24}, "17"},
                          {"starts", {-4, 16, 24}, "-4"}});
}

}  // namespace crosswarp::graph::reference_test
