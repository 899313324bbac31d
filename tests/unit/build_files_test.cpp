#include <gtest/gtest.h>

#include <random>

#include "base/resources.h"
#include "base/text.h"
#include "build_file_properties.h"
#include "thorough.h"
#include "toolchain/nvcc_flags.h"

namespace crosswarp::properties {
namespace {

void try_random_build_files(const std::string& name, std::string_view pieces) {
  const std::vector<std::string_view> all = split(pieces, '~');
  std::mt19937 random(20260102);
  for (unsigned round = 0; round < rounds(4000); ++round) {
    std::string text;
    for (size_t count = 1 + random() % 24; count > 0; --count)
      text.append(all[random() % all.size()]).append(random() % 3 == 0 ? "" : " ");
    ASSERT_EQ(build_file_edits_apply(name, text), "") << text;
  }
}

TEST(any_makefile, ports_without_a_collision) {
  try_random_build_files(
      "Makefile",
      "\nNVCC ?=~\nF +=~\nCC =~\na.o: a.cu b.o\n\t~\n\tnvcc~\n\t$(CC)~nvcc~g++~$(NVCC)~$(F)~$^~$<~"
      "-Xcompiler~-gencode~-arch=sm_80~--use_fast_math~--fmad=$(F)~-dc~-dlink~-lib~-o~-ptx~-V~-G~"
      "-lcuda~-lcudnn~-L/usr/local/cuda/lib64~$(CUDA_HOME)/lib64~a.c~a.o~a.cu~$(shell~$(eval~"
      "$(addprefix~$(filter-out~$(foreach x,~$(F:%=-l%)~)~)~,~\"~'~`~;~\\\n~\r\n~#~\nifeq "
      "(~\ndefine F\n");
}

TEST(any_cmake_file, ports_without_a_collision) {
  try_random_build_files(
      "CMakeLists.txt",
      ")\nset(~)\nset(CMAKE_CUDA_FLAGS~)\nlist(APPEND "
      "F~)\nstring(REPLACE~)\nproject(a~)\nif(TARGET~"
      ")\nfind_package(~)\ntarget_compile_options(a PRIVATE~)\ntarget_link_libraries(a~"
      ")\nset_target_properties(a PROPERTIES~)\nadd_custom_command(COMMAND~CUDA~CUDAToolkit~${F}~"
      "CUDA_ARCHITECTURES~CMAKE_CUDA_ARCHITECTURES~${CMAKE_CUDA_COMPILER}~$ENV{CUDA_HOME}/lib64~"
      "$<$<COMPILE_LANGUAGE:CUDA>:~>~SHELL:~CUDA::cublas~CUDA::nppc~-Xcompiler~-gencode~-lineinfo~"
      "--use_fast_math~-ffast-math~--version~\"~\"~;~(~#~[[~]]~\\~\n~\n\n");
}

TEST(any_build_file, is_read_in_bounded_depth) {
  for (const auto& [name, start, piece] : {std::tuple("Makefile", "NVCCFLAGS = ", "$(if a,"),
                                           {"Makefile", "A = ", "$(eval A = "},
                                           {"Makefile", "a:\n\tnvcc ", "$(shell "},
                                           {"CMakeLists.txt", "set(CMAKE_CUDA_FLAGS ", "$<$<1:"},
                                           {"CMakeLists.txt", "set(CUDA_NVCC_FLAGS ", "${"}}) {
    std::string text = start;
    for (int i = 0; i < 2000; ++i) text += piece;
    text.append(name[0] == 'M' ? 2000 : 1, ')');
    EXPECT_EQ(build_file_edits_apply(name, text), "") << piece;
  }
}

TEST(an_option_that_bears_on_results, is_translated_or_reported_in_both_build_systems) {
  for_each_row(resource("data/nvcc_flags.tsv"), [](Row row) {
    if (row[1] != "none" || row[2] != "nvcc" || row[3] == "dropped") return;
    const std::string flag(split(row[0], ' ')[0]);
    for (const auto& [name, text] :
         {std::pair("Makefile", "NVCCFLAGS = " + flag + "\n"),
          {"CMakeLists.txt", "add_custom_command(COMMAND nvcc " + flag + " a.cu)\n"}}) {
      const FilePort port = port_build_file_alone(name, text);
      const Result<std::string> ported = apply_edits(text, port.edits);
      ASSERT_TRUE(ported);
      const bool is_translated = row[3] == "translated" && contains(*ported, row[5]);
      EXPECT_TRUE(is_translated || !port.findings.empty()) << *ported;
    }
  });
}

}  // namespace
}  // namespace crosswarp::properties
