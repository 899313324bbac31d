// Writes fatbins and offload bundles, in the forms that no compiler at hand produces too.
#pragma once

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "binary/elf_writer.h"

namespace crosswarp::written {

enum class Packing : uint8_t { none, lz4, zlib, zstd };

inline std::string packed(const std::string& bytes, Packing packing) {
  std::string out(bytes.size() + 1024, '\0');
  uLongf size = out.size();
  if (packing == Packing::none) return bytes;
  if (packing == Packing::lz4) {
    size = LZ4_compress_default(bytes.data(), out.data(), bytes.size(), out.size());
  } else if (packing == Packing::zstd) {
    size = ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1);
  } else {
    compress(reinterpret_cast<Bytef*>(out.data()), &size,
             reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  return out.substr(0, size);
}

struct Piece {
  uint16_t kind;
  uint32_t sm;
  std::string code;
  Packing packing = Packing::none;
  uint64_t flags = 0;
};

/// Any PTX in it is of ISA 8.7.
inline std::string fatbin_of(const std::vector<Piece>& pieces) {
  std::string entries;
  for (const Piece& piece : pieces) {
    std::string payload = packed(piece.code, piece.packing);
    std::string header(72, '\0');
    if (piece.packing != Packing::none) {
      overwrite(header, 16, static_cast<uint32_t>(payload.size()));
      overwrite(header, 56, uint64_t{piece.code.size()});
    }
    payload.resize((payload.size() + 7) / 8 * 8);
    header.replace(0, 16, bytes_of(piece.kind, uint16_t{0x101}, uint32_t{72}, payload.size()));
    header.replace(24, 8, bytes_of(uint16_t{7}, uint16_t{8}, piece.sm));
    overwrite(header, 40,
              piece.flags | (piece.packing == Packing::lz4 ? 0x2000 : 0) |
                  (piece.packing == Packing::zstd ? 0x8000 : 0));
    entries += header + payload;
  }
  return bytes_of(uint32_t{0xba55ed50}, uint16_t{1}, uint16_t{16}, entries.size()) + entries;
}

/// Every entry has the same `code`.
inline std::string bundle_of(const std::vector<std::string>& ids,
                             const std::string& code = "code") {
  constexpr uint64_t code_at = 512;
  std::string bundle = "__CLANG_OFFLOAD_BUNDLE__" + bytes_of(ids.size());
  for (const std::string& id : ids) bundle += bytes_of(code_at, code.size(), id.size()) + id;
  bundle.resize(code_at);
  return bundle + code;
}

inline std::string compressed_bundle(const std::string& bundle, uint16_t version, Packing packing) {
  const std::string body = packed(bundle, packing);
  const auto size = static_cast<uint32_t>(bundle.size());
  const std::string sizes = version == 1   ? bytes_of(size)
                            : version == 2 ? bytes_of(static_cast<uint32_t>(24 + body.size()), size)
                                           : bytes_of(32 + body.size(), bundle.size());
  return "CCOB" + bytes_of(version, uint16_t{packing == Packing::zstd}) + sizes +
         bytes_of(uint64_t{0}) + body;
}

}  // namespace crosswarp::written
