// NVRTC and hipRTC, declared by hand. tests/gpu/test_vendor_declarations.py checks them against the
// vendors' headers.
#pragma once

#include <cstddef>

// The member, NVRTC's name, hipRTC's name, and the parameters. Each returns 0 for success.
#define CROSSWARP_RTC_FUNCTIONS(X)                                                  \
  X(version, nvrtcVersion, hiprtcVersion, (int*, int*))                             \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                \
    (void**, const char*, const char*, int, const char**, const char**))            \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void**))                   \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (void*, int, const char**)) \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void*, size_t*))    \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (void*, char*))                   \
  X(image_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void*, size_t*))             \
  X(image, nvrtcGetCUBIN, hiprtcGetCode, (void*, char*))

#define CROSSWARP_NVRTC_FUNCTIONS(X)   \
  X(nvrtcGetPTXSize, (void*, size_t*)) \
  X(nvrtcGetPTX, (void*, char*))       \
  X(nvrtcGetNumSupportedArchs, (int*)) \
  X(nvrtcGetSupportedArchs, (int*))
