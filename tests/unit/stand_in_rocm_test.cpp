#include <elf.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "link_input_properties.h"

namespace crosswarp::stand_in_rocm {
namespace {

ClangLine clang_line_of(std::string_view text, Front front = Front::hipcc) {
  const std::vector<std::string_view> words = split(text, ' ');
  return *read_clang_line(Words(words.begin(), words.end()), front);
}

TEST(hipcc_line, gives_each_input_its_language) {
  EXPECT_EQ(join(clang_line_of("a.cpp -MF d.cpp b.o c.c -xc++ e.cu -oout").words(), " "),
            "-x hip a.cpp -MF d.cpp -x none b.o -x c c.c -x c++ e.cu -o out");
  EXPECT_EQ(join(clang_line_of("a.cpp b.hip", Front::cxx).words(), " "), "a.cpp -x hip b.hip");
}

TEST(hipcc_line, has_the_goal_that_clang_would_have) {
  for (const auto& [text, goal] : {std::pair("a.cu", Goal::link),
                                   {"-lkernels", Goal::link},
                                   {"-Xlinker -E a.o", Goal::link},
                                   {"-c -MD a.cu", Goal::objects},
                                   {"-c -E a.cu", Goal::other},
                                   {"-v", Goal::other},
                                   {"-x c++-header a.h", Goal::other},
                                   {"--genco a.cu", Goal::module},
                                   {"--device-link a.o", Goal::device_link}}) {
    EXPECT_EQ(clang_line_of(text).goal, goal) << text;
  }
}

TEST(hipcc_line, survives_rewriting) {
  const std::vector<std::string_view> pieces =
      split(" | | |-|-x|hip|none|-o|a.hip|b.o|-c|-MF|-Xlinker|--offload-arch=|,|--genco", '|');
  std::mt19937 random(20260101);
  for (int round = 0; round < 1500; ++round) {
    std::string text;
    for (size_t count = random() % 14; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(properties::clang_lines_survive_rewriting(text), "") << text;
  }
}

template <class Record>
std::string elf_record_bytes(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

/// It has so many sections, it says, that their count and their names' index are in the first.
std::string object_that_needs_a_hook() {
  const std::string names("\0.strtab\0hook\0\0\0", 16);
  const uint64_t symbols_offset = sizeof(Elf64_Ehdr) + names.size();
  return elf_record_bytes(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                                     .e_type = ET_REL,
                                     .e_version = EV_CURRENT,
                                     .e_shoff = symbols_offset + sizeof(Elf64_Sym),
                                     .e_shstrndx = SHN_XINDEX}) +
         names + elf_record_bytes(Elf64_Sym{9, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)}) +
         elf_record_bytes(Elf64_Shdr{.sh_size = 3, .sh_link = 1}) +
         elf_record_bytes(Elf64_Shdr{1, SHT_STRTAB, 0, 0, sizeof(Elf64_Ehdr), names.size()}) +
         elf_record_bytes(Elf64_Shdr{0, SHT_SYMTAB, 0, 0, symbols_offset, sizeof(Elf64_Sym), 1});
}

std::string archive_with_a_long_name() {
  const auto header = [](std::string_view name, size_t size) {
    return fmt::format("{:48}{:<10}`\n", name, size);
  };
  return "!<arch>\n" + header("//", 22) + "a_rather_long_name.o/\n" + header("/0", 3) + "odd\n" +
         header("b.o/", 2) + "ab";
}

TEST(link_inputs, are_read) {
  const std::string bytes = object_that_needs_a_hook();
  const ObjectFile object = read_object(bytes).value_or(ObjectFile());
  ASSERT_EQ(object.symbols.size(), 1);
  EXPECT_EQ(object.sections.at(1).name, ".strtab");
  EXPECT_EQ(object.symbols[0].name, "hook");
  EXPECT_FALSE(object.symbols[0].is_defined);

  const std::string archive = archive_with_a_long_name();
  std::string listing;
  for (const ArchiveMember& member : read_archive(archive).value_or(std::vector<ArchiveMember>())) {
    listing += fmt::format("{}={} ", member.name, member.bytes);
  }
  EXPECT_EQ(listing, "a_rather_long_name.o=odd b.o=ab ");
}

TEST(link_inputs, are_read_safely_when_damaged) {
  std::mt19937 random(20260101);
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = round % 2 == 0 ? object_that_needs_a_hook() : archive_with_a_long_name();
    for (int count = 0; count < 4; ++count)
      bytes[random() % bytes.size()] = "\0\1\xff/9"[random() % 5];
    if (round % 5 == 0) bytes.resize(random() % bytes.size());
    ASSERT_EQ(properties::link_inputs_are_read_safely(bytes), "") << round;
  }
}

}  // namespace
}  // namespace crosswarp::stand_in_rocm
