#include "graph/plan/mirror.h"

#include <algorithm>

namespace crosswarp::graph::plan {

void Mirror::add(void*& address, int64_t bytes, bool is_written) {
  parts_.push_back({&address, static_cast<std::byte*>(address), bytes, is_written});
}

int64_t Mirror::lay_out() {
  const auto round_up = [](int64_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment;
  };
  std::ranges::sort(parts_, std::ranges::less{}, &Part::original);
  int64_t size = 0;
  uintptr_t end = 0;  // The address that `size` stands for.
  for (Part& part : parts_) {
    const auto begin = reinterpret_cast<uintptr_t>(part.original);
    if (begin >= end) {
      size = round_up(size) + static_cast<int64_t>(begin % alignment);
      end = begin;
    }
    part.offset = size - static_cast<int64_t>(end - begin);
    size = std::max(size, part.offset + part.bytes);
    end = std::max<uintptr_t>(end, begin + part.bytes);
  }
  return round_up(size + 1);
}

Outcome<> Mirror::copy_in(const Device& device, std::byte* memory, void* stream) {
  int64_t done = 0;
  for (Part& part : parts_) {
    *part.address = part.copy = memory + part.offset;
    // A result is copied too, as the gaps between its elements must keep their values.
    const int64_t skipped = std::max<int64_t>(done - part.offset, 0);
    if (skipped >= part.bytes) continue;
    Outcome<> copied =
        device.copy(part.copy + skipped, part.original + skipped, part.bytes - skipped, stream);
    if (!copied) return copied;
    done = part.offset + part.bytes;
  }
  return {};
}

Outcome<> Mirror::copy_back(const Device& device, void* stream) const {
  for (const Part& part : parts_) {
    if (!part.is_written || part.bytes == 0) continue;
    if (Outcome<> copied = device.copy(part.original, part.copy, part.bytes, stream); !copied) {
      return copied;
    }
  }
  return device.wait(stream);
}

}  // namespace crosswarp::graph::plan
