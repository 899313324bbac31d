#include "toolchain/nvcc_flags.h"

#include <gtest/gtest.h>

#include "base/resources.h"
#include "base/text.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

FlagTranslation one_flag(std::string_view word, std::string_view next = "") {
  return translate_flag(match_flag(word, next));
}

std::string hipcc_form(std::string_view word, std::string_view next = "") {
  return join(one_flag(word, next).words, " ");
}

TEST(nvcc_option, a_whole_name_wins_over_a_touching_value) {
  EXPECT_EQ(match_flag("-lineinfo", "").option->name, "-lineinfo");
  EXPECT_EQ(match_flag("-lib", "").option->name, "-lib");
  EXPECT_EQ(match_flag("-libverbs", "").value, "ibverbs");
  EXPECT_EQ(match_flag("-odir", "out").option->name, "-odir");
  EXPECT_EQ(hipcc_form("-march=native"), "-march=native");
  EXPECT_EQ(hipcc_form("-O2"), "-O2");
}

TEST(nvcc_option, the_value_may_choose_the_row) {
  EXPECT_EQ(hipcc_form("--fmad", "false"), "-ffp-contract=off");
  EXPECT_TRUE(match_flag("--fmad", "false").uses_next);
  EXPECT_EQ(one_flag("--fmad=true").treatment, FlagTreatment::dropped);
  EXPECT_EQ(one_flag("--fmad=$(FMAD)").treatment, FlagTreatment::refused);
  EXPECT_EQ(hipcc_form("-x", "cu"), "-x hip");
  EXPECT_TRUE(match_flag("-Werror", "all-warnings").uses_next);
  EXPECT_FALSE(match_flag("-Werror", "-O2").uses_next);
}

TEST(nvcc_option, fast_maths_for_the_host_stays_off_the_device) {
  EXPECT_EQ(hipcc_form("-Xcompiler", "-Wall,-ffast-math"), "-Wall -Xarch_host -ffast-math");
  EXPECT_EQ(hipcc_form("-Xcompiler=\"-Ofast -fPIC\""), "-O3 -Xarch_host -ffast-math -fPIC");
}

TEST(nvcc_option, what_affects_results_is_never_dropped_in_silence) {
  EXPECT_EQ(one_flag("-Xptxas", "-v,-O3").treatment, FlagTreatment::dropped);
  EXPECT_EQ(hipcc_form("-Xptxas", "-v,--fmad=false"), "-ffp-contract=off");
  EXPECT_EQ(one_flag("-Xptxas", "-v,-dlcm=cg").treatment, FlagTreatment::inexact);
  EXPECT_EQ(one_flag("-prec-div=false").treatment, FlagTreatment::inexact);
}

TEST(nvcc_option, variables_of_a_build_file_keep_their_commas) {
  EXPECT_EQ(hipcc_form("-I$(subst a,b,$(X)),y"), "-I$(subst a,b,$(X)) -Iy");
}

TEST(nvcc_option, libraries_become_amds) {
  EXPECT_EQ(hipcc_form("-lcublas,m,cudadevrt,cudart_static"), "-lhipblas -lm -lamdhip64");
  EXPECT_EQ(hipcc_form("-lcudnn,cudnn_helpers"), "-lcrosswarp_graph -lcudnn_helpers");
  EXPECT_EQ(one_flag("-lcutensor").treatment, FlagTreatment::refused);
  EXPECT_EQ(hipcc_form("-Xlinker", "-rpath,/x"), "-Wl,-rpath,/x");
  EXPECT_EQ(find_cuda_library("CUDA::cuda_driver")->cmake_target, "hip::host");
  EXPECT_EQ(find_cuda_library("/opt/lib64/libcufft.so.11")->amd, "hipfft");
  EXPECT_EQ(find_cuda_library("cudamath"), nullptr);
  EXPECT_EQ(find_cuda_library("toolkit"), nullptr);
}

TEST(nvcc_option, every_spelling_finds_a_row_and_every_loss_has_a_note) {
  for_each_row(resource("data/nvcc_flags.tsv"), [](Row row) {
    EXPECT_EQ(is_one_of(row[3], {"inexact", "step", "refused"}), !row[6].empty()) << row[0];
    const FlagDialect dialect = row[2] == "ptxas"  ? FlagDialect::ptxas
                                : row[2] == "host" ? FlagDialect::host
                                                   : FlagDialect::nvcc;
    for (const std::string_view spelling : split(row[0], ' ')) {
      std::string word(spelling);
      if (word.ends_with('*')) word.back() = '7';
      const NvccFlag flag = match_flag(word, "7", dialect);
      ASSERT_NE(flag.option, nullptr) << word;
      EXPECT_TRUE(row[0].starts_with(flag.option->name)) << word;
    }
  });
}

}  // namespace
}  // namespace crosswarp
