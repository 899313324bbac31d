#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "nvcc/dependency_file.h"
#include "nvcc/overlay.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

Result<Invocation> nvcc_line(std::string_view line) { return parse_invocation(*split_words(line)); }

std::string spaced(const Words& words) { return join(words, " "); }

TEST(nvcc_invocation, each_compiler_gets_options_in_its_own_spelling) {
  const auto call = nvcc_line("-c a.cu -DA,B=2 --use_fast_math -Xcompiler -ffast-math,-Wall -O2");
  EXPECT_EQ(spaced(call->host_flags), "-DA -DB=2 -ffast-math -Wall");
  EXPECT_TRUE(contains(spaced(call->hip_flags), "-fgpu-flush-denormals-to-zero"));
  EXPECT_TRUE(contains(spaced(call->hip_flags), "-Xarch_host -ffast-math"));
  EXPECT_EQ(call->host_optimisation, "2");
}

TEST(nvcc_invocation, the_default_stream_reaches_host_code_too) {
  const auto call = nvcc_line("--default-stream per-thread a.cpp");
  EXPECT_EQ(spaced(call->host_flags), "-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
  EXPECT_EQ(call->hip_flags.front(), "-fgpu-default-stream=per-thread");
}

TEST(nvcc_invocation, a_language_applies_to_every_source_but_no_object) {
  const auto call = nvcc_line("a.cpp kernel.txt b.o -x cu");
  ASSERT_EQ(call->sources.size(), 2U);
  for (const SourceFile& source : call->sources) EXPECT_EQ(source.language, SourceLanguage::cuda);
}

TEST(nvcc_invocation, the_earliest_phase_wins) {
  EXPECT_EQ(nvcc_line("-M -c a.cu")->phase, Phase::dependencies);
  EXPECT_EQ(nvcc_line("-shared -dlink a.o")->phase, Phase::device_link);
  EXPECT_EQ(nvcc_line("-rdc=true a.cu")->phase, Phase::link);
}

TEST(nvcc_invocation, an_option_that_affects_results_is_never_dropped_in_silence) {
  for (const char* line : {"-prec-div=false", "-Xptxas -dlcm=cg", "-Xcompiler=-O2,-ffloat-store"}) {
    EXPECT_EQ(nvcc_line(line)->findings.size(), 1U) << line;
  }
  EXPECT_FALSE(nvcc_line("-ftz=maybe"));
  EXPECT_FALSE(nvcc_line("-m32"));
  EXPECT_FALSE(nvcc_line("a.cu -o"));
}

TEST(nvcc_invocation, only_nvidias_own_library_is_left_out) {
  const auto call = nvcc_line("-lnvshmem,nvshmem_helpers -lcublas -lgomp");
  EXPECT_EQ(spaced(call->link_words), "-lnvshmem_helpers -lcublas -fopenmp");
  EXPECT_EQ(call->findings.size(), 1U);
}

TEST(nvcc_invocation, the_toolkits_headers_go_and_its_samples_stay) {
  EXPECT_EQ(spaced(without_toolkits(*split_words(
                "-I /usr/local/cuda/include -Isrc -isystem /usr/local/cuda-11.8/include/cccl "
                "-I/usr/local/cuda/samples/common/inc"))),
            "-Isrc -I/usr/local/cuda/samples/common/inc");
}

TEST(nvcc_dependencies, any_names_come_back_from_their_rule) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int trial = 0; trial < 500; ++trial) {
    Words files(1 + random() % 4);
    for (size_t i = 0; i < files.size(); ++i) {
      for (size_t left = random() % 8; left > 0; --left) files[i] += "ab/. #$"[random() % 7];
      files[i] += std::to_string(i);
    }
    EXPECT_EQ(read_dependencies(dependency_rule({"a b.o"}, files, trial % 2 == 0)), files);
  }
}

}  // namespace
}  // namespace crosswarp
