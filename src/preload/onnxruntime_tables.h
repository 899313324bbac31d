// The fixed lists of ONNX Runtime's preload_dlls, from data/preload/onnxruntime.tsv.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::preloading {

struct OnnxRuntimeBuild {
  std::string version;  ///< ONNX Runtime's own.
  unsigned cuda_major = 12;
  bool is_windows = false;
  bool is_arm = false;
};

struct OnnxRuntimeLibrary {
  std::vector<std::string> path;  ///< From site-packages.
  bool is_cudnn = false;
  bool is_optional = false;
};

/// The number in cuFFT's file name.
unsigned cufft_major(unsigned cuda_major);

/// In the order of loading.
std::vector<OnnxRuntimeLibrary> onnxruntime_libraries(const OnnxRuntimeBuild& build);

}  // namespace crosswarp::preloading
