#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "binary/binary_properties.h"
#include "binary/container_writer.h"

namespace crosswarp::binary {
namespace {

using written::Packing;

constexpr const char* kernel_cubin = ".shstrtab .nv.callgraph .text.kernel";
constexpr const char* gfx90a_id = "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+";

written::Elf rich_library() {
  return {.soname = "librich.so.1",
          .needed = {"libm.so.6"},
          .runpath = "$ORIGIN",
          .versions = {"V1", "V2"},
          .needs = {{"libm.so.6", "GLIBC_2.29"}},
          .definitions = {{"old", "V2", true}, {"plain"}, {"current", "V2"}},
          .references = {{"exp", 0, false, true}, {"maybe", -1, true}},
          .sections = {{".nv_fatbin", written::fatbin_of({{2, 80, kernel_cubin, Packing::zstd},
                                                          {1, 90, ".entry k", Packing::lz4}})},
                       {".hip_fatbin", written::compressed_bundle(written::bundle_of({gfx90a_id}),
                                                                  1, Packing::zlib) +
                                           written::bundle_of({gfx90a_id})}}};
}

std::string code_in(const std::map<std::string, std::string>& sections) {
  const std::string image = written::image_of({.sections = sections});
  const GpuCode code = read_gpu_code(**ElfFile::of_bytes(image, "file"));
  std::vector<std::string> words;
  words.reserve(code.targets.size() + 1);
  for (const auto& [target, count] : code.targets) {
    words.push_back(fmt::format("{}*{}", target.name(), count));
  }
  if (!code.unread.empty()) words.emplace_back(code.is_damaged ? "damaged" : "unread");
  return join(words, " ");
}

bool runs(CodeKind kind, std::string_view built, std::string_view gpu) {
  return suits({kind, *parse_gpu_target(built)}, *parse_gpu_target(gpu));
}

TEST(elf_file, lists_definitions_through_either_hash_table) {
  for (const bool has_gnu_hash : {true, false}) {
    written::Elf library = rich_library();
    library.has_gnu_hash = has_gnu_hash;
    const std::string image = written::image_of(library);
    const std::shared_ptr<const ElfFile> file = *ElfFile::of_bytes(image, "file");
    std::set<std::string> names;
    file->symbols().for_each_definition([&](const SymbolDefinition& each) {
      return names.insert(fmt::format("{}@{}", each.name, each.version)).second;
    });
    EXPECT_EQ(names, (std::set<std::string>{"current@V2", "old@V2", "plain@"}));
    EXPECT_TRUE(file->symbols().defines_prefix("cur"));
    EXPECT_FALSE(file->symbols().defines_prefix("exp"));
  }
}

TEST(elf_file, is_refused_when_cut_within_a_segment_and_read_when_cut_after) {
  const std::string image = written::image_of(rich_library());
  const size_t loaded_bytes = value_at<Elf64_Phdr>(image, sizeof(Elf64_Ehdr)).p_filesz;
  for (size_t size = 0; size < image.size(); ++size) {
    const auto file = ElfFile::of_bytes(std::string_view(image).substr(0, size), "file");
    ASSERT_EQ(static_cast<bool>(file), size >= loaded_bytes) << size;
    if (file) {
      ASSERT_FALSE(read_gpu_code(**file).unread.empty()) << size;
    } else if (size >= sizeof(Elf64_Ehdr)) {
      ASSERT_TRUE(contains(file.error().message, "cut short")) << file.error().message;
    }
  }
}

TEST(elf_file, is_refused_past_the_stated_limits) {
  const auto is_read = [](const written::Elf& elf) {
    const std::string image = written::image_of(elf);
    return static_cast<bool>(ElfFile::of_bytes(image, "file"));
  };
  EXPECT_TRUE(is_read({.needed = {2048, "libx.so"}, .rpath = std::string(2047, ':')}));
  EXPECT_FALSE(is_read({.needed = {2049, "libx.so"}}));
  EXPECT_FALSE(is_read({.runpath = std::string(2048, ':')}));
}

TEST(fatbin, leaves_out_pieces_with_no_kernel_however_they_are_packed) {
  for (const Packing packing : {Packing::none, Packing::lz4, Packing::zstd}) {
    const std::string variables_only = ".nv.callgraph" + std::string(9000, 'v');
    const std::string fatbins =
        written::fatbin_of({{2, 75, ".shstrtab", packing}}) + written::fatbin_of({}) +
        std::string(24, '\0') +
        written::fatbin_of({{2, 80, variables_only, packing},
                            {1, 80, ".address_size 64", packing},
                            {2, 90, kernel_cubin, packing, 0x100000},
                            {1, 100, ".address_size 64 .entry k", packing, 0x200000}});
    EXPECT_EQ(code_in({{".nv_fatbin", fatbins}}), "sm_90a*1 compute_100f*1");
  }
}

TEST(fatbin, keeps_what_came_before_damage_and_tells_it_from_a_newer_format) {
  const std::string whole = written::fatbin_of({{2, 80, kernel_cubin}});
  EXPECT_EQ(code_in({{".nv_fatbin", whole + whole.substr(0, whole.size() - 1)}}),
            "sm_80*1 damaged");
  EXPECT_EQ(code_in({{".nv_fatbin", whole + written::fatbin_of({{99, 90, "new"}})}}),
            "sm_80*1 unread");
  EXPECT_EQ(code_in({{"__nv_relfatbin", whole}}), "");
}

TEST(offload_bundle, is_stepped_over_by_size_in_every_version_and_method) {
  const std::string decoy = written::bundle_of({"hipv4-amdgcn-amd-amdhsa--gfx1100"}) + "CCOB";
  const std::string plain = written::bundle_of({"host-x86_64-unknown-linux--", gfx90a_id}, decoy);
  std::string section = plain;
  for (const uint16_t version : {1, 2, 3}) {
    for (const Packing packing : {Packing::zlib, Packing::zstd}) {
      section.resize((section.size() + 4095) / 4096 * 4096);
      section += written::compressed_bundle(plain, version, packing);
    }
  }
  EXPECT_EQ(code_in({{".hip_fatbin", section + '\0'}}), "gfx90a:xnack+*7");
  section.resize(section.size() - 1);
  EXPECT_EQ(code_in({{".hip_fatbin", section}}), "gfx90a:xnack+*6 damaged");
  EXPECT_EQ(code_in({{".hip_fatbin", written::compressed_bundle(plain, 4, Packing::zstd)}}),
            "unread");
}

TEST(offload_bundle, has_ids_of_old_and_new_compilers) {
  const std::string bundle = written::bundle_of({"hip-amdgcn-amd-amdhsa-gfx906",
                                                 "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic",
                                                 "hip-spirv64-amd-amdhsa--amdgcnspirv"});
  EXPECT_EQ(code_in({{".hip_fatbin", bundle}}), "gfx10-3-generic*1 gfx906*1 amdgcnspirv*1");
  EXPECT_EQ(code_in({{".hipFatBinSegment", "HIPK"}}), "unread");
}

TEST(gpu_target, of_nvidia_suits_by_kind_and_suffix) {
  EXPECT_TRUE(runs(CodeKind::cubin, "sm_80", "sm_89"));
  EXPECT_FALSE(runs(CodeKind::cubin, "sm_86", "sm_80"));
  EXPECT_FALSE(runs(CodeKind::cubin, "sm_80", "sm_90"));
  EXPECT_FALSE(runs(CodeKind::cubin, "sm_80", "sm_87"));
  EXPECT_TRUE(runs(CodeKind::ptx, "sm_80", "sm_120"));
  EXPECT_FALSE(runs(CodeKind::ptx, "sm_90", "sm_89"));
  for (const CodeKind kind : {CodeKind::cubin, CodeKind::ptx}) {
    EXPECT_TRUE(runs(kind, "sm_100a", "sm_100"));
    EXPECT_FALSE(runs(kind, "sm_100a", "sm_103"));
    EXPECT_TRUE(runs(kind, "sm_100f", "sm_103"));
    EXPECT_FALSE(runs(kind, "sm_100f", "sm_120"));
  }
  EXPECT_FALSE(runs(CodeKind::lto_ir, "sm_90", "sm_90"));
}

TEST(gpu_target, of_amd_suits_by_processor_and_stated_features) {
  const CodeKind kind = CodeKind::code_object;
  EXPECT_FALSE(runs(kind, "gfx90a", "gfx942"));
  EXPECT_TRUE(runs(kind, "gfx90a", "gfx90a:xnack+"));
  EXPECT_TRUE(runs(kind, "gfx90a:xnack-", "gfx90a:sramecc+"));
  EXPECT_FALSE(runs(kind, "gfx90a:xnack-", "gfx90a:xnack+"));
  EXPECT_FALSE(runs(kind, "gfx90a:sramecc-", "gfx90a:xnack-:sramecc+"));
  EXPECT_TRUE(runs(kind, "gfx11-generic", "gfx1151"));
  EXPECT_FALSE(runs(kind, "gfx9-generic", "gfx90a"));
  EXPECT_TRUE(runs(CodeKind::spirv, "amdgcnspirv", "gfx1201"));
  EXPECT_FALSE(runs(CodeKind::spirv, "amdgcnspirv", "sm_90"));
}

TEST(gpu_target, is_refused_when_malformed) {
  for (const char* text :
       {"", "sm_", "sm_9", "sm_90b", "90", "gfx", "gfx9", "gfx90a:xnack", "h100"}) {
    EXPECT_FALSE(parse_gpu_target(text)) << text;
  }
  EXPECT_EQ(processor_of_gfx_version("9.0.10"), "gfx90a");
  EXPECT_EQ(gfx_version_of_processor("gfx1030"), "10.3.0");
  EXPECT_EQ(processor_of_gfx_version("10.3"), std::nullopt);
}

TEST(driver_floors, compare_as_numbers) {
  EXPECT_GT(compare_dotted("525.105.17", "525.60.13"), 0);
  EXPECT_EQ(newest_runtime_for_driver("580.65.05"), 12U);
  EXPECT_EQ(driver_floor_for_ptx(807).value_or(PtxFloor{}).driver, "570");
  EXPECT_EQ(driver_floor_for_ptx(604).value_or(PtxFloor{}).driver, "450");
  EXPECT_FALSE(driver_floor_for_ptx(2000));
}

TEST(binaries, are_read_safely_when_damaged_at_random) {
  const written::Elf library = rich_library();
  const std::vector<std::string> originals = {written::image_of(library),
                                              library.sections.at(".nv_fatbin"),
                                              library.sections.at(".hip_fatbin")};
  std::mt19937 random(20260102);
  for (size_t round = 0; round < 6000; ++round) {
    std::string bytes = originals[round % originals.size()];
    for (size_t count = 1 + random() % 6; count > 0; --count) {
      const size_t width = 1 + random() % 8;
      bytes.replace(random() % (bytes.size() - width), width, width,
                    static_cast<char>(random() % 2 == 0 ? random() : 0xff));
    }
    ASSERT_EQ(properties::binaries_are_read_safely(bytes), "") << round;
  }
}

}  // namespace
}  // namespace crosswarp::binary
