// NVIDIA's fatbins: a run of containers, each a header and a run of entries. An entry's header
// says what its code is for. Small entries are unpacked, to leave out those with no kernel.
#include <fmt/core.h>

#include "base/text.h"
#include "binary/code_tally.h"
#include "binary/unpack.h"

namespace crosswarp::binary {
namespace {

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entries_bytes;
};

struct FatbinEntry {
  enum Flag : uint32_t {
    lz4 = 0x2000,
    zstd = 0x8000,
    this_architecture_only = 0x100000,
    this_family_only = 0x200000,
  };

  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t payload_bytes;
  uint32_t packed_bytes;
  uint32_t unused_at_20;
  uint16_t minor;
  uint16_t major;
  uint32_t sm;
  uint64_t unused_at_32;
  uint64_t flags;
  uint64_t unused_at_48;
  uint64_t unpacked_bytes;

  bool has(Flag flag) const { return (flags & flag) != 0; }
};
static_assert(sizeof(FatbinEntry) == 64);

/// The cubin that nvcc's link step adds is smaller than this.
constexpr uint64_t link_cubin_bytes = 4 << 10;

/// A source with variables and no kernel gives larger ones. Past this, a kernel is assumed.
constexpr uint64_t largest_examined_bytes = 32 << 10;

std::optional<CodeKind> kind_of_entry(const FatbinEntry& entry) {
  switch (entry.kind) {
    case 1:
      return CodeKind::ptx;
    case 2:
      return CodeKind::cubin;
    case 8:
      return CodeKind::lto_ir;
    default:
      return std::nullopt;
  }
}

/// Nothing if the code is large, or cannot be unpacked.
std::optional<std::string> small_payload(Input& input, const FatbinEntry& entry, uint64_t offset) {
  if (std::max(entry.payload_bytes, entry.unpacked_bytes) > largest_examined_bytes) {
    return std::nullopt;
  }
  const std::string_view payload = input.read({offset, entry.payload_bytes});
  const std::string_view packed = payload.substr(0, entry.packed_bytes);
  if (entry.has(FatbinEntry::zstd)) return unpack_zstd_frame(packed, entry.unpacked_bytes);
  if (entry.has(FatbinEntry::lz4)) return unpack_lz4_block(packed, entry.unpacked_bytes);
  if (entry.packed_bytes != 0) return std::nullopt;
  return std::string(payload);
}

bool is_known_to_lack_kernels(CodeKind kind, std::string_view code) {
  if (kind == CodeKind::ptx) return contains(code, ".address_size") && !contains(code, ".entry");
  const bool is_legible = code.size() < link_cubin_bytes || contains(code, ".nv.callgraph");
  return kind == CodeKind::cubin && is_legible && !contains(code, ".text.");
}

void add_fatbin_entry(Input& input, const FatbinEntry& entry, uint64_t payload_at,
                      CodeTally& tally) {
  const std::optional<CodeKind> kind = kind_of_entry(entry);
  if (!kind) {
    tally.add_unread(fmt::format("it has fatbin entries of the unknown kind {}", entry.kind));
    return;
  }
  const std::optional<std::string> code = small_payload(input, entry, payload_at);
  if (code && is_known_to_lack_kernels(*kind, *code)) return;
  CodeTarget target{.kind = *kind, .target = {.sm = entry.sm}};
  if (entry.has(FatbinEntry::this_architecture_only)) target.target.suffix = 'a';
  if (entry.has(FatbinEntry::this_family_only)) target.target.suffix = 'f';
  if (*kind == CodeKind::ptx) target.ptx_isa = entry.major * 100U + entry.minor;
  tally.add(target);
}

/// False if an entry does not fit.
bool read_fatbin_entries(Input& input, Extent entries, CodeTally& tally) {
  for (uint64_t at = entries.offset; at < entries.end() && !tally.is_done();) {
    const auto entry = value_at<FatbinEntry>(input.read({at, sizeof(FatbinEntry)}), 0);
    const Extent payload{at + entry.header_bytes, entry.payload_bytes};
    if (entry.header_bytes < sizeof entry || !payload.fits(entries.end())) return false;
    add_fatbin_entry(input, entry, payload.offset, tally);
    at = payload.end();
  }
  return true;
}

}  // namespace

void read_fatbins(Input& input, Extent extent, CodeTally& tally) {
  for (uint64_t at = extent.offset; !tally.is_done();) {
    at = skip_padding(input, {at, extent.end() - at});
    if (at == extent.end()) return;
    const std::string_view start = input.read({at, sizeof(FatbinHeader)});
    const auto header = value_at<FatbinHeader>(start, 0);
    const bool has_header = start.starts_with(fatbin_magic) && header.header_bytes >= sizeof header;
    if (has_header && header.version != 1) {
      tally.add_unread(fmt::format("it has a fatbin of the unknown version {}", header.version));
      return;
    }
    const Extent entries{at + header.header_bytes, header.entries_bytes};
    if (!has_header || !entries.fits(extent.end()) || !read_fatbin_entries(input, entries, tally)) {
      tally.add_damage(fmt::format("the fatbin at offset {} is damaged or cut short", at));
      return;
    }
    at = entries.end();
  }
}

}  // namespace crosswarp::binary
