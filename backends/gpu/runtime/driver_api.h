// The CUDA driver and HIP, declared by hand. tests/gpu/test_vendor_declarations.py checks them
// against the vendors' headers.
#pragma once

#include <cstddef>
#include <cstdint>

// The member, CUDA's name, HIP's name, and the parameters. Each returns 0 for success.
#define CROSSWARP_DRIVER_FUNCTIONS(X)                                                             \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int*))                                    \
  X(error_name, cuGetErrorName, hipDrvGetErrorName, (int, const char**))                          \
  X(allocate, cuMemAlloc_v2, hipMalloc, (void**, size_t))                                         \
  X(release, cuMemFree_v2, hipFree, (void*))                                                      \
  X(fill, cuMemsetD8Async, hipMemsetD8Async, (void*, unsigned char, size_t, void*))               \
  X(create_stream, cuStreamCreate, hipStreamCreateWithFlags, (void**, unsigned))                  \
  X(destroy_stream, cuStreamDestroy_v2, hipStreamDestroy, (void*))                                \
  X(wait, cuStreamSynchronize, hipStreamSynchronize, (void*))                                     \
  X(capture_status, cuStreamIsCapturing, hipStreamIsCapturing, (void*, int*))                     \
  X(begin_capture, cuStreamBeginCapture_v2, hipStreamBeginCapture, (void*, int))                  \
  X(end_capture, cuStreamEndCapture, hipStreamEndCapture, (void*, void**))                        \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, \
    (int*))                                                                                       \
  X(graph_nodes, cuGraphGetNodes, hipGraphGetNodes, (void*, void**, size_t*))                     \
  X(destroy_node, cuGraphDestroyNode, hipGraphDestroyNode, (void*))                               \
  X(add_child_graph, cuGraphAddChildGraphNode, hipGraphAddChildGraphNode,                         \
    (void**, void*, void* const*, size_t, void*))                                                 \
  X(destroy_graph, cuGraphDestroy, hipGraphDestroy, (void*))                                      \
  X(load_module, cuModuleLoadData, hipModuleLoadData, (void**, const void*))                      \
  X(find_function, cuModuleGetFunction, hipModuleGetFunction, (void**, void*, const char*))       \
  X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, (int*, int, void*))              \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                                \
    (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**,  \
     void**))

#define CROSSWARP_CUDA_FUNCTIONS(X)                                \
  X(cuInit, (unsigned))                                            \
  X(cuDriverGetVersion, (int*))                                    \
  X(cuDeviceGet, (int*, int))                                      \
  X(cuDeviceGetName, (char*, int, int))                            \
  X(cuDeviceGetAttribute, (int*, int, int))                        \
  X(cuDevicePrimaryCtxRetain, (void**, int))                       \
  X(cuCtxGetCurrent, (void**))                                     \
  X(cuCtxGetDevice, (int*))                                        \
  X(cuCtxPushCurrent_v2, (void*))                                  \
  X(cuCtxPopCurrent_v2, (void**))                                  \
  X(cuMemcpyAsync, (void*, const void*, size_t, void*))            \
  X(cuPointerGetAttributes, (unsigned, int*, void**, const void*)) \
  X(cuFuncSetAttribute, (void*, int, int))

#define CROSSWARP_HIP_FUNCTIONS(X)                                 \
  X(hipRuntimeGetVersion, (int*))                                  \
  X(hipGetDevice, (int*))                                          \
  X(hipSetDevice, (int))                                           \
  X(hipGetDevicePropertiesR0600, (HipDeviceProperties*, int))      \
  X(hipMemcpyAsync, (void*, const void*, size_t, int, void*))      \
  X(hipPointerGetAttributes, (HipPointerAttributes*, const void*)) \
  X(hipPeekAtLastError, ())                                        \
  X(hipGetLastError, ())

// Our name, CUDA's, HIP's, and the value.
#define CROSSWARP_DRIVER_CONSTANTS(X)                                                \
  X(non_blocking_stream, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking, 1)            \
  X(relaxed_capture, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed, 2) \
  X(not_capturing, CU_STREAM_CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone, 0)     \
  X(static_shared_attribute, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,                    \
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                         \
  X(host_memory, CU_MEMORYTYPE_HOST, hipMemoryTypeHost, 1)                           \
  X(device_memory, CU_MEMORYTYPE_DEVICE, hipMemoryTypeDevice, 2)

#define CROSSWARP_CUDA_CONSTANTS(X)                            \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                       \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                    \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                    \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define CROSSWARP_HIP_CONSTANTS(X) X(hipMemcpyDefault, 4)

namespace crosswarp::graph::gpu::runtime {

/// hipDeviceProp_tR0600, of ROCm 6 and 7.
struct HipDeviceProperties {
  char name[256];
  char unread_1[40];
  size_t sharedMemPerBlock;
  int regsPerBlock;
  int warpSize;
  char unread_2[76];
  int multiProcessorCount;
  char unread_3[768];
  char gcnArchName[256];
  char unread_4[56];
};

struct HipPointerAttributes {
  int type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
  unsigned allocationFlags;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define CROSSWARP_COMMON_CONSTANT(name, cuda, hip, value) constexpr int name = value;
#define CROSSWARP_CONSTANT(name, value) constexpr int name = value;
CROSSWARP_DRIVER_CONSTANTS(CROSSWARP_COMMON_CONSTANT)
CROSSWARP_CUDA_CONSTANTS(CROSSWARP_CONSTANT)
CROSSWARP_HIP_CONSTANTS(CROSSWARP_CONSTANT)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace crosswarp::graph::gpu::runtime
