// cuDNN's functions for handles, versions and statuses, after either form of cudnn.h.
//
// Macros lead the names here, and the library exports none of them. So a handle needs no GPU even
// beside NVIDIA's header, and a libcudnn in the same process, such as PyTorch's, is left alone.
#pragma once

#include <cstdio>

#include "handles.h"
#include "types.h"

inline cudnnStatus_t crosswarp_cudnnCreate(cudnnHandle_t* handle) {
  if (handle == nullptr) return CUDNN_STATUS_BAD_PARAM;
  *handle = crosswarp::frontend::create_handle();
  return CUDNN_STATUS_SUCCESS;
}

inline cudnnStatus_t crosswarp_cudnnDestroy(cudnnHandle_t handle) {
  const bool is_done = handle == nullptr || crosswarp::frontend::destroy_handle(handle);
  return is_done ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

inline cudnnStatus_t crosswarp_cudnnSetStream(cudnnHandle_t handle, void* stream) {
  const bool is_done = crosswarp::frontend::set_stream(handle, stream);
  return is_done ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

template <class Stream = void*>
cudnnStatus_t crosswarp_cudnnGetStream(cudnnHandle_t handle, Stream* stream) {
  void* address = nullptr;
  if (stream == nullptr || !crosswarp::frontend::get_stream(handle, address)) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  *stream = static_cast<Stream>(address);
  return CUDNN_STATUS_SUCCESS;
}

inline size_t crosswarp_cudnnGetVersion() {
  return crosswarp::cudnn::detail::get_backend_version();
}

/// No CUDA runtime is linked. Clients gate features on this, so it is one that has them all.
inline size_t crosswarp_cudnnGetCudartVersion() { return 13000; }

/// `type` is MAJOR_VERSION, MINOR_VERSION or PATCH_LEVEL of CUDA's library_types.h.
inline cudnnStatus_t crosswarp_cudnnGetProperty(int type, int* value) {
  if (type < 0 || type > 2 || value == nullptr) return CUDNN_STATUS_BAD_PARAM;
  const int version = static_cast<int>(crosswarp_cudnnGetVersion());
  const int parts[] = {version / 10000, version / 100 % 100, version % 100};
  *value = parts[type];
  return CUDNN_STATUS_SUCCESS;
}

inline const char* crosswarp_cudnnGetErrorString(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return "CUDNN_STATUS_SUCCESS";
  if (status == CUDNN_STATUS_NOT_INITIALIZED) return "CUDNN_STATUS_NOT_INITIALIZED";
  // Since cuDNN 9, the thousands are a status's category.
  const int category = status < 1000 ? static_cast<int>(status) : status / 1000 * 1000;
  if (category == CUDNN_STATUS_BAD_PARAM) return "CUDNN_STATUS_BAD_PARAM";
  if (category == CUDNN_STATUS_NOT_SUPPORTED) return "CUDNN_STATUS_NOT_SUPPORTED";
  if (category == CUDNN_STATUS_INTERNAL_ERROR) return "CUDNN_STATUS_INTERNAL_ERROR";
  if (category == CUDNN_STATUS_EXECUTION_FAILED) return "CUDNN_STATUS_EXECUTION_FAILED";
  return "CUDNN_UNKNOWN_STATUS";
}

inline void crosswarp_cudnnGetLastErrorString(char* message, size_t size_bytes) {
  if (message == nullptr) return;
  std::snprintf(message, size_bytes, "%s",
                crosswarp::cudnn::detail::get_last_error_string_().c_str());
}

#define cudnnCreate crosswarp_cudnnCreate
#define cudnnDestroy crosswarp_cudnnDestroy
#define cudnnSetStream crosswarp_cudnnSetStream
#define cudnnGetStream crosswarp_cudnnGetStream
#define cudnnGetVersion crosswarp_cudnnGetVersion
#define cudnnGetCudartVersion crosswarp_cudnnGetCudartVersion
#define cudnnGetProperty crosswarp_cudnnGetProperty
#define cudnnGetErrorString crosswarp_cudnnGetErrorString
#define cudnnGetLastErrorString crosswarp_cudnnGetLastErrorString
