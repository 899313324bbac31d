#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "binary/input.h"

namespace crosswarp::binary {

/// Each unpacks a small piece in one go. Nothing if it is damaged or exceeds `size_bytes`.
std::optional<std::string> unpack_lz4_block(std::string_view packed, size_t size_bytes);
std::optional<std::string> unpack_zstd_frame(std::string_view packed, size_t size_bytes);

/// Unpacks a stream from its front, only as far as it is asked to.
class Unpacker {
 public:
  enum class Method : uint8_t { zlib, zstd };
  class Decoder;

  Unpacker(Method method, Input& input, Extent packed);
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker();

  /// The next bytes; fewer than asked for if the stream ends or is damaged.
  std::string read(size_t size_bytes);

  /// Unpacks the rest, if that is at most `limit_bytes`, and returns the offset after the stream.
  std::optional<uint64_t> skip_to_end(uint64_t limit_bytes);

 private:
  std::unique_ptr<Decoder> decoder_;
  Input& input_;
  Extent rest_;
  bool has_ended_ = false;
};

}  // namespace crosswarp::binary
