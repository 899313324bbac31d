// What the differential test cannot reach: other machines, and what is kept after a fault.
#include <gtest/gtest.h>

#include "base/process.h"
#include "base/text.h"
#include "binary/elf_writer.h"
#include "loader/known_opens.h"

namespace crosswarp::loader {
namespace {

class modelled_process : public testing::Test {
 protected:
  modelled_process() : system(System::current()) {
    system.library_path = folder->path();
    system.preload.clear();
    system.binds_now = false;
    system.machine = {EM_X86_64};
  }

  std::string put(const std::string& name, written::Elf elf = {}) {
    const fs::path path = folder->path() / name;
    if (elf.soname.empty()) elf.soname = path.filename();
    fs::create_directories(path.parent_path());
    EXPECT_TRUE(write_file(path, written::image_of(elf)));
    return path;
  }

  Process host() { return Process::start_host(files, system, {}); }

  static std::string missing_symbols(const Load& load) {
    std::vector<std::string> names;
    names.reserve(load.missing_symbols.size());
    for (const MissingSymbol& each : load.missing_symbols)
      names.emplace_back(each.reference->key.name);
    return join(names, " ");
  }

  Result<TemporaryFolder> folder = TemporaryFolder::create();
  System system;
  FileCache files;
};

TEST_F(modelled_process, leaves_out_symbols_that_a_missing_library_or_version_explains) {
  put("libold.so", {.versions = {"V1"}});
  put("libuser.so", {.needed = {"libgone.so", "libold.so"},
                     .needs = {{"libgone.so", "V1"}, {"libold.so", "V2"}, {"libold.so", "V1"}},
                     .references = {{"any"}, {"of_gone", 0}, {"of_v2", 1}, {"of_v1", 2}}});
  Process process = host();
  const Load& load = process.dlopen("libuser.so");
  EXPECT_EQ(load.missing_versions.size(), 1U);
  EXPECT_EQ(missing_symbols(load), "of_v1");
}

TEST_F(modelled_process, lets_an_assumed_driver_define_only_what_could_be_its_own) {
  system.assumed_libraries = {"libdriver.so.1"};
  put("libnccl.so.2");
  put("libuser.so", {.needed = {"libdriver.so.1", "libnccl.so.2"},
                     .references = {{"cuInit"}, {"ncclCommRegister"}, {"_ZN3c105ErrorD1Ev"}}});
  EXPECT_EQ(missing_symbols(host().dlopen("libuser.so")), "ncclCommRegister _ZN3c105ErrorD1Ev");
}

TEST_F(modelled_process, fails_a_load_that_needs_a_kept_broken_file) {
  put("libsound.so");
  put("libbroken.so", {.needed = {"libsound.so", "libgone.so"}});
  put("libuser.so", {.needed = {"libbroken.so"}});
  Process process = host();
  EXPECT_FALSE(process.dlopen("libbroken.so").succeeded());
  EXPECT_TRUE(process.dlopen("libuser.so").needs_broken_file);
  EXPECT_TRUE(process.dlopen("libsound.so").succeeded());
}

TEST_F(modelled_process, refuses_an_executable_stack_from_glibc_2_41) {
  put("libstack.so", {.has_executable_stack = true});
  system.glibc_minor = 40;
  EXPECT_TRUE(host().dlopen("libstack.so").succeeded());
  system.glibc_minor = 41;
  EXPECT_FALSE(host().dlopen("libstack.so").succeeded());
  put("libother.so", {.has_executable_stack = true});
  EXPECT_TRUE(
      Process::start_host(files, system, {"libother.so"}).dlopen("libstack.so").succeeded());
}

TEST_F(modelled_process, loads_the_preload_file_after_the_variable) {
  system.preload = put("liba.so");
  system.preload_file = "# libcomment.so\n" + put("libb.so") + " libgone.so\n";
  put("libcomment.so");
  const Process process = host();
  EXPECT_TRUE(process.startup().succeeded());
  ASSERT_EQ(process.startup().group.size(), 2U);
  EXPECT_EQ(process.startup().group[1]->found->reason(), "/etc/ld.so.preload");
}

TEST_F(modelled_process, ignores_the_environment_for_a_set_uid_program) {
  const LoadedFile program{.origin = "/home/user",
                           .elf = *files.open(put("main", {.runpath = "$ORIGIN:/opt/lib"}))};
  Search search(files, system);
  search.set_program(program, true);
  EXPECT_EQ(search.folders(&program)[0].folder, "/opt/lib");
}

TEST_F(modelled_process, reads_the_cache_that_ldconfig_writes) {
  if (binary::Machine::host() != system.machine) GTEST_SKIP() << "the files are for x86-64";
  const std::vector<std::string> libc = {"libc.so.6"};
  const std::string plain = put("cached/libfast.so.1", {.needed = libc});
  const std::string tuned = put("cached/glibc-hwcaps/x86-64-v3/libfast.so.1", {.needed = libc});
  const std::string root = folder->path();
  fs::create_directory(root + "/etc");
  ASSERT_TRUE(write_file(root + "/etc/ld.so.conf", "/cached\n"));
  for (const char* format : {"new", "compat"}) {
    const Result<std::string> done =
        run_successfully({{"/sbin/ldconfig", "-r", root, "-X", "-c", format}}, "");
    if (!done) GTEST_SKIP() << done.error().message;
    std::vector<binary::CacheEntry> entries = *System::current(root).cache;
    for (binary::CacheEntry& entry : entries) entry.path = root + entry.path;
    system.cache = std::make_shared<const std::vector<binary::CacheEntry>>(entries);
    system.hwcaps = {"x86-64-v2"};
    EXPECT_EQ(host().dlopen("libfast.so.1").request->path, plain) << format;
    system.hwcaps = {"x86-64-v3", "x86-64-v2"};
    EXPECT_EQ(host().dlopen("libfast.so.1").request->path, tuned) << format;
  }
  ASSERT_TRUE(write_file(root + "/etc/ld.so.cache", "rubbish"));
  EXPECT_TRUE(contains(System::current(root).cache_problem, "damaged"));
}

TEST_F(modelled_process, follows_cudnn_to_the_part_with_the_fullest_version) {
  system.cache = std::make_shared<const std::vector<binary::CacheEntry>>();
  system.default_folders.clear();
  const std::string front = put("own/libcudnn.so.9", {.runpath = "$ORIGIN"});
  const std::string graph = put("own/libcudnn_graph.so.9.19", {.soname = "libcudnn_graph.so.9"});
  put("libcudnn_graph.so.9");
  put("own/libcudnn_ops.so.9");
  const std::string ops = put("libcudnn_ops.so.9");
  Process process = host();
  process.dlopen(front);
  const std::vector<KnownOpen> opens =
      follow_known_opens(process, [](const LoadedFile&) { return "9.19.0.56"; });
  ASSERT_EQ(opens.size(), 7U);
  EXPECT_EQ(
      join(opens[0].names, " "),
      "libcudnn_graph.so.9.19.0 libcudnn_graph.so.9.19 libcudnn_graph.so.9 libcudnn_graph.so");
  EXPECT_EQ(opens[0].load->request->path, graph);
  EXPECT_EQ(opens[1].load->request->path, ops);
  EXPECT_EQ(opens[2].load->request->name, "libcudnn_cnn.so.9");
  EXPECT_EQ(opens[4].by->path, graph);
  EXPECT_EQ(process.loads().size(), 9U);
}

}  // namespace
}  // namespace crosswarp::loader
