#include "api/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "api/allocations.h"
#include "api/modules.h"
#include "api/protocol.h"
#include "device/architecture.h"

namespace crosswarp::hip_cpu {
namespace {

/// Far fewer than the real ones have, since programs size their grids by it. It is the same at both
/// wave sizes so that such programs can be compared.
constexpr int compute_units = 8;
constexpr int clock_kilohertz = 1'000'000;
constexpr int wall_clock_kilohertz = 100'000;

void set_identity(hipDeviceProp_t& p, const Architecture& architecture) {
  const std::string_view name = architecture.name;
  fmt::format("crosswarp emulator ({})", name).copy(p.name, sizeof p.name - 1);
  name.copy(p.gcnArchName, sizeof p.gcnArchName - 1);
  name.copy(p.uuid.bytes, sizeof p.uuid.bytes);
  p.major = static_cast<int>(architecture.major);
  p.minor = static_cast<int>(architecture.minor);
  p.pciBusID = 1;
}

void set_limits(hipDeviceProp_t& p, const Architecture& architecture) {
  p.warpSize = static_cast<int>(architecture.lanes);
  p.sharedMemPerBlock = p.sharedMemPerBlockOptin = architecture.shared_bytes;
  p.sharedMemPerMultiprocessor = p.maxSharedMemoryPerMultiProcessor =
      architecture.unit_shared_bytes;
  p.totalGlobalMem = total_device_bytes();
  p.totalConstMem = p.memPitch = INT_MAX;
  p.maxThreadsPerBlock = static_cast<int>(architecture.block_threads);
  std::ranges::copy(architecture.block_size, p.maxThreadsDim);
  std::ranges::copy(architecture.grid_size, p.maxGridSize);
  p.multiProcessorCount = compute_units;
  p.maxThreadsPerMultiProcessor = static_cast<int>(architecture.unit_threads);
  p.maxBlocksPerMultiProcessor = 32;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.textureAlignment = p.texturePitchAlignment = p.surfaceAlignment = 256;
  p.clockRate = p.clockInstructionRate = p.memoryClockRate = clock_kilohertz;
  p.memoryBusWidth = 256;
  p.l2CacheSize = 4 << 20;
  p.asyncEngineCount = 2;
  p.singleToDoublePrecisionPerfRatio = 2;
}

void set_features(hipDeviceProp_t& p) {
  p.deviceOverlap = p.concurrentKernels = p.cooperativeLaunch = p.streamPrioritiesSupported = 1;
  p.canMapHostMemory = p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = p.memoryPoolsSupported = 1;
  p.hostNativeAtomicSupported = p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  hipDeviceArch_t& a = p.arch;
  a.hasGlobalInt32Atomics = a.hasGlobalInt64Atomics = a.hasGlobalFloatAtomicExch = 1;
  a.hasSharedInt32Atomics = a.hasSharedInt64Atomics = a.hasSharedFloatAtomicExch = 1;
  a.hasFloatAtomicAdd = a.hasDoubles = a.hasThreadFenceSystem = a.has3dGrid = 1;
  a.hasWarpVote = a.hasWarpBallot = a.hasWarpShuffle = 1;
}

}  // namespace

const hipDeviceProp_t& device_properties() {
  static const hipDeviceProp_t properties = [] {
    const Architecture& architecture = *architecture_named(target_for(program_wave_size()));
    hipDeviceProp_t p{};
    set_identity(p, architecture);
    set_limits(p, architecture);
    set_features(p);
    return p;
  }();
  return properties;
}

int device_attribute(hipDeviceAttribute_t attribute) {
  const hipDeviceProp_t& p = device_properties();
  const std::pair<hipDeviceAttribute_t, size_t> values[] = {
      {hipDeviceAttributeAsyncEngineCount, p.asyncEngineCount},
      {hipDeviceAttributeCanMapHostMemory, p.canMapHostMemory},
      {hipDeviceAttributeCanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem},
      {hipDeviceAttributeClockRate, p.clockRate},
      {hipDeviceAttributeConcurrentKernels, p.concurrentKernels},
      {hipDeviceAttributeConcurrentManagedAccess, p.concurrentManagedAccess},
      {hipDeviceAttributeCooperativeLaunch, p.cooperativeLaunch},
      {hipDeviceAttributeDeviceOverlap, p.deviceOverlap},
      {hipDeviceAttributeGlobalL1CacheSupported, p.globalL1CacheSupported},
      {hipDeviceAttributeHostNativeAtomicSupported, p.hostNativeAtomicSupported},
      {hipDeviceAttributeL2CacheSize, p.l2CacheSize},
      {hipDeviceAttributeLocalL1CacheSupported, p.localL1CacheSupported},
      {hipDeviceAttributeComputeCapabilityMajor, p.major},
      {hipDeviceAttributeComputeCapabilityMinor, p.minor},
      {hipDeviceAttributeManagedMemory, p.managedMemory},
      {hipDeviceAttributeMaxBlocksPerMultiProcessor, p.maxBlocksPerMultiProcessor},
      {hipDeviceAttributeMaxBlockDimX, p.maxThreadsDim[0]},
      {hipDeviceAttributeMaxBlockDimY, p.maxThreadsDim[1]},
      {hipDeviceAttributeMaxBlockDimZ, p.maxThreadsDim[2]},
      {hipDeviceAttributeMaxGridDimX, p.maxGridSize[0]},
      {hipDeviceAttributeMaxGridDimY, p.maxGridSize[1]},
      {hipDeviceAttributeMaxGridDimZ, p.maxGridSize[2]},
      {hipDeviceAttributeMaxThreadsPerBlock, p.maxThreadsPerBlock},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeMaxPitch, p.memPitch},
      {hipDeviceAttributeMemoryBusWidth, p.memoryBusWidth},
      {hipDeviceAttributeMemoryClockRate, p.memoryClockRate},
      {hipDeviceAttributeMultiprocessorCount, p.multiProcessorCount},
      {hipDeviceAttributePhysicalMultiProcessorCount, p.multiProcessorCount},
      {hipDeviceAttributePciBusId, p.pciBusID},
      {hipDeviceAttributeMaxRegistersPerBlock, p.regsPerBlock},
      {hipDeviceAttributeMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
      {hipDeviceAttributeSharedMemPerBlockOptin, p.sharedMemPerBlockOptin},
      {hipDeviceAttributeSharedMemPerMultiprocessor, p.sharedMemPerMultiprocessor},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, p.maxSharedMemoryPerMultiProcessor},
      {hipDeviceAttributeSingleToDoublePrecisionPerfRatio, p.singleToDoublePrecisionPerfRatio},
      {hipDeviceAttributeStreamPrioritiesSupported, p.streamPrioritiesSupported},
      {hipDeviceAttributeSurfaceAlignment, p.surfaceAlignment},
      {hipDeviceAttributeTextureAlignment, p.textureAlignment},
      {hipDeviceAttributeTexturePitchAlignment, p.texturePitchAlignment},
      {hipDeviceAttributeTotalConstantMemory, p.totalConstMem},
      {hipDeviceAttributeTotalGlobalMem, p.totalGlobalMem},
      {hipDeviceAttributeUnifiedAddressing, p.unifiedAddressing},
      {hipDeviceAttributeWarpSize, p.warpSize},
      {hipDeviceAttributeMemoryPoolsSupported, p.memoryPoolsSupported},
      {hipDeviceAttributeHostRegisterSupported, p.hostRegisterSupported},
      {hipDeviceAttributeClockInstructionRate, p.clockInstructionRate},
      {hipDeviceAttributeWallClockRate, wall_clock_kilohertz},
      {hipDeviceAttributeCanUseStreamWaitValue, 1},
      {hipDeviceAttributeFineGrainSupport, 1},
      {hipDeviceAttributeVirtualMemoryManagementSupported, 1},
  };
  for (const auto& [name, value] : values) {
    if (name == attribute) return static_cast<int>(std::min<size_t>(value, INT_MAX));
  }
  require(attribute <= hipDeviceAttributeMemoryPoolSupportedHandleTypes ||
          (attribute >= hipDeviceAttributeAmdSpecificBegin &&
           attribute <= hipDeviceAttributeWallClockRate));
  // The rest are features that this device lacks, and their limits.
  return 0;
}

}  // namespace crosswarp::hip_cpu
