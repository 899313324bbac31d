// Checks the code that a GPU's own compiler makes of a graph, which needs no such GPU.
#pragma once

#include <algorithm>

#include "base/files.h"
#include "base/process.h"
#include "gpu_test.h"

namespace crosswarp::graph::test {

/// The first plan spills nothing, and has matrix instructions unless `arch` is gfx1100. It skips
/// the test if there is no compiler. With CROSSWARP_KERNEL_DIR, the code is kept there under
/// `name`.
inline void expect_fast_code(const GraphBuilder& g, const std::string& arch,
                             const std::string& name) {
  const bool is_amd = arch.starts_with("gfx");
  const std::string backend = is_amd ? "hip" : "nvrtc";
  const ScopedArch chosen(arch);
  if (const auto gpu = open_gpu(backend); !gpu) GTEST_SKIP() << gpu.error().message;

  const Result<TemporaryFolder> folder = TemporaryFolder::create();
  ASSERT_TRUE(folder);
  const std::string kept = environment_variable("CROSSWARP_KERNEL_DIR");
  const fs::path place = (kept.empty() ? folder->path() : fs::path(kept)) / name;
  const ScopedVariable dump("CROSSWARP_KERNEL_DIR", place);
  const ScopedVariable forced("CROSSWARP_BACKEND", backend);
  Graph graph;
  graph.context() = g.ir.context;
  for (const Node& node : g.ir.nodes) graph.add(node);
  const Outcome<> built = graph.build({Heuristic::A});
  ASSERT_TRUE(built) << built.error().message;

  const std::string explanation = graph.explain();
  ::testing::Test::RecordProperty("plan", explanation);
  EXPECT_NE(explanation.find("no spills"), std::string::npos) << explanation;
  for (const char* fault : {"bytes of spills", "bytes of stack"}) {
    EXPECT_EQ(explanation.find(fault), std::string::npos) << explanation;
  }
  const bool has_cores = arch != "gfx1100";
  const std::vector<NumericalNote> notes = graph.plan_facts()->numerical_notes;
  EXPECT_EQ(std::ranges::count(notes, NumericalNote::TENSOR_CORE) > 0, has_cores);

  int modules = 0;
  for (const auto& entry : fs::recursive_directory_iterator(place)) {
    if (entry.path().extension() != (is_amd ? ".s" : ".ptx")) continue;
    const Result<std::string> assembly = read_file(entry.path());
    ASSERT_TRUE(assembly);
    const size_t found = assembly->find(is_amd ? "v_mfma_f32_16x16x16" : "mma.sync");
    EXPECT_EQ(found != std::string::npos, has_cores) << entry.path();
    ++modules;
  }
  EXPECT_GT(modules, 0);
}

}  // namespace crosswarp::graph::test
