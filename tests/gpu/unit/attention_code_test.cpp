// The code of attention at the benchmarks' sizes, as each GPU's compiler reports it.
#include "attention_builder.h"
#include "fast_code.h"

namespace crosswarp::graph::test::attention {
namespace {

struct Benchmark {
  const char* name;
  DataType type;
  Sizes sizes;
  bool is_causal;
};

/// The models of bench/graph/, and longer sequences. Each head size has every type and mask.
const Benchmark benchmarks[] = {
    {"gpt2_1024", BFLOAT16, {8, 12, 12, 12, 1024, 1024, 64, 64}, true},
    {"llama3_2048", BFLOAT16, {4, 32, 8, 8, 2048, 2048, 128, 128}, true},
    {"gpt2_2048", HALF, {1, 12, 12, 12, 2048, 2048, 64, 64}, true},
    {"llama2_1024", HALF, {1, 32, 32, 32, 1024, 1024, 128, 128}, true},
    {"narrow_4096", BFLOAT16, {4, 32, 32, 32, 4096, 4096, 64, 64}, false},
    {"wide_4096", BFLOAT16, {1, 32, 8, 8, 4096, 4096, 128, 128}, false},
    {"narrow_8192", HALF, {2, 32, 32, 32, 8192, 8192, 64, 64}, false},
    {"wide_8192", HALF, {2, 16, 16, 16, 8192, 8192, 128, 128}, false}};

using CodeCase = std::tuple<size_t, std::string>;

std::string name_of_case(const CodeCase& each) {
  return benchmarks[std::get<0>(each)].name + ("_" + std::get<1>(each));
}

class attention_code : public ::testing::TestWithParam<CodeCase> {};

TEST_P(attention_code, has_matrix_instructions_and_no_spills) {
  const auto& [index, arch] = GetParam();
  if (index != 1 || (arch != "gfx942" && arch != "sm_90")) {
    CROSSWARP_SKIP_UNLESS_THOROUGH();
  }
  const Benchmark& benchmark = benchmarks[index];
  Attention a(benchmark.type, benchmark.sizes);
  a.is_projected = true;
  if (benchmark.is_causal) a.attributes["right_bound"] = int64_t{0};
  a.add_forward();
  a.add_backward();
  expect_fast_code(a.g, arch, name_of_case(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(at, attention_code,
                         ::testing::Combine(::testing::Range<size_t>(0, std::size(benchmarks)),
                                            ::testing::Values("gfx90a", "gfx942", "gfx1100",
                                                              "sm_80", "sm_90")),
                         [](const auto& each) { return name_of_case(each.param); });

}  // namespace
}  // namespace crosswarp::graph::test::attention
