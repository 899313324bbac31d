// The cache of compiled kernels, their reports, and their dumps.
#include <sys/stat.h>

#include "base/files.h"
#include "gpu_test.h"
#include "hand_written.h"

namespace crosswarp::graph::test::runtime {
namespace {

class CodeCache : public ::testing::Test {
 protected:
  void SetUp() override { CROSSWARP_SKIP_UNLESS_EMULATED(); }

  /// One that has compiled nothing yet, as in a new process.
  static const gpu::Gpu& fresh_gpu(const std::string& arch = "gfx942") {
    static int processors = 1000;
    return **open_gpu("emulator", R"({"arch": ")" + arch + R"(", "multiProcessorCount": )" +
                                      std::to_string(++processors) + "}");
  }

  /// Compiles with that cache, and checks that the code runs.
  static void use(const gpu::Gpu& gpu, const fs::path& cache, const std::string& suffix = "") {
    const ScopedVariable variable("CROSSWARP_CACHE_DIR", cache);
    const ScopedVariable forward("CROSSWARP_REVERSE", "");
    const auto module = compile_mirror(gpu, 0, suffix);
    ASSERT_TRUE(module) << module.error().message;
    const Outcome<void*> result = gpu.allocate(sizeof(int));
    ASSERT_TRUE((*module)->launch(1, Mirror{*result, 0}.bytes(), nullptr));
    EXPECT_EQ(*static_cast<int*>(*result), 256 / gpu.target().lanes - 1);
    gpu.release(*result);
  }

  static std::vector<fs::path> files_in(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (!file.filename().native().starts_with('.')) files.push_back(file);
    }
    return files;
  }

  static ino_t inode_of(const fs::path& file) {
    struct stat status{};
    stat(file.c_str(), &status);
    return status.st_ino;
  }

  Result<TemporaryFolder> root_ = TemporaryFolder::create();
  fs::path folder_ = root_->path() / "with a space";
};

TEST_F(CodeCache, an_entry_is_recalled_and_a_damaged_one_is_rebuilt) {
  use(fresh_gpu(), folder_);
  const std::vector<fs::path> entries = files_in(folder_ / "kernels-1");
  ASSERT_EQ(entries.size(), 1U);
  const fs::path& entry = entries.front();
  const ino_t inode = inode_of(entry);
  use(fresh_gpu(), folder_);
  EXPECT_EQ(inode_of(entry), inode);

  const std::string whole = *read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, whole.substr(0, 9)}) {
    ASSERT_TRUE(write_file(entry, damaged));
    use(fresh_gpu(), folder_);
    EXPECT_EQ(*read_file(entry), whole);
  }

  use(fresh_gpu(), folder_, "// Other source.");
  use(fresh_gpu("gfx1100"), folder_);
  EXPECT_EQ(files_in(folder_ / "kernels-1").size(), 3U);
}

TEST_F(CodeCache, a_folder_that_cannot_be_written_costs_only_time) {
  ASSERT_TRUE(write_file(folder_, "a file in the folder's place"));
  use(fresh_gpu(), folder_);
}

TEST_F(CodeCache, reports_show_spills_and_dumps_hold_the_assembly) {
  // A block of 1024 threads leaves each too few registers for 160 values that are live at once.
  const std::string crowded = R"(
    CROSSWARP_KERNEL(1024, 1) mirror_crowded(Mirror m) {
      volatile int* values = m.values + cw::thread_id();
      int held[160];
      CROSSWARP_UNROLL for (int i = 0; i < 160; ++i) held[i] = *values;
      CROSSWARP_UNROLL for (int i = 160; i-- > 0;) *values = held[i];
    })";
  const ScopedVariable dumps("CROSSWARP_KERNEL_DIR", folder_);
  for (const auto& [backend, arch, file, barrier] :
       {std::tuple("hip", "gfx942", "kernel.s", "s_barrier"),
        std::tuple("nvrtc", "sm_90", "kernel.ptx", "bar.sync")}) {
    const auto gpu = open_gpu(backend, std::string(R"({"arch": ")") + arch + "\"}");
    if (!gpu) GTEST_SKIP() << gpu.error().message;
    const gpu::Launch launches[] = {{"mirror", {1, 1, 1}, 64, 8}, {"mirror_crowded"}};
    const auto module = (*gpu)->compile(mirror_source((*gpu)->target()) + crowded, launches);
    ASSERT_TRUE(module) << module.error().message;
    const std::string report = (*module)->describe();
    EXPECT_PRED_FORMAT2(::testing::IsSubstring,
                        "no spills, 264 bytes of shared memory; mirror_crowded: ", report);
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, " bytes of spills, ", report);

    const std::vector<fs::path> dumped = files_in(folder_);
    ASSERT_EQ(dumped.size(), 1U);
    EXPECT_TRUE(fs::exists(dumped.front() / "prelude_types.h"));
    const Result<std::string> assembly = read_file(dumped.front() / file);
    ASSERT_TRUE(assembly) << assembly.error().message;
    EXPECT_NE(assembly->find(barrier), std::string::npos);
    fs::remove_all(folder_);
  }
}

}  // namespace
}  // namespace crosswarp::graph::test::runtime
