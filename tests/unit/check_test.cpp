#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "port/check/cache.h"
#include "port/check/causes.h"
#include "port/check/unit_flags.h"
#include "port/check/user_lines.h"

namespace crosswarp {
namespace {

using Words = std::vector<std::string>;

std::string_view id_for(std::string_view output) {
  return finding_for(parse_errors(output).at(0)).kind->id;
}

/// A source tree and its port, side by side.
class trees : public testing::Test {
 protected:
  void put(const std::string& path, std::string_view text) const {
    ASSERT_TRUE(make_folders((root_ / path).parent_path()));
    ASSERT_TRUE(write_file(root_ / path, text));
  }

  Finding located(std::string_view output) const {
    const CompilerError error = parse_errors(output).at(0);
    Finding finding = finding_for(error);
    UserLines(root_ / "src", root_ / "out").locate(finding, error, "a.cu");
    return finding;
  }

  uint64_t state() const {
    return InputHasher(root_ / "out")
        .state_hash({{"./a.cu", "./late/x.h"}, {}}, {"./early", "./late"});
  }

  Result<TemporaryFolder> folder_ = TemporaryFolder::create();
  fs::path root_ = folder_->path();
};

TEST(diagnostics, errors_keep_their_notes_and_include_chain) {
  const auto errors = parse_errors(
      "In file included from ./a.cu:1:\n"
      "In file included from ./b c.h:2:\n"
      "/hip/x.h:3:4: error: first: note: not a note\n"
      "./a.cu:9:1: note: mine\n"
      "./a.cu:9:1: warning: skipped\n"
      "./a.cu:9:1: note: the warning's\n"
      "/hip/x.h:5:6: fatal error: second\r\n"
      "clang++: error: amdgcn-link command failed with exit code 1\n"
      "2 errors generated when compiling for gfx942.\n");
  ASSERT_EQ(errors.size(), 2U);
  EXPECT_EQ(errors[0].message, "first: note: not a note");
  EXPECT_EQ(errors[0].notes.size(), 1U);
  EXPECT_EQ(errors[1].message, "second");
  EXPECT_EQ(errors[1].place.column_bytes, 6U);
  EXPECT_EQ(errors[1].included_from.at(0).file, "./b c.h");
}

TEST(diagnostics, errors_are_grouped_by_cause) {
  for (const auto& [message, id] : std::initializer_list<std::pair<std::string, const char*>>{
           {"use of undeclared identifier 'x'", "compile-undeclared"},
           {"no matching function for call to 'f'", "compile-no-overload"},
           {"no matching function for call to 'f'\na:1:1: note: candidate function not viable: "
            "call to __host__ function from __global__ function",
            "compile-host-call"},
           {"call to 'min' is ambiguous", "compile-ambiguous"},
           {"redefinition of 'f'", "compile-redefinition"},
           {"invalid output constraint '=f' in asm", "compile-asm"},
           {"'tex2D<float, nullptr>' is unavailable: The image/texture API not supported",
            "compile-texture"},
           {"local memory (160000) exceeds limit (65536) in 'k(int*)'", "shared-memory-limit"},
           {"stack frame size (200000) exceeds limit (131056) in 'k()'", "compile-resources"},
           {"no member named 'this_cluster' in namespace 'cg'", "thread-block-cluster"},
           {"reference to __global__ function 'k' in __device__ function", "device-launch"},
           {"'hipblas/hipblas.h' file not found", "not-checked"},
           {"'mpi.h' file not found", "not-checked"},
           {"'mma.h' file not found", "compile-missing-header"},
           {"'mine.h' file not found", "compile-missing-header"},
           {"", "compile-error"},
           {"expected ';'", "compile-error"}}) {
    EXPECT_EQ(id_for("a.cu:1:1: error: " + message), id) << message;
  }
}

TEST(diagnostics, the_compilers_guess_is_left_out) {
  const auto errors = parse_errors("a:1:1: error: unknown '__vadd4'; did you mean '__hadd'?");
  EXPECT_EQ(finding_for(errors.at(0)).message, "unknown '__vadd4'");
}

TEST_F(trees, random_output_always_gives_a_finding_within_its_line) {
  put("src/a.cu", "int caf\xe9;\r\n\n");
  put("out/a.cu", "\xef\xbb\xbf#line 1\nlong x, y;");
  const Words pieces{"a.cu",       ":",   "1", "99999999999",      ": error: ",
                     ": note: ",   "\n",  "'", "' file not found", "In file included from ",
                     "\na.cu:1:9", "\xff"};
  std::mt19937 random(1);
  UserLines lines(root_ / "src", root_ / "out");
  for (int i = 0; i < 3000; ++i) {
    std::string output;
    for (size_t left = random() % 16; left > 0; --left) output += pieces[random() % pieces.size()];
    for (const CompilerError& error : parse_errors(output)) {
      Finding finding = finding_for(error);
      lines.locate(finding, error, "a.cu");
      EXPECT_EQ(finding.message, to_utf8(finding.message));
      EXPECT_LE(finding.column, count_characters(finding.source_line) + 1);
    }
  }
}

TEST_F(trees, line_and_column_are_those_before_porting) {
  put("src/a.cu", "int x;\n  cudaFree(p); oops();\n");
  put("out/a.cu", "#include <hip/hip_runtime.h>\n#line 1\nint x;\n  hipFree(p); oops();\n");
  const Finding finding = located("./a.cu:2:15: error: use of undeclared identifier 'oops'");
  EXPECT_EQ(finding.source_line, "  cudaFree(p); oops();");
  EXPECT_EQ(std::tuple(finding.line, finding.column, finding.length), std::tuple(2U, 16U, 4U));
}

TEST(user_lines, token_is_found_again_after_an_insertion) {
  EXPECT_EQ(original_offset("f(x, x)", "ns::f(x, x)", 9), 5U);
}

TEST_F(trees, error_in_a_compat_header_is_put_on_the_line_that_used_it) {
  for (const char* tree : {"src", "out"}) {
    put(std::string(tree) + "/a.cu", "#include <crosswarp/x.h>\nf<int>();\n");
    put(std::string(tree) + "/crosswarp/x.h", "broken\n");
  }
  const std::string error = "In file included from ./a.cu:1:\n./crosswarp/x.h:1:1: error: no\n";
  EXPECT_EQ(located(error).line, 1U);
  const Finding finding = located(error + "./a.cu:2:1: note: in instantiation of 'f<int>'\n");
  EXPECT_EQ(std::tuple(finding.file, finding.line), std::tuple("a.cu", 2U));
  EXPECT_EQ(finding.message, "no (in crosswarp/x.h:1)");
}

TEST_F(trees, error_in_a_macro_is_put_where_its_name_is_spelled) {
  for (const char* path : {"src/a.cu", "out/a.cu"}) put(path, "#define M(x) body + x\nM(given);\n");
  EXPECT_EQ(located("a.cu:2:1: error: no 'body'\na.cu:1:14: note: expanded from macro 'M'").line,
            1U);
  EXPECT_EQ(located("a.cu:2:3: error: no 'given'\na.cu:1:21: note: expanded from macro 'M'").line,
            2U);
}

TEST_F(trees, folders_are_mapped_into_the_port_and_do_not_shadow_the_systems) {
  for (const char* path : {"src/inc/a.h", "out/inc/a.h", "src/build/config.h", "out/safe/b.h",
                           "out/risky/time.h", "system/time.h"}) {
    put(path, "");
  }
  CheckRequest request{root_ / "src", root_ / "out", {{"a.c", {"safe", "risky"}, {}, {}, false}}};
  request.options.include_folders = {root_ / "src/inc", root_ / "src/build"};
  EXPECT_EQ(join(flags_for_units(request, {root_ / "system"})->at(0).arguments, " "),
            "-x c -D__HIP_PLATFORM_AMD__ -I . -I ./inc -I " + (root_ / "src/build").native() +
                " -I ./safe -iquote ./risky -idirafter ./risky");
}

TEST_F(trees, state_follows_every_header_that_could_be_chosen_and_no_other) {
  put("out/a.cu", "#include NAMED_BY_MACRO\n#if __has_include( <maybe.h> )\n#endif\n");
  put("out/late/x.h", "");
  for (const char* path : {"out/late/x.h", "out/early/x.h", "out/x.h", "out/late/maybe.h"}) {
    const uint64_t before = state();
    put(path, "int x;");
    EXPECT_NE(state(), before) << path;
  }
  const uint64_t before = state();
  put("out/early/unrelated.h", "");
  EXPECT_EQ(state(), before);
}

TEST(check_cache, entries_round_trip_and_any_damage_is_a_miss) {
  const std::string bytes = serialize({~uint64_t{0}, false, {{"./a b.cu"}, {"x.h"}}, "\nread x\n"});
  EXPECT_EQ(serialize(parse_cache_entry(bytes).value_or(CacheEntry{})), bytes);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_FALSE(parse_cache_entry(damaged)) << at;
    EXPECT_FALSE(parse_cache_entry(bytes.substr(0, at))) << at;
  }
}

}  // namespace
}  // namespace crosswarp
