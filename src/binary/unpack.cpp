#include "binary/unpack.h"

#include <lz4.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <span>

namespace crosswarp::binary {

class Unpacker::Decoder {
 public:
  /// Damage shows as no progress.
  struct Progress {
    size_t consumed_bytes = 0;
    size_t produced_bytes = 0;
    bool has_ended = false;
  };

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  virtual Progress decode(std::string_view packed, std::span<char> out) = 0;
};

namespace {

using ZstdContext = std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)>;

class ZstdDecoder : public Unpacker::Decoder {
 public:
  Progress decode(std::string_view packed, std::span<char> out) override {
    if (!context_) return {};
    ZSTD_inBuffer from{packed.data(), packed.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) == 0) return {from.pos, to.pos, status == 0};
    context_.reset();
    return {};
  }

 private:
  ZstdContext context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class ZlibDecoder : public Unpacker::Decoder {
 public:
  ZlibDecoder() { inflateInit(&stream_); }
  ~ZlibDecoder() override { inflateEnd(&stream_); }

  Progress decode(std::string_view packed, std::span<char> out) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = packed.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) return {};
    return {packed.size() - stream_.avail_in, out.size() - stream_.avail_out,
            status == Z_STREAM_END};
  }

 private:
  z_stream stream_{};
};

}  // namespace

std::optional<std::string> unpack_lz4_block(std::string_view packed, size_t size_bytes) {
  std::string bytes(size_bytes, '\0');
  const int count = LZ4_decompress_safe(
      packed.data(), bytes.data(), static_cast<int>(packed.size()), static_cast<int>(bytes.size()));
  if (count < 0) return std::nullopt;
  bytes.resize(count);
  return bytes;
}

std::optional<std::string> unpack_zstd_frame(std::string_view packed, size_t size_bytes) {
  // Making a context costs more than unpacking a small frame.
  thread_local const ZstdContext context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) return std::nullopt;
  std::string bytes(size_bytes, '\0');
  const size_t count =
      ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), packed.data(), packed.size());
  if (ZSTD_isError(count) != 0) return std::nullopt;
  bytes.resize(count);
  return bytes;
}

Unpacker::Unpacker(Method method, Input& input, Extent packed) : input_(input), rest_(packed) {
  if (method == Method::zlib) {
    decoder_ = std::make_unique<ZlibDecoder>();
  } else {
    decoder_ = std::make_unique<ZstdDecoder>();
  }
}

Unpacker::~Unpacker() = default;

std::string Unpacker::read(size_t size_bytes) {
  constexpr uint64_t piece_bytes = 16 << 10;
  std::string bytes(size_bytes, '\0');
  size_t filled = 0;
  while (filled < size_bytes && !has_ended_) {
    const Decoder::Progress step =
        decoder_->decode(input_.read({rest_.offset, std::min(rest_.size_bytes, piece_bytes)}),
                         std::span(bytes).subspan(filled));
    rest_ = {rest_.offset + step.consumed_bytes, rest_.size_bytes - step.consumed_bytes};
    filled += step.produced_bytes;
    has_ended_ = step.has_ended;
    if (step.consumed_bytes == 0 && step.produced_bytes == 0) break;
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<uint64_t> Unpacker::skip_to_end(uint64_t limit_bytes) {
  constexpr size_t piece_bytes = 128 << 10;
  for (uint64_t total = 0; !has_ended_ && total <= limit_bytes; total += piece_bytes) {
    if (read(piece_bytes).size() < piece_bytes) break;
  }
  if (!has_ended_) return std::nullopt;
  return rest_.offset;
}

}  // namespace crosswarp::binary
