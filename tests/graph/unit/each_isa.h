// A fixture that runs a test once for each instruction set of the vector engines.
#pragma once

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "graph_builder.h"

namespace crosswarp::graph::test {

class EachIsa : public ::testing::TestWithParam<std::string> {
 public:
  static auto all() { return ::testing::Values("baseline", "avx2", "avx512", "avx512_bf16"); }
  static std::string name(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

 protected:
  void SetUp() override {
    if (!is_present(GetParam())) GTEST_SKIP() << "this processor lacks " << GetParam();
  }

 private:
  static bool is_present(const std::string& isa) {
#if defined(__x86_64__)
    if (isa == "avx2") return __builtin_cpu_supports("avx2");
    if (isa == "avx512") return __builtin_cpu_supports("avx512bw");
    if (isa == "avx512_bf16") return __builtin_cpu_supports("avx512bf16");
    constexpr unsigned amx_bf16 = 1U << 22;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (isa == "amx") return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & amx_bf16);
#endif
    return isa == "baseline";
  }

  ScopedVariable cap_{"CROSSWARP_CPU_ISA", GetParam()};
};

/// The default plan is one step, on this engine; and every plan gives the reference's results.
inline ::testing::AssertionResult runs_as_one(GraphBuilder& g, const std::string& engine,
                                              std::optional<double> tolerance = std::nullopt) {
  const Outcome<Results> results = g.run("cpu");
  if (!results) return ::testing::AssertionFailure() << results.error().message;
  if (results->explanation.find("step 2") != std::string::npos) {
    return ::testing::AssertionFailure() << "it is not one step\n" << results->explanation;
  }
  return g.agrees({.explained = {"step 1: " + engine}, .tolerance = tolerance});
}

/// Packed strides, given the axes from the fastest to the slowest.
inline Dims strides_in_order(const Dims& dims, const std::vector<size_t>& axes, int64_t first = 1) {
  Dims strides(dims.size());
  for (const size_t axis : axes) {
    strides[axis] = first;
    first *= dims[axis];
  }
  return strides;
}

}  // namespace crosswarp::graph::test
