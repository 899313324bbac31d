#pragma once

#include <string>
#include <vector>

#include "binary/gpu_target.h"
#include "crosswarp/doctor.h"
#include "loader/system.h"

namespace crosswarp::doctor {

using binary::GpuVendor;

/// The machine that the targets are to run on: this one, or one that the user described.
struct Host {
  bool is_stood_in = false;
  Machine machine;  ///< This one's hardware; empty if it is stood in for.

  /// Each architecture that a program would use, once, after HSA_OVERRIDE_GFX_VERSION.
  std::vector<binary::GpuTarget> gpus;
  std::string driver;  ///< The version of NVIDIA's kernel module; empty if unknown.

  /// A libcuda.so.1 that its search misses is `assumed`, unless the only GPUs are AMD's.
  loader::System system;
  std::string root;  ///< $CROSSWARP_SYSROOT, which stands in for / in the machine's own files.

  /// Also true for a GPU whose architecture is unknown, and so is not in `gpus`.
  bool has(GpuVendor vendor) const;

  /// Whether there is any GPU, real or stood in.
  bool has_gpu() const { return is_stood_in || has(GpuVendor::nvidia) || has(GpuVendor::amd); }
};

Result<Host> find_host(const DoctorOptions& options);

inline GpuVendor gpu_vendor(Vendor vendor) {
  return vendor == Vendor::amd ? GpuVendor::amd : GpuVendor::nvidia;
}

}  // namespace crosswarp::doctor
