#include <gtest/gtest.h>

#include <random>

#include "package_properties.h"
#include "packages/ownership.h"

namespace crosswarp::packages {
namespace {

// The expected values are those of PEP 440's own examples and rules.
TEST(Packages, versions_compare_as_pep_440_says) {
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"2.5.1+cu121", "==2.5.1", true},   {"2.5.1+cu121", "==2.5.1+cu124", false},
      {"2.5", "==2.5.0", true},           {"9.10.2.21", ">=9.8,<10.0", true},
      {"9.1.0.70", ">=9.8,<10.0", false}, {"12.9.86", "~=12.0", true},
      {"13.0", "~=12.0", false},          {"13.0.96", "==13.0.96.*", true},
      {"2.6.0a0+git1", ">=2.6", false},   {"2.6.0rc1", "<2.6", false},
      {"1.7.post2", ">1.7", false},       {"1!0.1", ">=2024", true},
      {"2.6.0.dev1", "<2.6.0a1", true},   {"1.1a1", "!=1.1.*", false}};
  for (const auto& [version, bounds, expected] : cases) {
    EXPECT_EQ(satisfies(version, bounds), expected) << version << " " << bounds;
  }
  EXPECT_EQ(satisfies("latest", ">=1"), std::nullopt);
}

TEST(Packages, markers_hold_only_where_they_are_understood) {
  EXPECT_TRUE(marker_holds(R"(platform_system == "Linux" and python_version < '3.13')", "3.9", ""));
  EXPECT_TRUE(marker_holds(R"((os_name == "nt" or extra == "With_Cuda"))", "3.11", "with-cuda"));
  EXPECT_FALSE(marker_holds(R"(extra == "cuda")", "3.11", ""));
  EXPECT_FALSE(marker_holds(R"(platform_release != "5")", "3.11", ""));
  EXPECT_FALSE(marker_holds(std::string(100000, '('), "3.11", ""));
}

TEST(Packages, a_record_keeps_binaries_with_quoted_names) {
  const auto files =
      parse_record("\"a,\"\"b/libx.so.1\",sha256=abc,12\r\nx.py,,\n../liby.so,,\n", "/s/p");
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].path, "/s/p/a,\"b/libx.so.1");
  EXPECT_EQ(files[0].sha256, "abc");
  EXPECT_EQ(files[0].size_bytes, 12);
  EXPECT_EQ(files[1].path, "/s/liby.so");
}

TEST(Packages, dpkg_owns_a_file_by_its_list) {
  const Result<TemporaryFolder> folder = TemporaryFolder::create();
  ASSERT_TRUE(folder);
  const fs::path root = real_path(folder->path());
  ASSERT_TRUE(make_folders(root / "info"));
  ASSERT_TRUE(write_file(root / "libcudnn.so.9.1.0", ""));
  ASSERT_TRUE(write_symlink(root / "libcudnn.so.9", "libcudnn.so.9.1.0"));
  ASSERT_TRUE(
      write_file(root / "info/libcudnn9:amd64.list", (root / "libcudnn.so.9.1.0\n").native()));
  ASSERT_TRUE(write_file(root / "status",
                         "Package: a\nVersion: 1\n\nPackage: libcudnn9\nVersion: 9.1-1\n"));
  const Environment none;
  const Ownership ownership(none, root);
  const Package* owner = ownership.owner(root / "libcudnn.so.9");
  ASSERT_NE(owner, nullptr);
  EXPECT_EQ(owner->name + " " + owner->version, "libcudnn9 9.1-1");
  EXPECT_EQ(ownership.library_version(root / "libcudnn.so.9"), "9.1.0");
  EXPECT_EQ(ownership.owner(root / "libcudnn.so"), nullptr);
}

TEST(Packages, random_records_are_read_safely) {
  const std::vector<std::string_view> pieces = {
      "Name: ", "torch", "libcudnn", ".so", ".12",   "\n", "\r", ",", "\"", "sha256=", "[",
      "]",      "(",     ")",        ";",   "extra", "==", "~=", ">", "1",  "0",       ".",
      "*",      "+",     "rc",       "!",   " and ", "{",  "}",  ":", "/"};
  std::mt19937 random(7);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (unsigned count = random() % 12; count > 0; --count)
      text += pieces[random() % pieces.size()];
    ASSERT_EQ(properties::package_records_are_read_safely(text), "") << text;
  }
}

}  // namespace
}  // namespace crosswarp::packages
