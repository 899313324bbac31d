#include "provider/gpu_memory.h"

#include <algorithm>
#include <bit>

namespace crosswarp::onnx::provider {
namespace {

constexpr size_t gpu_alignment_bytes = 256;

/// There are eight sizes to each doubling.
size_t block_size_for(size_t size_bytes) {
  const size_t step = std::max(gpu_alignment_bytes, std::bit_floor(size_bytes) / 8);
  return std::max(size_bytes, (size_bytes + step - 1) / step * step);
}

bool is_host_memory(const OrtMemoryDevice* memory) {
  return ort_ep->MemoryDevice_GetDeviceType(memory) == OrtMemoryInfoDeviceType_CPU ||
         ort_ep->MemoryDevice_GetMemoryType(memory) == OrtDeviceMemoryType_HOST_ACCESSIBLE;
}

}  // namespace

uint32_t vendor_id_of(const graph::Device& device) {
  if (device.memory_kind() == graph::MemoryKind::host) return 0xffff;
  return device.memory_kind() == graph::MemoryKind::cuda ? 0x10de : 0x1002;
}

GpuAllocator::GpuAllocator(const graph::Device& device) : OrtAllocator{}, device_(device) {
  check(ort->CreateMemoryInfo_V2("Crosswarp", OrtMemoryInfoDeviceType_GPU, vendor_id_of(device),
                                 device.ordinal(), OrtDeviceMemoryType_DEFAULT, 0,
                                 OrtDeviceAllocator, &memory_info_));
  version = api_version;
  Alloc = [](OrtAllocator* self, size_t size_bytes) noexcept {
    void* block = nullptr;
    succeeded(guarded([&] { block = static_cast<GpuAllocator*>(self)->take_block(size_bytes); }));
    return block;
  };
  Reserve = Alloc;
  Free = [](OrtAllocator* self, void* block) noexcept {
    succeeded(guarded([&] { static_cast<GpuAllocator*>(self)->keep_block(block); }));
  };
  Info = [](const OrtAllocator* self) noexcept {
    return static_cast<const GpuAllocator*>(self)->memory_info();
  };
}

void* GpuAllocator::take_block(size_t size_bytes) {
  if (size_bytes == 0) return nullptr;
  size_bytes = block_size_for(size_bytes);
  std::unique_lock held(lock_);
  void* block = nullptr;
  if (const auto found = idle_.find(size_bytes); found != idle_.end()) {
    block = found->second;
    idle_.erase(found);
    idle_bytes_ -= size_bytes;
  } else {
    const bool keeps_too_much = idle_bytes_ > 2 * peak_bytes_;
    held.unlock();
    if (keeps_too_much) release_idle_blocks();
    Outcome<void*> made = device_.allocate(size_bytes);
    if (!made) {
      release_idle_blocks();
      made = device_.allocate(size_bytes);
    }
    block = unwrap(std::move(made));
    held.lock();
  }
  in_use_.emplace(block, size_bytes);
  in_use_bytes_ += size_bytes;
  peak_bytes_ = std::max(peak_bytes_, in_use_bytes_);
  return block;
}

void GpuAllocator::keep_block(void* block) {
  const std::lock_guard held(lock_);
  const auto entry = in_use_.extract(block);
  if (entry.empty()) return;
  in_use_bytes_ -= entry.mapped();
  idle_.emplace(entry.mapped(), block);
  idle_bytes_ += entry.mapped();
}

void GpuAllocator::release_idle_blocks() {
  const std::lock_guard held(lock_);
  for (const auto& [size_bytes, block] : idle_) device_.release(block);
  idle_.clear();
  idle_bytes_ = 0;
}

GpuCopier::GpuCopier(const GpuAllocator& allocator) : OrtDataTransferImpl{}, allocator_(allocator) {
  ort_version_supported = api_version;
  Release = [](OrtDataTransferImpl* self) noexcept { delete static_cast<GpuCopier*>(self); };
  CanCopy = [](const OrtDataTransferImpl* self, const OrtMemoryDevice* from,
               const OrtMemoryDevice* to) noexcept {
    const auto& copier = *static_cast<const GpuCopier*>(self);
    if (copier.is_ours(from)) return copier.is_ours(to) || is_host_memory(to);
    return copier.is_ours(to) && is_host_memory(from);
  };
  CopyTensors = [](OrtDataTransferImpl* self, const OrtValue** sources, OrtValue** targets,
                   OrtSyncStream** streams, size_t count) noexcept {
    return guarded([&] {
      const graph::Device& device = static_cast<GpuCopier*>(self)->allocator_.device();
      for (size_t i = 0; i < count; ++i) {
        // A stream is that of another provider on the same GPU.
        void* stream = streams && streams[i] ? ort->SyncStream_GetHandle(streams[i]) : nullptr;
        const TensorView from(sources[i]);
        const TensorView to(targets[i]);
        if (from.size_bytes != to.size_bytes || from.type == ElementType::string) {
          throw StatusError(ORT_INVALID_ARGUMENT,
                            "a copy to or from the GPU needs two tensors of numbers, of one size");
        }
        unwrap(device.copy(to.data, from.data, from.size_bytes, stream));
        unwrap(device.wait(stream));
      }
    });
  };
}

bool GpuCopier::is_ours(const OrtMemoryDevice* memory) const {
  const graph::Device& device = allocator_.device();
  return ort_ep->MemoryDevice_GetDeviceType(memory) == OrtMemoryInfoDeviceType_GPU &&
         !is_host_memory(memory) &&
         ort_ep->MemoryDevice_GetVendorId(memory) == vendor_id_of(device) &&
         ort_ep->MemoryDevice_GetDeviceId(memory) == static_cast<uint32_t>(device.ordinal());
}

}  // namespace crosswarp::onnx::provider
