// The graph API of the cuDNN frontend 1.18, over libcrosswarp_graph. It needs C++17.
#pragma once

#include <cudnn.h>

#include "cudnn_frontend/api.h"

// Clients count on getting the 16-bit types through NVIDIA's header.
#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_fp16.h>
#ifdef __HIP__  // In ROCm 6.2, two units of a host compiler cannot both include it.
#include <hip/hip_bf16.h>
#endif
#elif __has_include(<cuda_bf16.h>) && __has_include(<cuda_fp16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
