// ld.so.cache is a header, entries of 24 bytes, strings, and extensions that name the
// glibc-hwcaps subfolders. Up to glibc 2.31, a table in an older format comes first.
#include "binary/library_cache.h"

#include <elf.h>
#include <fmt/core.h>

namespace crosswarp::binary {
namespace {

struct RawCacheEntry {
  uint32_t flags;
  uint32_t name_at;
  uint32_t path_at;
  uint32_t unused;
  uint64_t hwcap;
};

/// The offsets of the subfolders' names, four bytes each.
std::string_view hwcaps_names_in_cache(std::string_view file, uint64_t extensions_at) {
  constexpr uint32_t extensions_magic = 0xeaa42174;
  constexpr uint32_t hwcaps_tag = 1;
  if (value_at<uint32_t>(file, extensions_at) != extensions_magic) return {};
  const uint64_t count = value_at<uint32_t>(file, extensions_at + 4);
  const std::string_view list = part_of(file, {extensions_at + 8, count * 16});
  for (size_t at = 0; at < list.size(); at += 16) {
    if (value_at<uint32_t>(list, at) == hwcaps_tag) {
      return part_of(file, {value_at<uint32_t>(list, at + 8), value_at<uint32_t>(list, at + 12)});
    }
  }
  return {};
}

}  // namespace

bool CacheEntry::is_for(const Machine& machine) const {
  switch (machine.number) {
    case EM_X86_64:
      return flags == (machine.is_64_bit ? 0x0303 : 0x0803);
    case EM_AARCH64:
      return flags == 0x0a03;
    case EM_PPC64:
      return flags == 0x0503;
    case EM_RISCV:
      return flags == 0x1003;
    default:
      return flags == 0x0003 || flags == 0x0001;
  }
}

Result<std::vector<CacheEntry>> parse_library_cache(std::string_view bytes, std::string_view name) {
  constexpr uint64_t header_bytes = 48;
  constexpr size_t longest_path_bytes = 4096;
  const Error damaged{fmt::format("{} is damaged, or in an unknown format", name),
                      "rebuild it with `sudo ldconfig`"};
  std::string_view cache = bytes;
  if (bytes.starts_with("ld.so-1.7.0")) {
    const uint64_t old_end = 16 + uint64_t{value_at<uint32_t>(bytes, 12)} * 12;
    cache = part_of(bytes, {(old_end + 7) / 8 * 8, UINT64_MAX});
  }
  const Extent table{header_bytes, value_at<uint32_t>(cache, 20) * sizeof(RawCacheEntry)};
  if (!cache.starts_with("glibc-ld.so.cache1.1") || !table.fits(cache.size())) return damaged;
  const std::string_view hwcaps_names = hwcaps_names_in_cache(bytes, value_at<uint32_t>(cache, 32));
  const auto text = [&](uint32_t offset) {
    return std::string(string_at(part_of(cache, {offset, longest_path_bytes}), 0).value_or(""));
  };
  std::vector<CacheEntry> entries;
  for (uint64_t at = table.offset; at < table.end(); at += sizeof(RawCacheEntry)) {
    const auto raw = value_at<RawCacheEntry>(cache, at);
    CacheEntry entry{text(raw.name_at), text(raw.path_at), raw.flags};
    if (entry.name.empty() || entry.path.empty()) return damaged;
    if (raw.hwcap >> 62 == 1) {
      const Extent slot{(raw.hwcap & UINT32_MAX) * 4, 4};
      if (!slot.fits(hwcaps_names.size())) continue;
      entry.hwcaps = text(value_at<uint32_t>(hwcaps_names, slot.offset));
    } else {
      entry.legacy_hwcap = raw.hwcap;
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace crosswarp::binary
