#include "cpu/runs.h"

#include <bit>
#include <cstring>

namespace crosswarp::graph::cpu {
namespace {

template <int64_t Size>
void copy_strided(const void* from, int64_t from_stride, void* to, int64_t to_stride,
                  int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<char*>(to) + i * to_stride * Size,
                static_cast<const char*>(from) + i * from_stride * Size, Size);
  }
}

bool goes_by_words(int64_t offset, int64_t stride) {
  return std::endian::native == std::endian::little && stride == 1 && offset % 2 == 0;
}

}  // namespace

void copy_run(int size_bytes, const void* from, int64_t from_stride, void* to, int64_t to_stride,
              int64_t count) {
  if (from_stride == 1 && to_stride == 1) {
    if (from != to) std::memmove(to, from, count * size_bytes);
    return;
  }
  switch (size_bytes) {
    case 1:
      return copy_strided<1>(from, from_stride, to, to_stride, count);
    case 2:
      return copy_strided<2>(from, from_stride, to, to_stride, count);
    case 4:
      return copy_strided<4>(from, from_stride, to, to_stride, count);
    default:
      return copy_strided<8>(from, from_stride, to, to_stride, count);
  }
}

void unpack_nibbles(const uint8_t* data, int64_t offset, int64_t stride, int64_t count,
                    uint8_t* to) {
  int64_t i = 0;
  for (; goes_by_words(offset, stride) && i + 8 <= count; i += 8) {
    uint64_t word = 0;
    std::memcpy(&word, data + (offset + i) / 2, 4);
    word = (word | word << 16) & 0x0000ffff0000ffff;
    word = (word | word << 8) & 0x00ff00ff00ff00ff;
    word = (word | word << 4) & 0x0f0f0f0f0f0f0f0f;
    std::memcpy(to + i, &word, 8);
  }
  for (; i < count; ++i) {
    const int64_t at = offset + i * stride;
    to[i] = data[at / 2] >> (at % 2 * 4) & 0xf;
  }
}

void pack_nibbles(uint8_t* data, int64_t offset, int64_t stride, int64_t count,
                  const uint8_t* from) {
  int64_t i = 0;
  for (; goes_by_words(offset, stride) && i + 8 <= count; i += 8) {
    uint64_t word = 0;
    std::memcpy(&word, from + i, 8);
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    word |= word >> 16;
    std::memcpy(data + (offset + i) / 2, &word, 4);
  }
  for (; i < count; ++i) {
    const int64_t at = offset + i * stride;
    const int64_t shift = at % 2 * 4;
    data[at / 2] = (data[at / 2] & 0xf0 >> shift) | from[i] << shift;
  }
}

}  // namespace crosswarp::graph::cpu
