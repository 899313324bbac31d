// The library's side of a cudnnHandle_t. Streams are untyped, so that CUDA's and HIP's both fit.
#pragma once

struct cudnnContext;
using cudnnHandle_t = cudnnContext*;

namespace crosswarp::frontend {

cudnnHandle_t create_handle();

/// These are false if the handle was not made by `create_handle`, or has been destroyed.
bool destroy_handle(cudnnHandle_t handle);
bool set_stream(cudnnHandle_t handle, void* stream);
bool get_stream(cudnnHandle_t handle, void*& stream);

}  // namespace crosswarp::frontend
