// What the tests of generated kernels share. They ask for the back end "emulator", and variables
// send the same tests elsewhere:
//
//   CROSSWARP_TEST_BACKEND=cudnn|nvrtc|hip   runs them on a real GPU;
//   CROSSWARP_TEST_BUILD_FOR=gfx90a|sm_80|…  only builds their plans, with that GPU's own compiler.
//
// Where that back end does not open, the program says why and exits with 77, a skip to ctest.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "gpu/gpu.h"
#include "graph_builder.h"
#include "thorough.h"

namespace crosswarp::graph::test {

/// False if the tests are sent elsewhere, where `ScopedArch` has no effect on a GraphBuilder.
bool is_emulated();

/// Picks whose kernels the emulator runs: gfx942 (the default), gfx90a, gfx1100, sm_80 or sm_90.
class ScopedArch : ScopedVariable {
 public:
  explicit ScopedArch(const std::string& arch) : ScopedVariable("CROSSWARP_GRAPH_ARCH", arch) {}
};

/// The plug-in's own device, to compile and launch source by hand. The emulator's kernels take
/// host memory. With "hip" or "nvrtc" and an arch, it compiles without a GPU.
Outcome<const gpu::Gpu*> open_gpu(const std::string& backend = "emulator",
                                  const std::string& device_properties = "");

}  // namespace crosswarp::graph::test

#define CROSSWARP_SKIP_UNLESS_THOROUGH() \
  if (!crosswarp::is_thorough()) GTEST_SKIP() << "slow: set CROSSWARP_THOROUGH=1"

#define CROSSWARP_SKIP_UNLESS_EMULATED() \
  if (!crosswarp::graph::test::is_emulated()) GTEST_SKIP() << "it holds only for the emulator"
