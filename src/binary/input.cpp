#include "binary/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace crosswarp::binary {

Result<Input> Input::open(const std::string& path) {
  // Merely opening a device can act on it, so the type is checked first.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return file_error("read", path, errno);
  Input input;
  if (S_ISREG(status.st_mode)) {
    input.file_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!input.file_ || fstat(input.file_.get(), &status) != 0) {
      return file_error("read", path, errno);
    }
  }
  if (!S_ISREG(status.st_mode)) {
    return Error{fmt::format("cannot read {}: it is {}", path,
                             S_ISDIR(status.st_mode) ? "a folder" : "not a regular file"),
                 "name a file"};
  }
  input.name_ = path;
  input.size_bytes_ = status.st_size;
  input.id_ = {status.st_dev, status.st_ino};
  return input;
}

Input Input::of_bytes(std::string_view bytes, std::string name) {
  Input input;
  input.name_ = std::move(name);
  input.size_bytes_ = bytes.size();
  input.memory_ = bytes;
  return input;
}

std::string_view Input::read(Extent extent) {
  if (!file_) return part_of(memory_, extent);
  if (extent.offset >= size_bytes_) return {};
  extent.size_bytes = std::min(extent.size_bytes, size_bytes_ - extent.offset);
  if (extent.offset < window_offset_ || extent.end() > window_offset_ + window_.size()) {
    constexpr uint64_t read_ahead_bytes = 1024;
    window_.resize(std::max(extent.size_bytes, read_ahead_bytes));
    window_offset_ = extent.offset;
    size_t filled = 0;
    while (filled < extent.size_bytes) {
      const ssize_t count = pread(file_.get(), window_.data() + filled, window_.size() - filled,
                                  static_cast<off_t>(window_offset_ + filled));
      if (count == 0 || (count < 0 && errno != EINTR)) break;
      if (count > 0) filled += count;
    }
    window_.resize(filled);
  }
  return part_of(window_, {extent.offset - window_offset_, extent.size_bytes});
}

std::string_view part_of(std::string_view bytes, Extent extent) {
  if (extent.offset >= bytes.size()) return {};
  return bytes.substr(extent.offset, extent.size_bytes);
}

std::optional<std::string_view> string_at(std::string_view bytes, uint64_t offset) {
  constexpr uint64_t longest_string_bytes = 64 << 10;
  const std::string_view rest = part_of(bytes, {offset, longest_string_bytes});
  const size_t end = rest.find('\0');
  if (end == std::string_view::npos) return std::nullopt;
  return rest.substr(0, end);
}

}  // namespace crosswarp::binary
