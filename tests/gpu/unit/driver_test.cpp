// The nvrtc and hip back ends, with real compilers and stand_in/driver.cpp.
#include <dlfcn.h>

#include <iostream>

#include "base/files.h"
#include "gpu_test.h"
#include "hand_written.h"

namespace crosswarp::graph::test::runtime {
namespace {

struct StandIn {
  explicit StandIn(const char* name)
      : library(dlopen((real_path("/proc/self/exe").parent_path() / "stand_in" / name).c_str(),
                       RTLD_NOW | RTLD_LOCAL)) {}

  template <class Result, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
  }
  std::string log() const { return call<const char*>("stand_in_log"); }
  void set_current(int gpu) const { call<void>("stand_in_set_current", gpu); }
  int current() const { return call<int>("stand_in_current"); }

  void* library;
};

/// The plug-in looks for each driver once, so `body` runs in a new process.
void in_new_process(void (*body)()) {
  const auto report = [] {
    const auto& result = *::testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::_Exit(result.Failed() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((body(), report()), ::testing::ExitedWithCode(0), "");
}

/// `gpu` is the first, and the thread has `current` throughout.
void check_first_gpu(const StandIn& driver, const gpu::Gpu& gpu, int current,
                     const std::string& loading) {
  EXPECT_EQ(gpu.ordinal(), 0);
  EXPECT_EQ(gpu.target().processors, 84);
  EXPECT_TRUE(gpu.check_present());
  EXPECT_EQ(driver.log(), "");
  driver.set_current(current);

  const auto module = compile_mirror(gpu, gpu.target().shared_bytes - 256);
  ASSERT_TRUE(module) << module.error().message;
  ASSERT_TRUE(compile_mirror(gpu));
  EXPECT_EQ(driver.log(), loading);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring,
                      " registers, no spills, " + std::to_string(gpu.target().shared_bytes) +
                          " bytes of shared memory; race: ",
                      (*module)->describe());
  EXPECT_FALSE(compile_mirror(gpu, gpu.target().shared_bytes - 255));

  int host[] = {1, 2};
  const Outcome<void*> memory = gpu.allocate(sizeof host);
  ASSERT_TRUE(memory) << memory.error().message;
  EXPECT_TRUE(gpu.can_reach(*memory));
  EXPECT_FALSE(gpu.can_reach(host));
  void* const stream = reinterpret_cast<void*>(2);  // NOLINT(performance-no-int-to-ptr)
  EXPECT_TRUE(gpu.copy(*memory, host, sizeof host, stream));
  EXPECT_TRUE(gpu.fill_with_zeros(*memory, sizeof(int), stream));
  EXPECT_TRUE((*module)->launch(0, Mirror{*memory, 77}.bytes(), stream));
  EXPECT_TRUE(gpu.copy(host, *memory, sizeof host, stream));
  EXPECT_TRUE(gpu.wait(stream));
  gpu.release(*memory);
  EXPECT_EQ(std::pair(host[0], host[1]), std::pair(0, 2));
  EXPECT_EQ(driver.log(),
            "allocate 8 on 0\ncopy 8 on 0\nfill 4 on 0\nlaunch mirror 1x64 with 77 in stream 2 on "
            "0\ncopy 8 on 0\nwait on 0\nfree on 0\n");
  EXPECT_EQ(gpu.allocate(1 << 30).error().message,
            "allocating 1073741824 bytes on the GPU failed with OUT_OF_MEMORY (2)");
  EXPECT_EQ(driver.current(), current);
}

void check_cuda() {
  const StandIn driver("libcuda.so.1");
  const Outcome<const gpu::Gpu*> first = open_gpu("nvrtc");
  ASSERT_TRUE(first) << first.error().message;
  EXPECT_TRUE((*first)->describe().starts_with("sm_86, Stand-in, NVRTC"));
  EXPECT_EQ((*first)->memory_kind(), MemoryKind::cuda);
  check_first_gpu(driver, **first, -1, "retain 0\nload a CUBIN on 0\n");
  EXPECT_EQ(*open_gpu("nvrtc", R"({"arch": "sm_86"})"), *first);
  EXPECT_FALSE((*open_gpu("nvrtc", R"({"arch": "sm_90"})"))->check_present());

  driver.set_current(1);
  const gpu::Gpu& second = **open_gpu("nvrtc");
  EXPECT_EQ(second.target().arch, "sm_250");
  EXPECT_EQ(second.ordinal(), 1);
  ASSERT_TRUE(compile_mirror(second));
  EXPECT_FALSE(second.can_reach(*(*first)->allocate(4)));
  EXPECT_EQ(driver.log(), "retain 1\nload PTX on 1\nallocate 4 on 0\n");
  EXPECT_EQ(driver.current(), 1);
}

void check_hip() {
  const StandIn driver("libamdhip64.so.6");
  driver.set_current(0);
  const Outcome<const gpu::Gpu*> first = open_gpu("hip");
  ASSERT_TRUE(first) << first.error().message;
  EXPECT_TRUE((*first)->describe().starts_with("gfx90a, Stand-in, "));
  EXPECT_EQ((*first)->memory_kind(), MemoryKind::rocm);
  EXPECT_EQ((*first)->target().matrix_cores, gpu::MatrixCores::mfma);
  check_first_gpu(driver, **first, 1, "load a code object on 0\n");
  EXPECT_EQ(driver.call<int>("hipPeekAtLastError"), 0);

  const gpu::Gpu& second = **open_gpu("hip");
  EXPECT_EQ(second.ordinal(), 1);
  EXPECT_EQ(second.target().lanes, 32);
  EXPECT_EQ(second.target().matrix_cores, gpu::MatrixCores::none);
  EXPECT_FALSE(second.can_reach(*(*first)->allocate(4)));
  EXPECT_FALSE((*open_gpu("hip", R"({"arch": "gfx90a"})"))->check_present());
}

TEST(Driver, cuda_works_in_the_primary_context_of_its_own_gpu) {
  CROSSWARP_SKIP_UNLESS_EMULATED();
  const ScopedArch none("");
  // The new process comes this way too, and must not look for the driver yet.
  if (GTEST_FLAG_GET(internal_run_death_test).empty()) {
    const auto compiler = open_gpu("nvrtc", R"({"arch": "sm_86"})");
    if (!compiler) GTEST_SKIP() << compiler.error().message;
  }
  in_new_process(check_cuda);
}

TEST(Driver, a_gpu_that_is_only_described_compiles_and_says_why_it_cannot_run) {
  const ScopedArch none("");
  if (fs::exists("/dev/kfd") || fs::exists("/dev/dxg")) GTEST_SKIP() << "there may be an AMD GPU";
  EXPECT_EQ(open_gpu("hip").error().message, "there is no AMD GPU (/dev/kfd)");
  const auto described = open_gpu("hip", R"({"arch": "gfx90a"})");
  if (!described) GTEST_SKIP() << described.error().message;
  const auto module = compile_mirror(**described);
  ASSERT_TRUE(module) << module.error().message;
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "the plan is for gfx90a",
                      (*module)->launch(0, Mirror{}.bytes(), nullptr).error().message);
}

TEST(Driver, hip_works_on_its_own_gpu_and_leaves_no_error_behind) {
  CROSSWARP_SKIP_UNLESS_EMULATED();
  const ScopedArch none("");
  in_new_process(check_hip);
}

}  // namespace
}  // namespace crosswarp::graph::test::runtime
