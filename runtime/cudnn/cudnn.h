// What code for the cuDNN frontend needs of cudnn.h: handles, streams, statuses and the version.
// If NVIDIA's cudnn.h comes later on the include path, the types are taken from it.
#pragma once
#pragma GCC system_header  // For #include_next.

#if __has_include_next(<cudnn.h>) && __has_include(<cuda_runtime_api.h>)
#include_next <cudnn.h>
#elif !defined(CUDNN_H_)
#define CUDNN_H_

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#else
typedef struct CUstream_st* cudaStream_t;
#endif
#include <stdint.h>

#define CUDNN_MAJOR 9
#define CUDNN_MINOR 19
#define CUDNN_PATCHLEVEL 0
#define CUDNN_VERSION 91900

typedef struct cudnnContext* cudnnHandle_t;

typedef enum {
  CUDNN_STATUS_SUCCESS = 0,
  CUDNN_STATUS_NOT_INITIALIZED = 1001,
  CUDNN_STATUS_BAD_PARAM = 2000,
  CUDNN_STATUS_NOT_SUPPORTED = 3000,
  CUDNN_STATUS_ARCH_MISMATCH = 3007,
  CUDNN_STATUS_INTERNAL_ERROR = 4000,
  CUDNN_STATUS_ALLOC_FAILED = 4003,
  CUDNN_STATUS_EXECUTION_FAILED = 5000,
} cudnnStatus_t;

typedef struct cudnnFractionStruct {
  int64_t numerator;
  int64_t denominator;
} cudnnFraction_t;
#endif

#ifdef __cplusplus
#include "cudnn_frontend/cudnn_functions.h"
#endif
