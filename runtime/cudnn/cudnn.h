// What code for the cuDNN frontend needs of cudnn.h: handles, streams, statuses and the version.
// If NVIDIA's cudnn.h comes later on the include path, the types are taken from it, unless the code
// is HIP, whose headers cannot be mixed with CUDA's.
#pragma once
#pragma GCC system_header  // For #include_next.

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_runtime_api.h>
#elif __has_include_next(<cudnn.h>) && __has_include(<cuda_runtime_api.h>)
#include_next <cudnn.h>
#elif __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#else
typedef struct CUstream_st* cudaStream_t;
#endif

#include "cudnn_frontend/cudnn_types.h"

#ifdef __cplusplus
#include "cudnn_frontend/cudnn_functions.h"
#endif
