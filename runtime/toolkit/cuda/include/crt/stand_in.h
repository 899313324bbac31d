/* What each of the stand-in toolkit's headers starts with. They serve a compiler that reads CUDA
 * code unported, by defining CUDA's names as what a port would put in their place. */
#ifndef CROSSWARP_STAND_IN_H
#define CROSSWARP_STAND_IN_H

#include <crosswarp/runtime.h>
#include <crosswarp/warp_size.h>

/* Unlike CUDA, HIP marks every status as one that must be read. */
#pragma GCC diagnostic ignored "-Wunused-result"

/* The one of 16 names, listed from the last, that is for a call with these arguments. */
#define CROSSWARP_BY_COUNT(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, chosen, ...) chosen

/* Ported kernels see warps of 32 lanes, so that is what the host must be told. */
static inline hipError_t crosswarp_device_properties(hipDeviceProp_t* properties, int device_id) {
  const hipError_t query_status = hipGetDeviceProperties(properties, device_id);
  if (query_status == hipSuccess) properties->warpSize = 32;
  return query_status;
}

#define cudaGetDeviceProperties crosswarp_device_properties
#define cudaDeviceGetAttribute crosswarp_device_attribute
#define cuDeviceGetAttribute crosswarp_device_attribute

#endif
