// Physical memory is a file without a name, mapped into reserved addresses by the host's own means.
// Protections are the host's too, and are the same for every device.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <span>

#include "api/allocations.h"
#include "api/queue.h"
#include "base/files.h"

using namespace crosswarp;
using namespace crosswarp::hip_cpu;

struct ihipMemGenericAllocationHandle {
  Descriptor file;
  size_t size_bytes;
  hipMemAllocationProp properties;
  unsigned references = 1;  ///< The program's. Mappings keep it alive as well.
};

namespace {

using Physical = ihipMemGenericAllocationHandle;

/// A multiple of every host's page size.
constexpr size_t granule_bytes = size_t{64} << 10;

struct Mapping {
  size_t size_bytes;
  std::shared_ptr<Physical> physical;
  std::map<int, hipMemAccessFlags> access;

  int protection() const {
    int flags = 0;
    for (const auto& [device, granted] : access) flags |= granted;
    return flags == hipMemAccessFlagsProtReadWrite ? PROT_READ | PROT_WRITE
           : flags == hipMemAccessFlagsProtRead    ? PROT_READ
                                                   : PROT_NONE;
  }
};

using Mappings = std::map<std::byte*, Mapping>;

struct AddressSpace {
  Handles<Physical> handles;
  std::map<std::byte*, size_t> reservations;
  Mappings mappings;
};

AddressSpace& address_space() { return lasting<AddressSpace>(); }

std::byte* reserve_pages(void* at, size_t size_bytes, int placement) {
  void* start = mmap(at, size_bytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
  require(start != MAP_FAILED, hipErrorOutOfMemory);
  return static_cast<std::byte*>(start);
}

void require_granules(size_t size_bytes) { require(size_bytes % granule_bytes == 0); }

bool is_reserved(std::byte* start, size_t size_bytes) {
  const auto& reservations = address_space().reservations;
  auto each = reservations.upper_bound(start);
  if (each == reservations.begin()) return false;
  std::byte* end = (--each)->first;
  for (; each != reservations.end() && each->first == end; ++each) end += each->second;
  return end > start && static_cast<size_t>(end - start) >= size_bytes;
}

bool is_unmapped(std::byte* start, size_t size_bytes) {
  const Mappings& mappings = address_space().mappings;
  const auto after = mappings.lower_bound(start + size_bytes);
  return after == mappings.begin() ||
         std::prev(after)->first + std::prev(after)->second.size_bytes <= start;
}

Mapping& mapping_around(void* address) {
  auto* byte = static_cast<std::byte*>(address);
  require(!is_unmapped(byte, 1));
  return std::prev(address_space().mappings.upper_bound(byte))->second;
}

/// Fails unless whole mappings cover the range exactly.
std::pair<Mappings::iterator, Mappings::iterator> mappings_of(void* address, size_t size_bytes) {
  Mappings& mappings = address_space().mappings;
  const auto first = mappings.find(static_cast<std::byte*>(address));
  auto last = first;
  size_t covered = 0;
  for (; last != mappings.end() && covered < size_bytes && last->first == first->first + covered;
       ++last) {
    covered += last->second.size_bytes;
  }
  require(size_bytes != 0 && covered == size_bytes);
  return {first, last};
}

/// Makes each unbroken run of accessible mappings one allocation, so that a copy may span them.
void list_allocations() {
  std::map<const std::byte*, size_t> runs;
  for (const auto& [start, mapping] : address_space().mappings) {
    if (mapping.protection() == PROT_NONE) continue;
    const auto last = runs.rbegin();
    const bool continues = last != runs.rend() && last->first + last->second == start;
    (continues ? last->second : runs[start]) += mapping.size_bytes;
  }
  for (auto each = allocations().begin(); each != allocations().end();) {
    Allocation& allocation = allocation_at(each++->first);
    if (allocation.kind != MemoryKind::mapped) continue;
    const auto same = runs.find(allocation.start);
    if (same != runs.end() && same->second == allocation.size_bytes) {
      runs.erase(same);
    } else {
      release(allocation);
    }
  }
  for (const auto& [start, size_bytes] : runs) {
    adopt(const_cast<std::byte*>(start), size_bytes, MemoryKind::mapped);
  }
}

void require_on_device(const hipMemLocation& location) {
  require(location.type == hipMemLocationTypeDevice);
  require_device(location.id);
}

}  // namespace

extern "C" {

hipError_t hipMemGetAllocationGranularity(size_t* size_bytes, const hipMemAllocationProp* kind,
                                          hipMemAllocationGranularity_flags) {
  return call([&] {
    require_on_device(at(kind).location);
    at(size_bytes) = granule_bytes;
  });
}

hipError_t hipMemAddressReserve(void** address, size_t size_bytes, size_t alignment,
                                void* preferred, unsigned long long flags) {
  return call([&] {
    require(address != nullptr && flags == 0 && (alignment & (alignment - 1)) == 0);
    require(size_bytes != 0);
    require_granules(size_bytes);
    alignment = std::max(alignment, granule_bytes);
    require(size_bytes <= SIZE_MAX - alignment, hipErrorOutOfMemory);
    std::byte* wide = reserve_pages(preferred, size_bytes + alignment, 0);
    const size_t skipped = -reinterpret_cast<uintptr_t>(wide) % alignment;
    if (skipped != 0) munmap(wide, skipped);
    munmap(wide + skipped + size_bytes, alignment - skipped);
    address_space().reservations[wide + skipped] = size_bytes;
    *address = wide + skipped;
  });
}

hipError_t hipMemAddressFree(void* address, size_t size_bytes) {
  return call([&] {
    auto& reservations = address_space().reservations;
    const auto found = reservations.find(static_cast<std::byte*>(address));
    require(found != reservations.end() && found->second == size_bytes &&
            is_unmapped(found->first, size_bytes));
    munmap(address, size_bytes);
    reservations.erase(found);
  });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t size_bytes,
                        const hipMemAllocationProp* kind, unsigned long long flags) {
  return call([&] {
    require_on_device(at(kind).location);
    require(kind->type == hipMemAllocationTypePinned && flags == 0 && size_bytes != 0);
    require_granules(size_bytes);
    Descriptor file(memfd_create("device memory", MFD_CLOEXEC));
    require(size_bytes <= total_device_bytes() && file &&
                ftruncate(file.get(), static_cast<off_t>(size_bytes)) == 0,
            hipErrorOutOfMemory);
    at(handle) = address_space().handles.add(
        std::make_shared<Physical>(Physical{std::move(file), size_bytes, *kind}));
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return call([&] {
    auto& handles = address_space().handles;
    if (--handles.get(handle)->references == 0) handles.remove(handle);
  });
}

hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t* handle, void* address) {
  return call([&] {
    const std::shared_ptr<Physical>& physical = mapping_around(address).physical;
    at(handle) = address_space().handles.add(physical);
    ++physical->references;
  });
}

hipError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp* kind,
                                                   hipMemGenericAllocationHandle_t handle) {
  return call([&] { at(kind) = address_space().handles.get(handle)->properties; });
}

hipError_t hipMemMap(void* address, size_t size_bytes, size_t offset_bytes,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  return call([&] {
    auto* start = static_cast<std::byte*>(address);
    const std::shared_ptr<Physical>& physical = address_space().handles.get(handle);
    require_granules(size_bytes | reinterpret_cast<uintptr_t>(address));
    require(flags == 0 && offset_bytes == 0 && size_bytes <= physical->size_bytes &&
            is_reserved(start, size_bytes) && is_unmapped(start, size_bytes));
    require(mmap(start, size_bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, physical->file.get(), 0) !=
            MAP_FAILED);
    address_space().mappings[start] = {size_bytes, physical};
  });
}

hipError_t hipMemUnmap(void* address, size_t size_bytes) {
  return call([&] {
    wait_for_device();
    const auto [first, last] = mappings_of(address, size_bytes);
    reserve_pages(address, size_bytes, MAP_FIXED);
    address_space().mappings.erase(first, last);
    list_allocations();
  });
}

hipError_t hipMemSetAccess(void* address, size_t size_bytes, const hipMemAccessDesc* grants,
                           size_t count) {
  return call([&] {
    const std::span all(&at(grants), count);
    for (const hipMemAccessDesc& grant : all) require_on_device(grant.location);
    for (auto [each, last] = mappings_of(address, size_bytes); each != last; ++each) {
      Mapping& mapping = each->second;
      for (const hipMemAccessDesc& grant : all) mapping.access[grant.location.id] = grant.flags;
      require(mprotect(each->first, mapping.size_bytes, mapping.protection()) == 0);
    }
    list_allocations();
  });
}

hipError_t hipMemGetAccess(unsigned long long* flags, const hipMemLocation* location,
                           void* address) {
  return call([&] {
    require_on_device(at(location));
    at(flags) = mapping_around(address).access[location->id];
  });
}

hipError_t hipMemExportToShareableHandle(void* shared, hipMemGenericAllocationHandle_t handle,
                                         hipMemAllocationHandleType type, unsigned long long) {
  return call([&] {
    const Physical& physical = *address_space().handles.get(handle);
    require(type == hipMemHandleTypePosixFileDescriptor &&
            physical.properties.requestedHandleType == type);
    int& descriptor = at(static_cast<int*>(shared));
    descriptor = dup(physical.file.get());
    require(descriptor >= 0, hipErrorOperatingSystem);
  });
}

/// As in HIP 6, `shared` points to the descriptor.
hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t* handle, void* shared,
                                           hipMemAllocationHandleType type) {
  return call([&] {
    require(type == hipMemHandleTypePosixFileDescriptor);
    Descriptor file(fcntl(at(static_cast<int*>(shared)), F_DUPFD_CLOEXEC, 0));
    struct stat status{};
    require(file && fstat(file.get(), &status) == 0);
    const hipMemAllocationProp kind{
        hipMemAllocationTypePinned, type, {hipMemLocationTypeDevice, current_device()}};
    at(handle) = address_space().handles.add(std::make_shared<Physical>(
        Physical{std::move(file), static_cast<size_t>(status.st_size), kind}));
  });
}

}  // extern "C"
