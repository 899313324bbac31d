#include "gpu/runtime/hip.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "base/process.h"
#include "base/text.h"
#include "gpu/runtime/open.h"
#include "gpu/runtime/target.h"

namespace crosswarp::graph::gpu::runtime {
namespace rocm {
namespace {

Outcome<Hip> start_runtime() {
  // PyTorch's copy has no version in its file's name.
  const std::vector<std::string> sonames{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"};
  if (access("/dev/kfd", F_OK) != 0 && access("/dev/dxg", F_OK) != 0 &&
      !vendor::loaded_library(sonames)) {
    return declined("there is no AMD GPU (/dev/kfd)");
  }
  const Outcome<vendor::Library> library = vendor::open_library(sonames);
  if (!library) return declined(library.error().message + ": install ROCm 6 or 7");
  if (library->find("crosswarp_built_for")) {
    return declined("HIP is the emulator's stand-in here, which needs the emulator back end");
  }
  Outcome<Hip> api = Hip::bind(*library);
  if (!api) return api;
  int count = 0;
  if (const Outcome<> started = api->check(api->device_count(&count), "starting HIP"); !started) {
    return declined(started.error().message + ": `crosswarp doctor` names the cause");
  }
  int version = 0;
  api->hipRuntimeGetVersion(&version);
  api->major_version = version / 10'000'000;
  return count > 0 ? api : declined("HIP shows no GPU");
}

template <size_t size>
std::string_view text_of(const char (&field)[size]) {
  return {field, strnlen(field, size)};
}

/// Code for the plain name runs under any setting of xnack and sramecc.
Target target_of(const HipDeviceProperties& properties) {
  std::string_view name = text_of(properties.gcnArchName);
  name = take_until(name, ':');
  const Outcome<Target> known = named_target(name);
  return {std::string(name),
          true,
          properties.warpSize,
          known ? known->matrix_cores : MatrixCores::none,
          static_cast<int64_t>(properties.sharedMemPerBlock),
          std::max(1, properties.multiProcessorCount)};
}

/// A compiler that the user names wins over hipRTC.
Outcome<Compiler> compiler_for(const Target& target, const Hip& api) {
  if (!environment_variable("CROSSWARP_HIPCXX").empty()) return clang_compiler(target);
  Outcome<Compiler> library = hiprtc_compiler(target, api.folder, api.major_version);
  if (library) return library;
  Outcome<Compiler> program = clang_compiler(target);
  if (program) return program;
  return declined(library.error().message + "; and " + program.error().message);
}

Outcome<std::unique_ptr<Gpu>> make_present(const Hip& api, int ordinal) {
  HipDeviceProperties properties{};
  const Outcome<> asked =
      api.check(api.hipGetDevicePropertiesR0600(&properties, ordinal), "asking HIP about the GPU");
  if (!asked) return asked.error();
  Target target = target_of(properties);
  Outcome<Compiler> compiler = compiler_for(target, api);
  if (!compiler) return compiler.error();
  return std::unique_ptr<Gpu>(std::make_unique<HipGpu>(api, ordinal, std::move(target),
                                                       std::string(text_of(properties.name)),
                                                       std::move(*compiler)));
}

}  // namespace
}  // namespace rocm

Outcome<Hip> Hip::bind(const vendor::Library& library) {
  Hip api;
  api.folder = library.path.parent_path();
  std::vector<std::string> missing;
  CROSSWARP_DRIVER_FUNCTIONS(CROSSWARP_BIND_HIP)
  CROSSWARP_HIP_FUNCTIONS(CROSSWARP_BIND)
  if (Outcome<> complete = library.check_complete(missing); !complete) return complete.error();
  return api;
}

HipGpu::HipGpu(const Hip& api, int ordinal, Target target, std::string name, Compiler compiler)
    : DriverGpu(api, ordinal, std::move(target), std::move(name), std::move(compiler)), api_(api) {}

int HipGpu::quietly(const std::function<int()>& call) const {
  const bool had_error = api_.hipPeekAtLastError() != 0;
  const int status = call();
  if (status != 0 && !had_error) api_.hipGetLastError();
  return status;
}

HipPointerAttributes HipGpu::attributes_of(const void* address) const {
  // Some releases fail on ordinary memory.
  HipPointerAttributes attributes{};
  const int status = quietly([&] { return api_.hipPointerGetAttributes(&attributes, address); });
  return status == 0 ? attributes : HipPointerAttributes{};
}

bool HipGpu::can_reach(const void* address) const {
  const HipPointerAttributes memory = attributes_of(address);
  return memory.isManaged != 0 || (memory.type == device_memory && memory.device == ordinal()) ||
         (memory.type == host_memory && memory.devicePointer == address);
}

Outcome<> HipGpu::copy(void* to, const void* from, size_t bytes, void* stream) const {
  if (bytes == 0) return {};
  return while_current("copying memory", [&] {
    return api_.hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
  });
}

Outcome<vendor::Library> HipGpu::open_hipblaslt() const {
  return vendor::open_library(
      {api_.major_version == 6 ? "libhipblaslt.so.0" : "libhipblaslt.so.1", "libhipblaslt.so"},
      api_.folder);
}

bool HipGpu::can_use_null_stream() const {
  int status = not_capturing;
  return static_cast<bool>(while_current(
      "", [&] { return quietly([&] { return api_.capture_status(nullptr, &status); }); }));
}

int HipGpu::enter(std::optional<int>& before) const {
  int current = 0;
  int status = api_.hipGetDevice(&current);
  if (status != 0 || current == ordinal()) return status;
  status = api_.hipSetDevice(ordinal());
  if (status == 0) before = current;
  return status;
}

void HipGpu::leave(int before) const { api_.hipSetDevice(before); }

Outcome<const Gpu*> open_hip(const std::optional<Target>& wanted) {
  static const auto& api = *new Outcome<Hip>(rocm::start_runtime());
  if (api) {
    int ordinal = 0;
    api->hipGetDevice(&ordinal);
    Outcome<const Gpu*> present = remembered(fmt::format("hip {}", ordinal),
                                             [&] { return rocm::make_present(*api, ordinal); });
    if (!wanted || (present && (*present)->target().arch == wanted->arch)) return present;
  }
  if (!wanted) return api.error();
  return remembered(fmt::format("{} {}", wanted->arch, wanted->processors),
                    [&]() -> Outcome<std::unique_ptr<Gpu>> {
                      Outcome<Compiler> compiler = rocm::compiler_for(*wanted, api ? *api : Hip());
                      if (!compiler) return compiler.error();
                      return described_gpu(*wanted, std::move(*compiler));
                    });
}

}  // namespace crosswarp::graph::gpu::runtime
