// How a library in the process runs kernels that it has lowered and loaded itself, on the program's
// streams. They need not have the program's wave size or its limit on shared memory. It includes
// nothing of HIP's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace crosswarp::hip_cpu {

struct LibraryLaunch {
  void* function;
  std::array<uint32_t, 3> blocks;
  uint32_t threads;
  uint32_t dynamic_shared_bytes;
  std::span<const std::byte> argument;
  void* stream;
  bool checks_memory;  ///< It was lowered with --memcheck.
  bool is_reversed;
};

struct LibraryKernels {
  /// Whether the program asks for the memory check.
  bool (*checks_memory)();
  /// Both give null if there is none.
  void* (*find_module)(const char* id);
  void* (*find_function)(void* module, const char* name, int64_t& static_shared_bytes);
  /// Waits for the stream and runs the kernel, or adds it to the stream's capture. Returns null, or
  /// a fault that lasts until the thread's next call. The program goes on either way.
  const char* (*launch)(const LibraryLaunch& launch);
};

/// The runtime's LibraryKernels. The number is the version of this file's contract.
constexpr const char* library_kernels_symbol = "crosswarp_library_kernels_1";

}  // namespace crosswarp::hip_cpu
