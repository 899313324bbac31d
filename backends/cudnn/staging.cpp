#include "cudnn/staging.h"

#include <fmt/format.h>

#include <algorithm>

namespace crosswarp::graph::cudnn {
namespace {

[[noreturn]] void refuse_misaligned(const BufferUse& use, std::string_view obstacle) {
  throw Failure{ErrorCode::INVALID_VARIANT_PACK,
                fmt::format("the buffer of tensor '{}' is not aligned to {} bytes, and cannot be "
                            "copied as {}: align it, or call set_alignment() before building",
                            use.tensor->name, use.alignment_bytes, obstacle)};
}

}  // namespace

DeviceMemory allocate(const Device& device, size_t bytes) {
  const Outcome<void*> memory = device.allocate(bytes);
  if (!memory) fail(memory.error());
  return {*memory, Release{&device}};
}

void require(const Outcome<>& outcome) {
  if (!outcome) fail(outcome.error());
}

Staging::Staging(const Device& device, std::span<const BufferUse> uses, void** addresses,
                 void* stream)
    : device_(device), stream_(stream) {
  std::vector<Region> results;
  for (const BufferUse& use : uses) {
    auto* begin = static_cast<std::byte*>(addresses[use.index]);
    Region region{begin, begin + span_bytes(*use.tensor), {&use}};
    if (!use.is_written || use.tensor->ragged_offset) {
      stage(std::move(region), addresses);
      continue;
    }
    results.insert(std::ranges::upper_bound(results, begin, {}, &Region::begin), std::move(region));
  }
  for (auto next = results.begin(); next != results.end();) {
    Region region = std::move(*next++);
    for (; next != results.end() && next->begin < region.end; ++next) {
      region.end = std::max(region.end, next->end);
      region.uses.push_back(next->uses[0]);
    }
    stage(std::move(region), addresses);
  }
}

void Staging::stage(Region region, void** addresses) {
  const auto misaligned = std::ranges::find_if(
      region.uses, [&](const BufferUse* use) { return !use->is_aligned(addresses[use->index]); });
  if (misaligned == region.uses.end()) return;
  const BufferUse& cause = **misaligned;
  if (cause.tensor->ragged_offset) refuse_misaligned(cause, "it is ragged");
  if (device_.is_capturing(stream_)) refuse_misaligned(cause, "the stream is being captured");
  region.copy = allocate(device_, region.end - region.begin);
  for (const BufferUse* use : region.uses) {
    void*& address = addresses[use->index];
    address = static_cast<std::byte*>(region.copy.get()) +
              (static_cast<std::byte*>(address) - region.begin);
    if (!use->is_aligned(address)) refuse_misaligned(*use, "it interleaves with another result");
  }
  // A result too is copied in, for the sake of the gaps between its elements.
  require(device_.copy(region.copy.get(), region.begin, region.end - region.begin, stream_));
  regions_.push_back(std::move(region));
}

void Staging::finish() const {
  for (const Region& region : regions_) {
    if (!region.uses[0]->is_written) continue;
    require(device_.copy(region.begin, region.copy.get(), region.end - region.begin, stream_));
  }
}

}  // namespace crosswarp::graph::cudnn
