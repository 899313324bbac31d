#include <gtest/gtest.h>

#include <random>

#include "base/resources.h"
#include "port/ptx/syntax.h"
#include "ptx/ptx_properties.h"
#include "thorough.h"

namespace crosswarp::properties {
namespace {

TEST(any_ptx, is_translated_or_reported) {
  const std::vector<std::string_view> heads = split(
      "add.u32 mul.wide.u16 mov.b64 mov.b32 mov.v2.b32 ld.v2.b32 st.shared.u8 atom.cas.b32 "
      "red.add.f16x2 "
      "setp.lt.and.f32 set.eq.u32.f16x2 cvt.rn.f16x2.f32 cvt.u8.s64 shfl.up.b32 vadd4.u32.u32.u32 "
      "vmad.s32.s32.s32 cp.async.ca.shared.global ldmatrix.m8n8.x2.b16 bra exit bar.sync .reg.pred "
      ".reg.v2.b32 mma.m16n8k8.row.col.f32.f16.f16.f32 L: { } @p @!",
      ' ');
  const std::vector<std::string_view> operands = split(
      "%0 %0 %0 %1 %2 %3 %4 %5 %9 p p L _ 1 -1 1/0 1<<%4 0f3f800000 1.5 [%2+4] [%0] {%0,%0} {%3,_} "
      "%0|p !p %0.b1 %%laneid ( */ /* t<3> \"",
      ' ');
  std::mt19937 random(20260101);
  for (unsigned round = 0; round < rounds(3000); ++round) {
    std::string text = ".reg .pred p;";
    for (size_t statements = 1 + random() % 2; statements > 0; --statements) {
      text += heads[random() % heads.size()];
      const size_t count = random() % 5;
      for (size_t i = 0; i < count; ++i)
        text.append(i == 0 ? " " : ", ").append(operands[random() % operands.size()]);
      text += ";";
    }
    ASSERT_EQ(ptx_is_translated_or_reported(text), "") << text;
  }
}

TEST(any_ptx, is_parsed_in_bounded_depth) {
  for (const char* piece : {"(", "-", "{", "[", "1+", "1?1:", "{1,"}) {
    std::string text = "mov.b32 %0, ";
    for (int i = 0; i < 100'000; ++i) text += piece;
    EXPECT_FALSE(ptx::parse(text + "1;")) << piece;
  }
}

TEST(the_ptx_table, names_only_headers_that_exist) {
  for_each_row(resource("data/ptx.tsv"), [](Row row) {
    for (const std::string_view header : split(row[4], ','))
      EXPECT_TRUE(header.empty() || !compat_header_text(header).empty()) << row[0];
  });
}

}  // namespace
}  // namespace crosswarp::properties
