#pragma once

#include <string>

#include "operators/operators.h"
#include "provider/api.h"
#include "provider/partition.h"

namespace crosswarp::onnx::provider {

/// The provider's options, and what else it needs of the session's.
struct Options {
  std::string backend;  ///< Empty for that of the session's device.
  Precision precision = Precision::f32;
  int threads = 0;  ///< 0 leaves it to OpenMP.
  std::string report_path;
  int device_id = -1;
  Fallback fallback = Fallback::allowed;
};

Options read_options(const OrtSessionOptions* session);

}  // namespace crosswarp::onnx::provider
