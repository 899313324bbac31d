#include "gpu_test.h"

#include <dlfcn.h>

#include <iostream>

#include "base/process.h"
#include "plugin.h"

namespace crosswarp::graph::test {

bool is_emulated() { return !GraphBuilder::redirection; }

Outcome<const Backend*> open_backend(const std::string& name,
                                     const std::string& device_properties) {
  void* plugin = dlopen(CROSSWARP_GPU_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (!plugin) return declined(dlerror());
  Outcome<const Backend*> opened;
  reinterpret_cast<decltype(&crosswarp_backend)>(dlsym(plugin, "crosswarp_backend"))(
      {name, device_properties}, opened);
  return opened;
}

Outcome<const gpu::Gpu*> open_gpu(const std::string& backend,
                                  const std::string& device_properties) {
  const Outcome<const Backend*> opened = open_backend(backend, device_properties);
  if (!opened) return opened.error();
  return static_cast<const gpu::Gpu*>((*opened)->memory);
}

}  // namespace crosswarp::graph::test

// NOLINTNEXTLINE(bugprone-exception-escape): a Result throws only when it is misread.
int main(int count, char** arguments) {
  using namespace crosswarp::graph::test;
  ::testing::InitGoogleTest(&count, arguments);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  const std::string arch = crosswarp::environment_variable("CROSSWARP_TEST_BUILD_FOR");
  std::string backend = crosswarp::environment_variable("CROSSWARP_TEST_BACKEND");
  if (backend.empty()) {
    backend = arch.empty() ? "emulator" : arch.starts_with("gfx") ? "hip" : "nvrtc";
  }
  if (backend != "emulator") GraphBuilder::redirection = Redirection{backend, arch};

  const auto gpu = open_gpu(backend == "cudnn" ? "nvrtc" : backend,
                            arch.empty() ? "" : R"({"arch": ")" + arch + "\"}");
  if (!gpu) {
    std::cout << "Skipped, as there is no " << backend << " back end: " << gpu.error().message
              << '\n';
    return 77;
  }
  return RUN_ALL_TESTS();
}
