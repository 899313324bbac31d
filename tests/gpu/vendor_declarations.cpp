// Compiles only if the GPU plug-in's declarations agree with the headers of VENDOR.
#include <cstddef>
#include <type_traits>

#include "gpu/libraries/hipblaslt_api.h"
#include "gpu/runtime/rtc_api.h"

#include "gpu/runtime/driver_api.h"

#ifdef VENDOR_IS_AMD
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hipblaslt/hipblaslt.h>
#define THEIRS(cuda, hip) hip
#else
#include <cuda.h>
#include <nvrtc.h>
#define THEIRS(cuda, hip) cuda
#endif

using crosswarp::graph::gpu::runtime::HipDeviceProperties;
using crosswarp::graph::gpu::runtime::HipPointerAttributes;

/// Both are passed alike, and point to the same sizes unless ours is untyped.
template <class Ours, class Theirs>
constexpr bool is_alike() {
  using Target = std::remove_pointer_t<Ours>;
  if constexpr (sizeof(Ours) != sizeof(Theirs) || std::is_class_v<Theirs> ||
                std::is_floating_point_v<Theirs>) {
    return false;
  } else if constexpr (!std::is_pointer_v<Ours> || std::is_void_v<Target>) {
    return true;
  } else {
    return std::is_pointer_v<Theirs> && sizeof(Target) == sizeof(std::remove_pointer_t<Theirs>);
  }
}

template <class Signature>
struct Declared;

template <class... Ours>
struct Declared<int(Ours...)> {
  template <class Status, class... Theirs>
  static constexpr bool matches(Status (*)(Theirs...)) {
    return sizeof(Status) == sizeof(int) && (is_alike<Ours, Theirs>() && ...);
  }
};

#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)
// A header that renames the function means another symbol than the one that we would look up.
#define FUNCTION(name, parameters)                             \
  static_assert(__builtin_strcmp(#name, EXPANDED(name)) == 0); \
  static_assert(Declared<int parameters>::matches(name), #name);
#define CONSTANT(name, value) static_assert(static_cast<int>(name) == (value));
#define COMMON_CONSTANT(name, cuda, hip, value) CONSTANT(THEIRS(cuda, hip), value)
#define SAME_FIELD(Ours, Theirs, field)                             \
  static_assert(offsetof(Ours, field) == offsetof(Theirs, field) && \
                sizeof(Ours::field) == sizeof(Theirs::field) && sizeof(Ours) == sizeof(Theirs));

#ifdef VENDOR_IS_AMD
#define COMMON_FUNCTION(name, cuda, hip, parameters)         \
  static_assert(__builtin_strcmp(#hip, EXPANDED(hip)) == 0); \
  FUNCTION(hip, parameters)
CROSSWARP_HIP_FUNCTIONS(FUNCTION)
CROSSWARP_HIP_CONSTANTS(CONSTANT)
CROSSWARP_HIPBLASLT_FUNCTIONS(FUNCTION)
CROSSWARP_HIPBLASLT_CONSTANTS(CONSTANT)
SAME_FIELD(HipDeviceProperties, hipDeviceProp_tR0600, name)
SAME_FIELD(HipDeviceProperties, hipDeviceProp_tR0600, sharedMemPerBlock)
SAME_FIELD(HipDeviceProperties, hipDeviceProp_tR0600, warpSize)
SAME_FIELD(HipDeviceProperties, hipDeviceProp_tR0600, multiProcessorCount)
SAME_FIELD(HipDeviceProperties, hipDeviceProp_tR0600, gcnArchName)
SAME_FIELD(HipPointerAttributes, hipPointerAttribute_t, type)
SAME_FIELD(HipPointerAttributes, hipPointerAttribute_t, device)
SAME_FIELD(HipPointerAttributes, hipPointerAttribute_t, devicePointer)
SAME_FIELD(HipPointerAttributes, hipPointerAttribute_t, isManaged)
static_assert(offsetof(hipblasLtMatmulHeuristicResult_t, algo) == 0 &&
              sizeof(hipblasLtMatmulHeuristicResult_t) <=
                  sizeof(crosswarp::graph::gpu::libraries::HeuristicResult));
#else
#define COMMON_FUNCTION(name, cuda, hip, parameters)           \
  static_assert(__builtin_strcmp(#cuda, EXPANDED(cuda)) == 0); \
  FUNCTION(cuda, parameters)
CROSSWARP_CUDA_FUNCTIONS(FUNCTION)
CROSSWARP_CUDA_CONSTANTS(CONSTANT)
CROSSWARP_NVRTC_FUNCTIONS(FUNCTION)
#endif

CROSSWARP_DRIVER_FUNCTIONS(COMMON_FUNCTION)
CROSSWARP_DRIVER_CONSTANTS(COMMON_CONSTANT)
CROSSWARP_RTC_FUNCTIONS(COMMON_FUNCTION)

#ifdef WRONG_DECLARATION
COMMON_FUNCTION(allocate, cuMemAlloc_v2, hipMalloc, (void**, unsigned))
#endif
