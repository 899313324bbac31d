#include "emulate/installation.h"

#include "base/process.h"
#include "toolchain/own_libraries.h"

namespace crosswarp {

Result<Emulator> find_emulator() {
  const fs::path programs = own_program().parent_path();
  const fs::path lower = find_program(programs / "crosswarp-lower");
  if (lower.empty()) {
    return Error{"this crosswarp was built without the emulator's lowering tool",
                 "install LLVM 19's development files (llvm-19-dev), and build or `pip install` "
                 "crosswarp again"};
  }
  for (const fs::path& libraries : own_library_folders()) {
    const fs::path runtime = libraries / "libcrosswarp_hip_cpu.so";
    std::error_code ignored;
    if (fs::exists(runtime, ignored)) {
      return Emulator{lower, runtime, libraries / "crosswarp/device_prelude.h",
                      libraries / "libcrosswarp_hipblas_cpu.so", libraries / "crosswarp/include"};
    }
  }
  return Error{"this crosswarp was built without the emulator's runtime, which needs HIP's headers",
               "run `crosswarp toolchain install`, then build or `pip install` crosswarp again"};
}

}  // namespace crosswarp
