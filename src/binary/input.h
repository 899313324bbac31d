#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace crosswarp::binary {

/// What makes two paths the same file.
struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

/// A run of bytes in a file.
struct Extent {
  uint64_t offset = 0;
  uint64_t size_bytes = 0;

  uint64_t end() const { return offset + size_bytes; }

  /// Whether it ends at or before `limit`, with no overflow.
  bool fits(uint64_t limit) const { return offset <= limit && size_bytes <= limit - offset; }
};

/// Bytes that are read piece by piece, so that a huge file costs no memory.
class Input {
 public:
  /// Refuses anything but a regular file, and never blocks.
  static Result<Input> open(const std::string& path);

  /// `bytes` must outlive it.
  static Input of_bytes(std::string_view bytes, std::string name);

  const std::string& name() const { return name_; }
  uint64_t size_bytes() const { return size_bytes_; }
  FileId id() const { return id_; }
  int descriptor() const { return file_.get(); }

  /// As much of `extent` as exists. The view lasts until the next call.
  std::string_view read(Extent extent);

 private:
  Input() = default;

  std::string name_;
  uint64_t size_bytes_ = 0;
  FileId id_;
  Descriptor file_;
  std::string_view memory_;
  std::string window_;
  uint64_t window_offset_ = 0;
};

/// The little-endian integer or record at `offset`; zero if `bytes` ends before it does.
template <class Value>
Value value_at(std::string_view bytes, uint64_t offset) {
  Value value{};
  if (Extent{offset, sizeof value}.fits(bytes.size())) {
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  }
  return value;
}

/// As much of `extent` as `bytes` has.
std::string_view part_of(std::string_view bytes, Extent extent);

/// The zero-terminated string at `offset`; nothing if it does not end within `bytes` and 64 KiB.
std::optional<std::string_view> string_at(std::string_view bytes, uint64_t offset);

}  // namespace crosswarp::binary
