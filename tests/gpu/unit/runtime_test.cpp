// The emulator as a Gpu, with kernels written by hand.
#include <dlfcn.h>

#include <thread>

#include "gpu_test.h"
#include "hand_written.h"

namespace crosswarp::graph::test::runtime {
namespace {

using ::testing::IsSubstring;

class EmulatedGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    CROSSWARP_SKIP_UNLESS_EMULATED();
    gpu_ = *open_gpu();
  }

  /// A function of the stand-in runtime, which returns a status.
  template <class... Arguments>
  static int hip(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libcrosswarp_hip_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
  }

  const gpu::Gpu* gpu_ = nullptr;
};

/// What `mirror` makes of {0, 1, …, 63}.
std::vector<int> mirrored(int addend) {
  std::vector<int> values(64);
  for (int i = 0; i < 64; ++i) values[i] = 63 - i + addend;
  return values;
}

std::vector<int> ascending() {
  const std::vector<int> values = mirrored(0);
  return {values.rbegin(), values.rend()};
}

TEST_F(EmulatedGpu, runs_on_host_arrays_for_each_kind_of_target) {
  for (const auto& [arch, lanes] : {std::pair("gfx942", 64), {"gfx1100", 32}, {"sm_90", 32}}) {
    SCOPED_TRACE(arch);
    const ScopedArch chosen(arch);
    const gpu::Gpu& gpu = **open_gpu();
    EXPECT_EQ(gpu.target().arch, arch);
    EXPECT_EQ(gpu.target().lanes, lanes);
    // All of the target's shared memory, which for sm_90 is more than any AMD GPU has.
    const auto module = compile_mirror(gpu, gpu.target().shared_bytes - 256);
    ASSERT_TRUE(module) << module.error().message;
    std::vector<int> values = ascending();
    const Outcome<> done = (*module)->launch(0, Mirror{values.data(), 5}.bytes(), nullptr);
    ASSERT_TRUE(done) << done.error().message;
    EXPECT_EQ(values, mirrored(5));
  }
}

TEST_F(EmulatedGpu, a_fault_is_a_failure_and_later_kernels_run) {
  const auto module = compile_mirror(*gpu_);
  ASSERT_TRUE(module) << module.error().message;
  const Outcome<> faulted = (*module)->launch(0, Mirror{nullptr, 0}.bytes(), nullptr);
  ASSERT_FALSE(faulted);
  EXPECT_PRED_FORMAT2(IsSubstring, "illegal-address", faulted.error().message);
  std::vector<int> values = ascending();
  ASSERT_TRUE((*module)->launch(0, Mirror{values.data(), 0}.bytes(), nullptr));
  EXPECT_EQ(values, mirrored(0));
}

TEST_F(EmulatedGpu, memcheck_finds_a_buffer_that_is_one_element_short) {
  const ScopedVariable memcheck("CROSSWARP_MEMCHECK", "1");
  const gpu::Gpu& gpu = **open_gpu();
  const auto module = compile_mirror(gpu);
  ASSERT_TRUE(module) << module.error().message;
  for (const size_t count : {64, 63}) {
    void* memory = *gpu.allocate(count * sizeof(int));
    EXPECT_TRUE(gpu.can_reach(memory));
    const Outcome<> done = (*module)->launch(0, Mirror{memory, 0}.bytes(), nullptr);
    ASSERT_EQ(static_cast<bool>(done), count == 64);
    if (!done) {
      EXPECT_PRED_FORMAT2(IsSubstring, "out-of-bounds", done.error().message);
    }
    gpu.release(memory);
  }
  EXPECT_FALSE(gpu.can_reach(ascending().data()));
}

TEST_F(EmulatedGpu, reverse_changes_who_wins_a_race) {
  const auto module = compile_mirror(*gpu_);
  ASSERT_TRUE(module) << module.error().message;
  for (const auto& [setting, winner] : {std::pair("", 3), {"1", 0}}) {
    const ScopedVariable reverse("CROSSWARP_REVERSE", setting);
    int last_wave = -1;
    ASSERT_TRUE((*module)->launch(1, Mirror{&last_wave, 0}.bytes(), nullptr));
    EXPECT_EQ(last_wave, winner);
  }
}

TEST_F(EmulatedGpu, record_replaces_a_graphs_contents_and_runs_nothing) {
  const auto module = compile_mirror(*gpu_);
  ASSERT_TRUE(module) << module.error().message;
  void* graph = nullptr;
  ASSERT_EQ(hip("hipGraphCreate", &graph, 0U), 0);
  std::vector<int> values = ascending(), ones(3, 1);
  for (const int addend : {100, 7}) {
    const Outcome<> recorded = gpu_->record(graph, [&](void* stream) {
      EXPECT_TRUE(gpu_->is_capturing(stream));
      EXPECT_TRUE(gpu_->fill_with_zeros(ones.data(), 2 * sizeof(int), stream));
      return (*module)->launch(0, Mirror{values.data(), addend}.bytes(), stream);
    });
    ASSERT_TRUE(recorded) << recorded.error().message;
  }
  EXPECT_FALSE(gpu_->record(graph, [](void*) -> Outcome<> { return declined("no"); }));
  EXPECT_EQ(values, ascending());

  void* executable = nullptr;
  ASSERT_EQ(hip("hipGraphInstantiateWithFlags", &executable, graph, 0ULL), 0);
  ASSERT_EQ(hip("hipGraphLaunch", executable, static_cast<void*>(nullptr)), 0);
  ASSERT_TRUE(gpu_->wait(nullptr));
  EXPECT_EQ(values, mirrored(7));
  EXPECT_EQ(ones, (std::vector{0, 0, 1}));
  EXPECT_EQ(hip("hipGraphExecDestroy", executable) + hip("hipGraphDestroy", graph), 0);
}

TEST_F(EmulatedGpu, launches_that_a_gpu_would_refuse_fail_to_build) {
  const auto refusal = [&](const gpu::Launch& launch) {
    const auto module = gpu_->compile(mirror_source(gpu_->target()), {&launch, 1});
    return module ? "" : module.error().message;
  };
  EXPECT_EQ(refusal({"mirror", {1, 65535, 1}, 64, 65536 - 256}), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "grid of [1,65536,1]", refusal({"mirror", {1, 65536, 1}, 64}));
  EXPECT_PRED_FORMAT2(IsSubstring, "grid of", refusal({"mirror", {1U << 26, 1, 1}, 64}));
  EXPECT_PRED_FORMAT2(IsSubstring, "65537 bytes", refusal({"mirror", {1, 1, 1}, 64, 65537 - 256}));
  EXPECT_PRED_FORMAT2(IsSubstring, "no kernel absent", refusal({"absent"}));
}

TEST_F(EmulatedGpu, a_failure_holds_the_compilers_log) {
  const auto module = gpu_->compile("int x = undeclared_name;", {});
  ASSERT_FALSE(module);
  EXPECT_PRED_FORMAT2(IsSubstring, "undeclared_name", module.error().message);
}

TEST_F(EmulatedGpu, threads_compile_and_launch_at_once) {
  std::vector<std::vector<int>> results(4, ascending());
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&, i] {
        const auto module = compile_mirror(*gpu_);
        EXPECT_TRUE(module && (*module)->launch(0, Mirror{results[i].data(), i}.bytes(), nullptr));
      });
    }
  }
  for (int i = 0; i < 4; ++i) EXPECT_EQ(results[i], mirrored(i));
}

TEST_F(EmulatedGpu, device_properties_win_over_the_variable) {
  const ScopedArch chosen("gfx1100");
  const auto target = [](const std::string& json) {
    return (*open_gpu("emulator", json))->target();
  };
  EXPECT_EQ(target(R"({"deviceName": "arch"})").matrix_cores, gpu::MatrixCores::none);
  EXPECT_EQ(target(R"({"deviceName": "arch", "arch" : "MI250"})").arch, "gfx90a");
  const gpu::Target nvidias = target(R"({"deviceVer":860,"multiProcessorCount":84})");
  EXPECT_EQ(nvidias.arch, "sm_86");
  EXPECT_EQ(nvidias.processors, 84);
  EXPECT_EQ(nvidias.shared_bytes, 99 << 10);
  EXPECT_EQ(nvidias.matrix_cores, gpu::MatrixCores::mma_sync);
}

TEST_F(EmulatedGpu, a_wrong_arch_is_named) {
  const ScopedArch chosen("gfx9000");
  EXPECT_PRED_FORMAT2(IsSubstring, "CROSSWARP_GRAPH_ARCH", open_gpu().error().message);
  EXPECT_PRED_FORMAT2(IsSubstring, "needs the nvrtc back end",
                      open_gpu("hip", R"({"arch": "sm_80"})").error().message);
}

}  // namespace
}  // namespace crosswarp::graph::test::runtime
