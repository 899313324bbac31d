// SHA-256, as FIPS 180-4 defines it. It only tells two builds of a library apart.

#include <array>
#include <bit>
#include <cmath>
#include <fstream>

#include "packages/folders.h"
#include "packages/package.h"

namespace crosswarp::packages {
namespace {

constexpr size_t sha_block_bytes = 64;
using ShaState = std::array<uint32_t, 8>;

/// The first 32 bits of the fraction of a root of each of the first primes.
template <size_t count>
std::array<uint32_t, count> prime_root_fractions(double (*root)(double)) {
  std::array<uint32_t, count> words{};
  unsigned number = 1;
  for (uint32_t& word : words) {
    for (bool is_prime = false; !is_prime;) {
      ++number;
      is_prime = true;
      for (unsigned by = 2; by * by <= number; ++by) is_prime &= number % by != 0;
    }
    word = static_cast<uint32_t>(std::ldexp(std::fmod(root(number), 1.0), 32));
  }
  return words;
}

void add_block(ShaState& state, const char* block) {
  static const auto constants = prime_root_fractions<64>(std::cbrt);
  std::array<uint32_t, 64> w{};
  for (size_t i = 0; i < sha_block_bytes; ++i) {
    w[i / 4] = w[i / 4] << 8 | static_cast<unsigned char>(block[i]);
  }
  for (size_t i = 16; i < w.size(); ++i) {
    const uint32_t s0 = std::rotr(w[i - 15], 7) ^ std::rotr(w[i - 15], 18) ^ w[i - 15] >> 3;
    const uint32_t s1 = std::rotr(w[i - 2], 17) ^ std::rotr(w[i - 2], 19) ^ w[i - 2] >> 10;
    w[i] = w[i - 16] + s0 + w[i - 7] + s1;
  }
  ShaState now = state;
  for (size_t i = 0; i < w.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = now;
    const uint32_t t1 = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) +
                        ((e & f) ^ (~e & g)) + constants[i] + w[i];
    const uint32_t t2 =
        (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    now = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += now[i];
}

std::string url_safe_base64(const ShaState& state) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string text;
  uint64_t pending = 0;
  unsigned bits = 0;
  for (const uint32_t word : state) {
    pending = pending << 32 | word;
    for (bits += 32; bits >= 6; bits -= 6) text += digits[pending >> (bits - 6) & 63];
  }
  return text + digits[pending << (6 - bits) & 63];
}

}  // namespace

Result<std::string> record_hash(const fs::path& path) {
  if (!is_file(path)) return file_error("read", path.native(), ENOENT);
  std::ifstream file(path, std::ios::binary);
  ShaState state = prime_root_fractions<8>(std::sqrt);
  std::string piece(size_t{256} << 10, '\0');
  uint64_t size_bytes = 0;
  for (bool is_last = false; !is_last;) {
    is_last = !file.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    size_bytes += file.gcount();
    if (is_last) {
      if (!file.eof()) return file_error("read", path.native(), errno);
      piece.resize(file.gcount());
      piece += '\x80';
      while (piece.size() % sha_block_bytes != sha_block_bytes - 8) piece += '\0';
      for (int shift = 56; shift >= 0; shift -= 8)
        piece += static_cast<char>(size_bytes * 8 >> shift);
    }
    for (size_t at = 0; at < piece.size(); at += sha_block_bytes) add_block(state, &piece[at]);
  }
  return url_safe_base64(state);
}

}  // namespace crosswarp::packages
