// Clang's offload bundles: a list of entries with ids that name their targets, then the code.
// A compressed bundle wraps a plain one, of which only the list is unpacked.
#include <fmt/core.h>

#include <functional>

#include "base/text.h"
#include "binary/code_tally.h"
#include "binary/unpack.h"

namespace crosswarp::binary {
namespace {

constexpr uint64_t most_bundle_entries = 1024;
constexpr uint64_t longest_bundle_id = 1024;

/// Gives the next bytes of a plain bundle; fewer where it ends.
using NextBytes = std::function<std::string(size_t)>;

/// Returns the bundle's size. Nothing if it is damaged or passes `limit_bytes`.
std::optional<uint64_t> read_bundle_list(const NextBytes& next, uint64_t limit_bytes,
                                         CodeTally& tally) {
  uint64_t list_bytes = plain_bundle_magic.size() + 8;
  const std::string header = next(list_bytes);
  const auto count = value_at<uint64_t>(header, plain_bundle_magic.size());
  if (header.size() < list_bytes || !header.starts_with(plain_bundle_magic) ||
      count > most_bundle_entries) {
    return std::nullopt;
  }
  uint64_t code_end = 0;
  for (uint64_t i = 0; i < count; ++i) {
    const std::string entry = next(24);
    const Extent code{value_at<uint64_t>(entry, 0), value_at<uint64_t>(entry, 8)};
    const auto id_bytes = value_at<uint64_t>(entry, 16);
    if (id_bytes == 0 || id_bytes > longest_bundle_id || !code.fits(limit_bytes)) {
      return std::nullopt;
    }
    const std::string id = next(id_bytes);
    if (id.size() < id_bytes) return std::nullopt;
    if (!id.starts_with("host-")) add_amd_target(id, tally);
    list_bytes += entry.size() + id.size();
    code_end = std::max(code_end, code.end());
  }
  if (list_bytes > limit_bytes) return std::nullopt;
  return std::max(list_bytes, code_end);
}

std::optional<uint64_t> read_plain_bundle(Input& input, Extent rest, CodeTally& tally) {
  uint64_t at = rest.offset;
  const NextBytes next = [&](size_t size_bytes) {
    return std::string(input.read({std::exchange(at, at + size_bytes), size_bytes}));
  };
  return read_bundle_list(next, rest.size_bytes, tally);
}

struct PackedBundleHeader {
  uint16_t version = 0;
  uint16_t method = 0;
  uint64_t header_bytes = 0;
  uint64_t total_bytes = 0;  ///< Version 1 does not state it.
  uint64_t unpacked_bytes = 0;

  bool is_known() const { return header_bytes != 0 && method <= 1; }
};

PackedBundleHeader parse_packed_header(std::string_view bytes) {
  const auto version = value_at<uint16_t>(bytes, 4);
  const auto method = value_at<uint16_t>(bytes, 6);
  switch (version) {
    case 1:
      return {version, method, 20, 0, value_at<uint32_t>(bytes, 8)};
    case 2:
      return {version, method, 24, value_at<uint32_t>(bytes, 8), value_at<uint32_t>(bytes, 12)};
    case 3:
      return {version, method, 32, value_at<uint64_t>(bytes, 8), value_at<uint64_t>(bytes, 16)};
    default:
      return {version, method};
  }
}

std::optional<uint64_t> read_packed_bundle(Input& input, Extent rest,
                                           const PackedBundleHeader& header, CodeTally& tally) {
  const uint64_t total_bytes = header.version == 1 ? rest.size_bytes : header.total_bytes;
  if (total_bytes < header.header_bytes || total_bytes > rest.size_bytes) return std::nullopt;
  Unpacker unpacker(header.method == 0 ? Unpacker::Method::zlib : Unpacker::Method::zstd, input,
                    {rest.offset + header.header_bytes, total_bytes - header.header_bytes});
  const NextBytes next = [&](size_t size_bytes) { return unpacker.read(size_bytes); };
  if (!read_bundle_list(next, header.unpacked_bytes, tally)) return std::nullopt;
  if (header.version != 1 || tally.is_done()) return total_bytes;
  const std::optional<uint64_t> end = unpacker.skip_to_end(header.unpacked_bytes);
  if (!end) return std::nullopt;
  return *end - rest.offset;
}

}  // namespace

void add_amd_target(std::string_view id, CodeTally& tally) {
  // The number of dashes before the target differs between releases of clang.
  const size_t at = std::min(id.find("-gfx"), id.find("-amdgcnspirv"));
  const Result<GpuTarget> target = parse_gpu_target(at < id.size() ? id.substr(at + 1) : "");
  if (!target) {
    tally.add_unread(fmt::format("it has code for the unknown target {}", to_utf8(id)));
    return;
  }
  tally.add(
      {target->processor.starts_with("gfx") ? CodeKind::code_object : CodeKind::spirv, *target});
}

void read_offload_bundles(Input& input, Extent extent, CodeTally& tally) {
  for (uint64_t at = extent.offset; !tally.is_done();) {
    at = skip_padding(input, {at, extent.end() - at});
    if (at == extent.end()) return;
    const Extent rest{at, extent.end() - at};
    std::optional<uint64_t> size_bytes;
    if (const std::string_view start = input.read({at, 32});
        start.starts_with(packed_bundle_magic)) {
      const PackedBundleHeader header = parse_packed_header(start);
      if (!header.is_known() && header.version != 0) {
        tally.add_unread(
            fmt::format("it has a bundle compressed in an unknown way (version {}, method {})",
                        header.version, header.method));
        return;
      }
      size_bytes = read_packed_bundle(input, rest, header, tally);
    } else {
      size_bytes = read_plain_bundle(input, rest, tally);
    }
    if (!size_bytes) {
      tally.add_damage(fmt::format("the offload bundle at offset {} is damaged or cut short", at));
      return;
    }
    at += *size_bytes;
  }
}

}  // namespace crosswarp::binary
